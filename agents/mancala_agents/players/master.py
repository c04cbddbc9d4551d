"""The strongest play that fits in a given time, under any rules."""

import math
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_agents.network import pretrained
from mancala_agents.search.alphabeta import MAX_DEPTH, AlphaBetaAgent
from mancala_agents.search.graph_search import Search, admissible
from mancala_agents.solver import endgame
from mancala_agents.solver.bounds import Bounds
from mancala_agents.solver.engine import Engine, best_action, unsolvable
from mancala_env.arrays import Integers
from mancala_env.compiled.shards import single_threaded_blas
from mancala_env.errors import InputError
from mancala_env.game.board_checks import checked_boards
from mancala_env.game.boards import pack
from mancala_env.game.rules import Rules, can_cycle, packed, total_stones
from mancala_env.game.state import State

_MEMORY_MB = 256
_ENDGAMES, _CYCLING_ENDGAMES = 3_000_000, 400_000  # Positions: a fraction of a second's work.
_REACH_IN_A_SECOND = 28  # Stones beyond the table at which the solver is still worth asking...
_REACH_PER_DOUBLING = 2  # ...and what twice the time adds.
# Shares of the time, by which the first try at solving and then the search must end.
_TRY_ENDS, _SEARCH_ENDS = 0.1, 0.5
_TOGETHER = 16
_MOST_SIMULATIONS_A_SECOND, _MOST_SIMULATIONS = 100_000, 2_000_000


class MasterAgent:
    """Searches for the best move, and spends the rest of its time on proving it or a better one."""

    def __init__(self, rules: Rules, seconds: float = 1.0) -> None:
        if not 0 < seconds <= 86_400:
            raise InputError(f"seconds must be above 0 and at most 86,400, not {seconds}")
        self.rules, self._seconds = rules, seconds
        self._network = pretrained.load(rules).network if pretrained.exists(rules) else None
        self._engine, self._reach = None, 0.0
        if not unsolvable(rules):
            positions = _CYCLING_ENDGAMES if can_cycle(rules) else _ENDGAMES
            stones = min(endgame.stones_within(rules.pits, positions), total_stones(rules))
            self._engine = Engine(rules, _MEMORY_MB, endgame_stones=stones)
            beyond = _REACH_IN_A_SECOND + _REACH_PER_DOUBLING * math.log2(seconds)
            # Where play can cycle, little can be proved beyond the table.
            self._reach = stones if can_cycle(rules) else stones + max(beyond, 0)
        self._warm_up()

    def __reduce__(self) -> tuple[Any, ...]:
        return MasterAgent, (self.rules, self._seconds)

    def _warm_up(self) -> None:
        """Compile and load everything now, so that the first move keeps its clock too."""
        board = np.array(State.initial(self.rules).board)
        self._search(board, np.random.default_rng(0), time.monotonic())
        ending = np.array(([0] * (self.rules.pits - 1) + [1, 0]) * 2)
        value, moves = self._bounds(ending)
        if self._engine and can_cycle(self.rules):
            self._engine.best_moves(value.own, value.other)
        else:
            self._prove(value, moves, time.monotonic() + self._seconds)

    def act(self, boards: NDArray[Any], rng: np.random.Generator) -> Integers:
        counts = checked_boards(boards, self.rules.pits)
        pack(counts, self.rules)  # Refuses a finished game before any time is spent.
        return np.array([self._choose(board, rng) for board in counts], np.int64)

    def _choose(self, board: Integers, rng: np.random.Generator) -> int:
        now, seconds = time.monotonic(), self._seconds
        value, moves = self._bounds(board)
        if len(moves) == 1:
            return next(iter(moves))
        if self._engine is None or value.stones > self._reach:
            return int(self._search(board, rng, now + seconds).argmax())
        if can_cycle(self.rules):  # A move that only keeps the value could go round for ever.
            return int(rng.choice(self._engine.best_moves(value.own, value.other) or list(moves)))
        if (perfect := self._prove(value, moves, now + seconds * _TRY_ENDS)) is not None:
            return perfect
        liking = self._search(board, rng, now + seconds * _SEARCH_ENDS)
        moves = dict(sorted(moves.items(), key=lambda item: -liking[item[0]]))
        if (perfect := self._prove(value, moves, now + seconds)) is not None:
            return perfect
        low, high = np.array([(each.low, each.high) for each in moves.values()]).T
        return list(moves)[admissible(np.ones(len(moves), np.bool_), low, high).argmax()]

    def _bounds(self, board: Integers) -> tuple[Bounds, dict[int, Bounds]]:
        own, other, lead = pack(board[None], self.rules)[0, :3].tolist()
        return Bounds.of(own, other, lead), Bounds.by_action(packed(self.rules), own, other, lead)

    def _prove(self, value: Bounds, moves: dict[int, Bounds], deadline: float) -> int | None:
        """Narrow the bounds in place, results before margins. Returns a perfect move, if proved."""
        if self._engine and (left := deadline - time.monotonic()) > 0:
            with self._engine.team(value, left) as prove:
                if not any(each.reaches(1, prove) for each in moves.values()):
                    any(each.reaches(0, prove) for each in moves.values())
                return best_action(value, moves, prove)
        return None

    def _search(self, board: Integers, rng: np.random.Generator, deadline: float) -> NDArray[Any]:
        """How much each action is liked."""
        rules, network, left = self.rules, self._network, deadline - time.monotonic()
        if network is None:
            action = AlphaBetaAgent(rules, MAX_DEPTH, max(left, 1e-6)).act(board[None], rng)[0]
            return np.asarray(np.arange(rules.pits) == action, np.float64)
        most = min(int(max(left, 0) * _MOST_SIMULATIONS_A_SECOND), _MOST_SIMULATIONS) + _TOGETHER
        with single_threaded_blas():
            search = Search(
                rules, network.predict, network.reward, board[None], most, _TOGETHER, endgames=True
            )
            while search.advance() and time.monotonic() < deadline:
                pass
        return np.asarray(search.preferences[0])
