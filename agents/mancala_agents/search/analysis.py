"""The one call above the search and the solver: what each move is worth, and which to play."""

import math
import time
from dataclasses import dataclass

import numpy as np

from mancala_agents.network import pretrained
from mancala_agents.network.estimator import UNIT, Estimator, estimate
from mancala_agents.search import selective
from mancala_agents.search.deepening import best_move
from mancala_agents.search.graph_search import admissible
from mancala_agents.solver import book, endgame
from mancala_agents.solver.bounds import Bounds
from mancala_agents.solver.engine import Engine
from mancala_agents.solver.limits import unsolvable
from mancala_agents.solver.solution import Solution, best_action
from mancala_env.game.rules import Rules, can_cycle, total_stones
from mancala_env.game.state import State, sides

_MEMORY_MB, _RESULT_BITS = 256, 21
_ENDGAMES, _CYCLING_ENDGAMES = 3_000_000, 400_000  # Positions: a fraction of a second's work.
_REACH_IN_A_SECOND = 26  # Stones beyond the table at which the solver is still worth asking...
_REACH_PER_DOUBLING = 2  # ...and what twice the time adds.
# Shares of the time, by which the first try at solving and then the search must end.
_TRY_ENDS, _SEARCH_ENDS = 0.1, 0.55


@dataclass(frozen=True)
class Move:
    """The mover's final margin after a move: an estimate, within the bounds that are proved."""

    value: float
    low: int
    high: int

    @property
    def exact(self) -> bool:
        return self.low == self.high

    def __str__(self) -> str:
        return f"{'' if self.exact else 'about '}{round(self.value):+d}"


@dataclass(frozen=True)
class Analysis:
    moves: dict[int, Move]
    choice: int


class Analyst:
    """Holds the tables of one set of rules, which keep their work from one call to the next.

    All loading and compiling happens when it is made, so that the first call keeps its clock too.
    """

    def __init__(self, rules: Rules, estimator: Estimator | None = None) -> None:
        """The default `estimator` is the shipped one."""
        estimator = estimator or pretrained.estimator_for(rules)
        self._engine, stones = None, 0
        if not unsolvable(rules):
            positions = _CYCLING_ENDGAMES if can_cycle(rules) else _ENDGAMES
            stones = min(endgame.stones_within(rules.pits, positions), total_stones(rules))
            self._engine = Engine(rules, _MEMORY_MB, stones, estimator=estimator)
        self._memory = selective.new_memory(rules, estimator, stones, _RESULT_BITS)
        self.analyse(State.initial(rules), 1e-6)
        best_move(self._memory, State.initial(rules), time.monotonic())

    def analyse(self, state: State, seconds: float, *, every_move: bool = False) -> Analysis:
        """Without `every_move`, all the time goes on the choice, and the other values are rough."""
        now, known = time.monotonic(), Solution.of(state)
        for action, bounds in known.actions.items():  # The solver misses an end by repetition.
            if (after := state.play(action)).is_over:
                margin = after.scores[state.player] - after.scores[1 - state.player]
                bounds.low = bounds.high = margin
        values = {action: self._glance(bounds) for action, bounds in known.actions.items()}
        provable = self._is_provable(known, seconds)
        choice = self._prove(known, now + seconds * _TRY_ENDS, every_move) if provable else None
        if choice is None and (every_move or len(values) > 1):
            search = self._search_each if every_move else self._search
            search(known, values, now + seconds * (_SEARCH_ENDS if provable else 1))
            known.actions = dict(sorted(known.actions.items(), key=lambda item: -values[item[0]]))
            choice = self._prove(known, now + seconds, every_move) if provable else None
        if choice is None:
            low, high = np.array([(each.low, each.high) for each in known.actions.values()]).T
            choice = list(known.actions)[admissible(low <= high, low, high).argmax()]
        moves = {
            action: Move(min(max(values[action], each.low), each.high), each.low, each.high)
            for action, each in sorted(known.actions.items())
        }
        return Analysis(moves, choice)

    def _glance(self, after: Bounds) -> float:
        memory = self._memory
        value, _ = estimate(memory.rules, memory.estimator, after.own, after.other)
        return after.lead + after.sign * value / UNIT

    def _search(self, known: Solution, values: dict[int, float], deadline: float) -> None:
        """Of the other moves it learns only that they are worse."""
        best, value = best_move(self._memory, known.state, deadline)
        for action in values:
            values[action] = value if action == best else min(values[action], value - 0.01)

    def _search_each(self, known: Solution, values: dict[int, float], deadline: float) -> None:
        values |= {action: each.low for action, each in known.actions.items() if each.exact}
        waiting = [action for action, each in known.actions.items() if not each.exact]
        for done, action in enumerate(waiting):
            now = time.monotonic()
            until = now + (deadline - now) / (len(waiting) - done)
            _, value = best_move(self._memory, known.state.play(action), until)
            values[action] = known.actions[action].sign * value

    def _is_provable(self, known: Solution, seconds: float) -> bool:
        beyond = max(_REACH_IN_A_SECOND + _REACH_PER_DOUBLING * math.log2(seconds), 0)
        # Where play can cycle, little can be proved beyond the table.
        reach = self._memory.endgame_stones + (0 if self._memory.cycles else beyond)
        opening = book.for_rules(known.state.rules)
        in_book = all((each.own, each.other) in opening for each in known.actions.values())
        return self._engine is not None and (known.value.stones <= reach or in_book)

    def _prove(self, known: Solution, deadline: float, every_move: bool) -> int | None:
        """Narrow the bounds in place, results before margins. Returns a perfect move, if proved."""
        assert self._engine
        with self._engine.team(known.value, deadline - time.monotonic()) as prove:
            moves, cycles = known.actions, self._memory.cycles
            if not any(each.reaches(1, prove) for each in moves.values()):
                any(each.reaches(0, prove) for each in moves.values())
            for each in moves.values() if every_move or cycles else ():
                each.solve(prove)
            if cycles:  # A move that only keeps the value could go round for ever.
                quickest = self._engine.best_moves(*sides(known.state)) or []
                return max(moves, key=lambda action: (moves[action].low, action in quickest))
            best = best_action(known.value, moves, prove)
            if known.value.exact:
                moves[best].low = moves[best].high = known.value.low
            known.share_bounds()
            return best
        return None
