"""The one call above the searches and the solver: what each move is worth, and which to play."""

import math
import time
from dataclasses import dataclass

import numpy as np

from mancala_agents.network import pretrained
from mancala_agents.search import alphabeta
from mancala_agents.search.graph_search import Search, admissible
from mancala_agents.solver import endgame
from mancala_agents.solver.engine import Engine
from mancala_agents.solver.limits import unsolvable
from mancala_agents.solver.solution import Solution, best_action
from mancala_env.compiled.shards import single_threaded_blas
from mancala_env.game.rules import Rules, can_cycle, total_stones
from mancala_env.game.state import State, mover_view, sides

_MEMORY_MB = 256
_ENDGAMES, _CYCLING_ENDGAMES = 3_000_000, 400_000  # Positions: a fraction of a second's work.
_REACH_IN_A_SECOND = 28  # Stones beyond the table at which the solver is still worth asking...
_REACH_PER_DOUBLING = 2  # ...and what twice the time adds.
# Shares of the time, by which the first try at solving and then the search must end.
_TRY_ENDS, _SEARCH_ENDS = 0.1, 0.5
_TOGETHER, _DEPTH = 16, 7
_TIES = np.random.default_rng(0)
_MOST_SIMULATIONS_A_SECOND, _MOST_SIMULATIONS = 100_000, 2_000_000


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
    """Holds the tables of one set of rules. All loading and compiling happens when it is made."""

    def __init__(self, rules: Rules) -> None:
        self._rules, self._engine, self._table_stones = rules, None, 0
        self._network = pretrained.load(rules).network if pretrained.exists(rules) else None
        if not unsolvable(rules):
            positions = _CYCLING_ENDGAMES if can_cycle(rules) else _ENDGAMES
            stones = min(endgame.stones_within(rules.pits, positions), total_stones(rules))
            self._engine, self._table_stones = Engine(rules, _MEMORY_MB, stones), stones
        self._search(State.initial(rules), time.monotonic())

    def analyse(self, state: State, seconds: float, *, every_move: bool = False) -> Analysis:
        """Without `every_move`, all the time goes on the choice, and the values are rough."""
        now, known, found = time.monotonic(), Solution.of(state), {}
        for action, bounds in known.actions.items():  # The solver misses an end by repetition.
            if (after := state.play(action)).is_over:
                margin = after.scores[state.player] - after.scores[1 - state.player]
                bounds.low = bounds.high = margin
        provable = self._is_provable(known.value.stones, seconds)
        choice = self._prove(known, now + seconds * _TRY_ENDS, every_move) if provable else None
        if choice is None and (every_move or len(known.actions) > 1):
            found = self._search(state, now + seconds * (_SEARCH_ENDS if provable else 1))
            known.actions = {action: known.actions[action] for action in found}
            choice = self._prove(known, now + seconds, every_move) if provable else None
        moves = {
            action: Move(min(max(found.get(action, 0), each.low), each.high), each.low, each.high)
            for action, each in sorted(known.actions.items())
        }
        if choice is None:
            low, high = np.array([(each.low, each.high) for each in known.actions.values()]).T
            choice = list(known.actions)[admissible(low <= high, low, high).argmax()]
        return Analysis(moves, choice)

    def _is_provable(self, stones: int, seconds: float) -> bool:
        beyond = max(_REACH_IN_A_SECOND + _REACH_PER_DOUBLING * math.log2(seconds), 0)
        # Where play can cycle, little can be proved beyond the table.
        reach = self._table_stones + (0 if can_cycle(self._rules) else beyond)
        return self._engine is not None and stones <= reach

    def _prove(self, known: Solution, deadline: float, every_move: bool) -> int | None:
        """Narrow the bounds in place, results before margins. Returns a perfect move, if proved."""
        assert self._engine
        with self._engine.team(known.value, deadline - time.monotonic()) as prove:
            moves, cycles = known.actions.values(), can_cycle(self._rules)
            if not any(each.reaches(1, prove) for each in moves):
                any(each.reaches(0, prove) for each in moves)
            for each in moves if every_move or cycles else ():
                each.solve(prove)
            if cycles:  # A move that only keeps the value could go round for ever.
                quickest = self._engine.best_moves(*sides(known.state)) or []
                return max(known.actions, key=lambda at: (known.actions[at].low, at in quickest))
            return best_action(known.value, known.actions, prove)
        return None

    def _search(self, state: State, deadline: float) -> dict[int, float]:
        """Each move's estimated final margin, with the move that is liked best first."""
        rules, network, left = self._rules, self._network, max(deadline - time.monotonic(), 1e-6)
        board = np.array([mover_view(state)])
        if network is None:
            agent = alphabeta.AlphaBetaAgent(rules, alphabeta.MAX_DEPTH, left)
            lead, liked = board[0, rules.pits] - board[0, -1], agent.act(board, _TIES)[0]
            gains = alphabeta.action_estimates(rules, *sides(state), _DEPTH)
            return {action: float(lead + gains[action]) for action in (int(liked), *gains)}
        most = min(int(left * _MOST_SIMULATIONS_A_SECOND), _MOST_SIMULATIONS) + _TOGETHER
        with single_threaded_blas():
            search = Search(
                rules, network.predict, network.reward, board, most, _TOGETHER, endgames=True
            )
            while search.advance() and time.monotonic() < deadline:
                pass
        liking, margins = search.preferences[0], search.margins[0].tolist()
        return {at: margins[at] for at in sorted(state.legal_actions(), key=lambda at: -liking[at])}
