"""The one call above the search and the solver: what each move is worth, and which to play.

1. Give each move the estimator's value.
2. If the position is within the solver's reach, try briefly to prove the best move.
3. Failing that, run the selective search.
4. Give the solver the rest of the time, with the moves in the order that the search found.
5. Failing that too, play the search's best move among those that no proved bound rules out.
"""

import math
import time
from dataclasses import dataclass

import numpy as np

from mancala_agents.network import pretrained
from mancala_agents.network.estimator import UNIT, Estimator, estimate
from mancala_agents.search.admissible import admissible
from mancala_agents.search.deepening import best_move
from mancala_agents.search.selective_state import new_shared_state
from mancala_agents.solver import book, endgame
from mancala_agents.solver.bounds import Bounds
from mancala_agents.solver.engine import Engine
from mancala_agents.solver.limits import unsolvable
from mancala_agents.solver.solution import Solution, best_action
from mancala_env.game.rules import Rules, can_cycle, total_stones
from mancala_env.game.state import State, sides

_SOLVER_MEMORY_MB = 256
_TABLE_BITS = 21
# Each is a fraction of a second's work.
_ENDGAME_POSITIONS, _CYCLING_ENDGAME_POSITIONS = 3_000_000, 400_000
_REACH_IN_A_SECOND = 26  # Stones beyond the table at which the solver is still worth asking...
_REACH_PER_DOUBLING = 2  # ...and what twice the time adds.
# Shares of the time, by which the first try at solving and then the search must end.
_FIRST_TRY_ENDS, _SEARCH_ENDS = 0.1, 0.55
_SLIGHTLY_WORSE = 0.01  # Stones.


@dataclass(frozen=True)
class MoveValue:
    """The mover's final margin after a move: an estimate, within the bounds that are proved."""

    value: float
    low: int
    high: int

    @property
    def exact(self) -> bool:
        return self.low == self.high

    def __str__(self) -> str:
        margin = f"{round(self.value):+d}"
        return margin if self.exact else f"about {margin}"


@dataclass(frozen=True)
class Analysis:
    moves: dict[int, MoveValue]
    choice: int


class Analyst:
    """Holds the tables of one set of rules, which keep their work from one call to the next.

    All loading and compiling happens when it is made, so that the first call keeps its clock too.
    """

    def __init__(self, rules: Rules, estimator: Estimator | None = None) -> None:
        """The default `estimator` is the shipped one."""
        if estimator is None:
            estimator = pretrained.estimator_for(rules)
        self._engine = None
        endgame_stones = 0
        if not unsolvable(rules):
            positions = _CYCLING_ENDGAME_POSITIONS if can_cycle(rules) else _ENDGAME_POSITIONS
            endgame_stones = min(endgame.stones_within(rules.pits, positions), total_stones(rules))
            self._engine = Engine(rules, _SOLVER_MEMORY_MB, endgame_stones, estimator=estimator)
        self._shared = new_shared_state(
            rules, estimator, endgame_stones=endgame_stones, table_bits=_TABLE_BITS
        )
        self.analyse(State.initial(rules), seconds=1e-6)
        # The opening book may have answered that without the search.
        best_move(self._shared, State.initial(rules), deadline=time.monotonic())

    def analyse(self, state: State, seconds: float, *, every_move: bool = False) -> Analysis:
        """Without `every_move`, all the time goes on the choice, and the other values are rough."""
        started = time.monotonic()
        proved = _before_any_search(state)
        values = {action: self._estimate(bounds) for action, bounds in proved.actions.items()}

        use_solver = self._is_within_solvers_reach(proved, seconds)
        choice = None
        if use_solver:
            choice = self._prove(proved, started + seconds * _FIRST_TRY_ENDS, every_move)

        if choice is None and (every_move or len(values) > 1):
            deadline = started + (seconds * _SEARCH_ENDS if use_solver else seconds)
            if every_move:
                self._search_each_move(proved, values, deadline)
            else:
                self._search_for_best(state, values, deadline)
            best_first = sorted(values, key=lambda action: -values[action])
            proved.actions = {action: proved.actions[action] for action in best_first}
            if use_solver:
                choice = self._prove(proved, started + seconds, every_move)

        if choice is None:
            choice = _first_admissible(proved.actions)
        moves = {}
        for action, bounds in sorted(proved.actions.items()):
            value = min(max(values[action], bounds.low), bounds.high)
            moves[action] = MoveValue(value, bounds.low, bounds.high)
        return Analysis(moves, choice)

    def _estimate(self, after: Bounds) -> float:
        value, _ = estimate(self._shared.rules, self._shared.estimator, after.own, after.other)
        return after.lead + after.sign * value / UNIT

    def _search_for_best(self, state: State, values: dict[int, float], deadline: float) -> None:
        """Update `values`. Of the other moves it learns only that they are worse."""
        best, best_value = best_move(self._shared, state, deadline)
        for action in values:
            if action == best:
                values[action] = best_value
            else:
                values[action] = min(values[action], best_value - _SLIGHTLY_WORSE)

    def _search_each_move(
        self, proved: Solution, values: dict[int, float], deadline: float
    ) -> None:
        """Update `values`. The moves that are not yet exact share the time equally."""
        waiting = []
        for action, bounds in proved.actions.items():
            if bounds.exact:
                values[action] = bounds.low
            else:
                waiting.append(action)
        for done, action in enumerate(waiting):
            now = time.monotonic()
            until = now + (deadline - now) / (len(waiting) - done)
            _, value = best_move(self._shared, proved.state.play(action), until)
            values[action] = proved.actions[action].sign * value

    def _is_within_solvers_reach(self, proved: Solution, seconds: float) -> bool:
        if self._engine is None:
            return False
        reach: float = self._shared.endgame_stones
        if not self._shared.can_cycle:  # Where it can, little is proved beyond the table.
            reach += max(_REACH_IN_A_SECOND + _REACH_PER_DOUBLING * math.log2(seconds), 0)
        if proved.value.stones <= reach:
            return True
        openings = book.for_rules(proved.state.rules)
        return all((bounds.own, bounds.other) in openings for bounds in proved.actions.values())

    def _prove(self, proved: Solution, deadline: float, every_move: bool) -> int | None:
        """Narrow the bounds in place. Returns a perfect move, or None if the time ran out."""
        assert self._engine
        moves = proved.actions
        with self._engine.team(proved.value, deadline - time.monotonic()) as prove:
            # Look for a win and then for a draw, which are far quicker to prove than margins.
            for margin in (1, 0):
                if any(bounds.reaches(margin, prove) for bounds in moves.values()):
                    break
            if every_move or self._shared.can_cycle:
                for bounds in moves.values():
                    bounds.solve(prove)
            if self._shared.can_cycle:  # A move that only keeps the value could go round for ever.
                quickest = self._engine.best_moves(*sides(proved.state)) or []
                return max(moves, key=lambda action: (moves[action].low, action in quickest))
            best = best_action(proved.value, moves, prove)
            if proved.value.exact:
                moves[best].low = moves[best].high = proved.value.low
            proved.share_bounds()
            return best
        return None


def _before_any_search(state: State) -> Solution:
    """With exact values for the moves that end the game. The solver cannot see a repetition."""
    proved = Solution.of(state)
    for action, bounds in proved.actions.items():
        after = state.play(action)
        if after.is_over:
            bounds.low = bounds.high = after.scores[state.player] - after.scores[1 - state.player]
    return proved


def _first_admissible(moves: dict[int, Bounds]) -> int:
    low = np.array([bounds.low for bounds in moves.values()])
    high = np.array([bounds.high for bounds in moves.values()])
    return list(moves)[int(admissible(low <= high, low, high).argmax())]
