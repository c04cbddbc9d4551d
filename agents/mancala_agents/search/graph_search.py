"""Search guided by a network, as agents play it. `graph.py` has its steps."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from mancala_agents.network.forward import Reward
from mancala_agents.network.model_inputs import in_seats
from mancala_agents.search import graph
from mancala_agents.search.admissible import admissible
from mancala_agents.search.graph_state import ROOT, Knowledge, new_graphs, new_pending
from mancala_agents.search.predictions import Predict, checked_prediction
from mancala_agents.solver import endgame, ranking
from mancala_agents.solver.limits import unsolvable
from mancala_env.arrays import Integers
from mancala_env.game.boards import pack
from mancala_env.game.rules import Rules, can_cycle, packed, total_stones

MAX_SIMULATIONS = 100_000

_CYCLING_ENDGAME_POSITIONS = 150_000  # Each takes far longer to solve where play can cycle.
# When the move is chosen, in stones:
_FEW_VISITS_PENALTY = 2.0  # For a move that was searched about once. It falls with more visits.
_LOG_PRIOR_WEIGHT = 0.5
_TIE_BREAK_WEIGHT = 1e-3  # Of the prior, between moves whose values are exact.


@lru_cache(maxsize=8)
def knowledge(rules: Rules, reward: Reward, endgames: bool) -> Knowledge:
    """The size of the endgame table depends on the rules alone, and not on any cache."""
    stones = 0
    if endgames and not unsolvable(rules):
        positions = _CYCLING_ENDGAME_POSITIONS if can_cycle(rules) else endgame.SMALL
        stones = min(endgame.stones_within(rules.pits, positions), total_stones(rules))
    return Knowledge(
        rules=packed(rules),
        rank_terms=ranking.terms(rules.pits),
        endgames=endgame.load(rules, stones),
        endgame_stones=stones,
        values_are_wins=reward == "win",
    )


class GraphSearch:
    """A search of several positions, which can be taken further round by round."""

    def __init__(
        self,
        rules: Rules,
        predict: Predict,
        reward: Reward,
        boards: Integers,
        *,
        simulations: int,
        per_round: int,
        endgames: bool = False,
        seats: Integers | None = None,
    ) -> None:
        """At most `simulations` for each board. Those of one round share a call of `predict`.

        If the boards have `seats`, `predict` is told the seat of each position that it values.
        """
        self._seats = seats
        self._knowledge = knowledge(rules, reward, endgames)
        self._predict = predict
        self._pits = rules.pits
        self._simulations_left = simulations
        self._per_round = per_round
        self._graphs = new_graphs(rules, len(boards), simulations)
        self._pending = new_pending(len(boards) * per_round, rules.pits)
        graph.add_roots(self._graphs, self._pending, pack(boards, rules))
        self._ask_network(len(boards))

    @property
    def preferences(self) -> NDArray[np.float64]:
        """`(N, pits)`: the larger the better, and -inf for a move that is not admissible."""
        moves = self._graphs.edges[:, ROOT]
        low, high = moves["low"], moves["high"]
        prior = moves["prior"].astype(np.float64)
        penalty = _FEW_VISITS_PENALTY / np.sqrt(moves["visits"] + 0.25)
        penalty -= _LOG_PRIOR_WEIGHT * np.log(prior + 1e-9)
        with np.errstate(invalid="ignore"):  # An illegal move's edge holds nothing.
            scores = moves["utility"] - np.where(low == high, 0, penalty)
            scores += _TIE_BREAK_WEIGHT * prior
        return np.where(admissible(prior > 0, low, high), scores, -np.inf)

    def advance(self) -> bool:
        """Run one round. Returns whether another could tell more."""
        simulations = min(self._per_round, self._simulations_left)
        self._simulations_left -= simulations
        waiting = graph.start_simulations(self._knowledge, self._graphs, self._pending, simulations)
        if waiting:
            self._ask_network(waiting)
        elif self._all_roots_are_exact():
            return False
        return self._simulations_left > 0

    def _all_roots_are_exact(self) -> bool:
        roots = self._graphs.nodes[:, ROOT]
        return bool((roots["low"] >= roots["high"]).all())

    def _ask_network(self, waiting: int) -> None:
        boards = self._pending.boards[:waiting].copy()
        predict = in_seats(self._predict, self._seats_at_leaves(waiting))
        logits, values = checked_prediction(predict, boards, self._pits)
        graph.finish_simulations(self._knowledge, self._graphs, self._pending, logits, values)

    def _seats_at_leaves(self, waiting: int) -> Integers | None:
        """The seat changes with each move on a leaf's path, unless that gave a free turn."""
        if self._seats is None:
            return None
        leaves = self._pending.leaves[:waiting]
        seats: Integers = self._seats[leaves["graph"]]
        for depth in range(leaves["depth"].max(initial=0)):
            rows = np.flatnonzero(leaves["depth"] > depth)
            steps = self._pending.paths[rows, depth]
            moves = self._graphs.edges[leaves["graph"][rows], steps["node"], steps["action"]]
            seats[rows] = np.where(moves["sign"] > 0, seats[rows], 1 - seats[rows])
        return seats
