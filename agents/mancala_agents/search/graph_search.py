"""Search guided by a network, as agents play it. docs/strength.md describes the method."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_agents.network.forward import Reward
from mancala_agents.search import graph
from mancala_agents.solver import endgame
from mancala_agents.solver.limits import unsolvable
from mancala_agents.solver.ranking import terms
from mancala_env.arrays import Flags, Floats, Integers
from mancala_env.compiled.jit import kernel
from mancala_env.errors import AgentError
from mancala_env.game.boards import pack
from mancala_env.game.rules import Rules, can_cycle, packed

MAX_SIMULATIONS = 100_000
Predict = Callable[[NDArray[Any]], tuple[Any, Any]]
"""Boards `(N, 2 * pits + 2)` to logits `(N, pits)` and values `(N,)`."""

_LOWEST_LOGIT = -1e9
_CYCLING_ENDGAMES = 150_000  # Positions. Each takes far longer to solve where play can cycle.
# When the move is chosen, in stones: the doubt about a move searched once, and the policy's say.
_CAUTION, _PRIOR_SAY = 2.0, 0.5


@lru_cache(maxsize=8)
def knowledge(rules: Rules, reward: Reward, endgames: bool) -> graph.Knowledge:
    """The size of the endgame table depends on the rules alone, and not on any cache."""
    positions = _CYCLING_ENDGAMES if can_cycle(rules) else endgame.SMALL
    has_table = endgames and not unsolvable(rules)
    stones = endgame.stones_within(rules.pits, positions) if has_table else 0
    stones = min(stones, 2 * rules.pits * rules.stones)
    table = endgame.load(rules, stones)
    return graph.Knowledge(packed(rules), terms(rules.pits), table, stones, reward == "win")


def checked_prediction(predict: Predict, boards: NDArray[Any], pits: int) -> tuple[Floats, Floats]:
    """A logit may be -inf, as masking leaves it. Kernels get only finite numbers."""
    logits, values = predict(boards)
    logits, values = np.array(logits, np.float32, order="C"), np.array(values, np.float32)
    if logits.shape != (len(boards), pits) or values.shape != (len(boards),):
        raise AgentError(
            f"a network must give logits of shape {(len(boards), pits)} and values of shape "
            f"{(len(boards),)}, not {logits.shape} and {values.shape}"
        )
    if not _made_finite(logits, values):
        raise AgentError("the network gave a logit or a value that is not a number")
    return logits, values


@kernel
def _made_finite(logits: Floats, values: Floats) -> bool:
    """Raise logits of minus infinity. Returns whether all the numbers are then finite."""
    total = 0.0
    for row in range(len(values)):
        total += values[row]
        for action in range(logits.shape[1]):
            if logits[row, action] < _LOWEST_LOGIT:
                logits[row, action] = _LOWEST_LOGIT
            total += logits[row, action]
    return math.isfinite(total)


class Search:
    """A search of several positions, which can be taken further round by round."""

    def __init__(
        self,
        rules: Rules,
        predict: Predict,
        reward: Reward,
        boards: Integers,
        simulations: int,
        together: int,
        *,
        endgames: bool = False,
    ) -> None:
        """At most `simulations` for each board, of which `together` share a call of `predict`."""
        self._known = knowledge(rules, reward, endgames)
        self._predict, self._pits = predict, rules.pits
        self._left, self._together = simulations, together
        count, room = len(boards), simulations + 1
        self._graphs = graph.Graphs(
            np.empty((count, room), graph.NODE),
            np.empty((count, room, rules.pits), graph.EDGE),
            np.full((count, 2 << room.bit_length()), -1, np.int32),
            np.zeros(count, np.int64),
            boards.sum(axis=1),
        )
        self._walks = graph.Walks(
            np.empty(count * together, graph.WALK),
            np.empty((count * together, graph.MAX_DEPTH, 2), np.int32),
            np.empty((count * together, boards.shape[1]), np.int64),
        )
        graph.plant(self._graphs, self._walks, np.ascontiguousarray(pack(boards, rules)[:, :3]))
        self._answer(count)

    @property
    def preferences(self) -> NDArray[np.float64]:
        """`(N, pits)`: the larger the better, and -inf for a move that is not admissible."""
        moves = self._graphs.edges[:, 0]
        low, high, prior = moves["low"], moves["high"], moves["prior"].astype(np.float64)
        doubt = _CAUTION / np.sqrt(moves["visits"] + 0.25) - _PRIOR_SAY * np.log(prior + 1e-9)
        with np.errstate(invalid="ignore"):  # An illegal move's edge holds nothing.
            scores = moves["worth"] - np.where(low == high, 0, doubt) + 1e-3 * prior
        return np.where(admissible(prior > 0, low, high), scores, -np.inf)

    def advance(self) -> bool:
        """Run one round. Returns whether another could tell more."""
        simulations = min(self._together, self._left)
        self._left -= simulations
        if waiting := graph.descend(self._known, self._graphs, self._walks, simulations):
            self._answer(waiting)
            return self._left > 0
        roots = self._graphs.nodes[:, 0]
        return self._left > 0 and bool((roots["low"] < roots["high"]).any())

    def _answer(self, count: int) -> None:
        boards = self._walks.boards[:count].copy()
        answers = checked_prediction(self._predict, boards, self._pits)
        graph.absorb(self._known, self._graphs, self._walks, *answers)


def admissible(legal: Flags, low: Integers, high: Integers) -> Flags:
    """The moves worth playing, given bounds on the final margin after each. The result comes first.

    A sure win is never traded for a likely larger one, and a sure loss is the last resort.
    """
    surest, hope = (np.where(legal, end, -999).max(axis=-1, keepdims=True) for end in (low, high))
    unbeaten = (low == surest) | (high > surest)
    return np.asarray(legal & unbeaten & ((low > 0) | (surest <= 0)) & ((high >= 0) | (hope < 0)))
