"""A network as a player, alone or guiding a search."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_agents.network.estimator_network import EstimatorNetwork
from mancala_agents.network.forward import FEW_ROWS, Network, Predictor, Reward
from mancala_agents.network.model_inputs import in_seats
from mancala_agents.network.one_move_ahead import OneMoveAhead
from mancala_agents.search import graph_search
from mancala_agents.search.graph_search import MAX_SIMULATIONS, GraphSearch
from mancala_agents.search.predictions import Predict, checked_prediction
from mancala_agents.storage.positions import Pits
from mancala_env.arrays import Floats, Integers
from mancala_env.compiled import shards, threads
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.masks import has_action
from mancala_env.errors import InputError, one_of, whole_number
from mancala_env.game.boards import Positions, pack
from mancala_env.game.kernels import Packed, legal
from mancala_env.game.rules import Rules, RulesLike, as_rules, packed, valid_boards

_NODES_IN_A_SHARD = 1 << 18  # About 50 MB.
_ROUNDS, _MOST_TOGETHER = 100, 16  # Simulations share a call of the network beyond so many rounds.


class NetworkAgent:
    """Plays the policy's favourite move, or samples one, or searches with the network."""

    def __init__(
        self,
        network: Predictor,
        rules: Rules,
        simulations: int = 0,
        temperature: float = 0.0,
        *,
        endgames: bool = False,
        seen: frozenset[Pits] = frozenset(),
    ) -> None:
        """`seen` is what the network was trained on or chosen by, and so is not graded on."""
        self.network, self.rules, self.seen = network, rules, seen
        self._simulations = whole_number("simulations", simulations, 0, MAX_SIMULATIONS)
        if not 0 <= temperature < np.inf:
            raise InputError(f"temperature must be a number from 0 up, not {temperature!r}")
        if temperature and simulations:
            raise InputError("temperature samples from the policy, so it takes no simulations")
        one_of("endgames", endgames, True, False)
        if endgames and not simulations:
            raise InputError("endgames adds the table to a search, so it needs simulations")
        self._temperature, self._endgames = temperature, endgames
        if endgames:  # So that no move waits for the table.
            graph_search.knowledge(rules, network.reward, endgames)

    @property
    def looks_one_move_ahead(self) -> bool:
        return isinstance(self.network, EstimatorNetwork | OneMoveAhead) and not self._simulations

    def predict(self, boards: NDArray[Any], seats: Integers | None = None) -> tuple[Floats, Floats]:
        """The network's logits `(N, pits)` and values `(N,)` for boards as `act` gets them.

        An estimator's logits are its values of the moves, in stones.
        Illegal moves have logits too: mask them with `rules.action_masks(boards)`. A value is for
        the player to move. It is the margin still to be won, in stones, or for a network trained
        with `reward: win` the expected result from -1 to 1.
        """
        return in_seats(self.network.predict, seats)(valid_boards(boards, self.rules))

    def act(
        self, boards: NDArray[Any], rng: np.random.Generator, seats: Integers | None = None
    ) -> Integers:
        """`seats` is for a network that takes them, and `SeatedAgent` gives it."""
        positions = pack(boards, self.rules)  # Refuses finished games.
        actions = self.act_on_sides(positions, rng)
        if actions is not None:
            return actions
        counts = valid_boards(boards, self.rules)
        scores = np.empty((len(counts), self.rules.pits))

        def score(rows: slice, stop: threads.Flag) -> None:
            if len(counts[rows]):
                their_seats = None if seats is None else seats[rows]
                scores[rows] = self._scores(counts[rows], their_seats, stop)

        most = min(512, _NODES_IN_A_SHARD // (self._simulations + 1))
        if isinstance(self.network, _Function):  # A user's function need not be safe in threads.
            for first in range(0, len(counts), most):
                score(slice(first, first + most), threads.new_flag())
        else:
            shards.run(score, len(counts), 32 if self._simulations else 256, most)
        return self._choice(scores, rng)

    def act_on_sides(self, positions: Positions, rng: np.random.Generator) -> Integers | None:
        """For a few packed positions, where threads and checks would cost the most. Else None."""
        if len(positions) > FEW_ROWS or self._simulations:
            return None
        if not isinstance(self.network, Network | EstimatorNetwork):
            return None
        logits = self.network(positions)[:, :-1]
        _mask_illegal(packed(self.rules), positions, logits)
        return self._choice(logits, rng)

    def _choice(self, scores: NDArray[Any], rng: np.random.Generator) -> Integers:
        if self._temperature:
            scores = scores + self._temperature * rng.gumbel(size=scores.shape)
        return np.asarray(scores.argmax(axis=1))

    def _scores(self, boards: Integers, seats: Integers | None, stop: threads.Flag) -> NDArray[Any]:
        rules, network = self.rules, self.network
        if not self._simulations:
            logits, _ = checked_prediction(in_seats(network.predict, seats), boards, rules.pits)
            return np.where(rules.action_masks(boards), logits, -np.inf)
        together = min(-(-self._simulations // _ROUNDS), _MOST_TOGETHER)
        search = GraphSearch(
            rules,
            network.predict,
            network.reward,
            boards,
            simulations=self._simulations,
            per_round=together,
            endgames=self._endgames,
            seats=seats,
        )
        while search.advance() and not stop[0]:
            pass
        return search.preferences


@kernel
def _mask_illegal(rules: Packed, positions: Positions, logits: Floats) -> None:
    for row in range(len(positions)):
        playable = legal(rules, positions[row].own, positions[row].other)
        for action in range(logits.shape[1]):
            if not has_action(playable, action):
                logits[row, action] = -np.inf


@dataclass(frozen=True)
class _Function:
    function: Predict
    reward: Reward

    def predict(self, boards: NDArray[Any]) -> tuple[Floats, Floats]:
        return self.function(boards.astype(np.float32))


def guided(
    predict: Predict,
    rules: RulesLike = None,
    simulations: int = 200,
    *,
    reward: Reward | None = None,
    endgames: bool = False,
) -> NetworkAgent:
    """An agent that searches with your own function in the place of a network.

    `predict(boards)` gets float32 boards `(N, 2 * pits + 2)`, each as its mover sees it. It returns
    logits `(N, pits)` and values `(N,)` for the mover. A value is the margin still to be won, in
    stones, or with `reward="win"` the expected result from -1 to 1.

    The search knows only that function and the rules. `endgames=True` adds exact values from a
    small endgame table. With no `rules`, an agent's own `predict` brings that agent's.
    """
    if not callable(predict):
        raise InputError(f"predict must be a function of boards, not {predict!r}")
    one_of("reward", reward or "margin", "margin", "win")
    seen: frozenset[Pits] = frozenset()
    owner = getattr(predict, "__self__", None)
    if isinstance(owner, NetworkAgent):
        rules = owner.rules if rules is None else rules
        seen = owner.seen
        reward = reward or owner.network.reward
    function = _Function(predict, reward or "margin")
    return NetworkAgent(function, as_rules(rules), simulations, endgames=endgames, seen=seen)
