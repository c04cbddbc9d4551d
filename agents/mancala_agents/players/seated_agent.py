"""A network that takes the seat as an input."""

from copy import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mancala_agents.network.model_inputs import in_seats
from mancala_agents.players.network_agent import _MOST_TOGETHER, _ROUNDS, NetworkAgent
from mancala_agents.search.graph_search import GraphSearch
from mancala_agents.search.predictions import checked_prediction
from mancala_env.agent import Turn
from mancala_env.arrays import Floats, Integers
from mancala_env.compiled import threads
from mancala_env.errors import InputError
from mancala_env.game.state import mover_view


class SeatedAgent:
    """It plays by `choose`, one game at a time, since the boards of `act` do not show the seat."""

    def __init__(self, agent: NetworkAgent) -> None:
        self.rules = agent.rules
        self.network = agent.network
        self.seen = agent.seen
        self.looks_one_move_ahead = agent.looks_one_move_ahead
        self._by_seat = [_InSeat(agent, seat) for seat in (0, 1)]

    def __deepcopy__(self, memo: dict[int, Any]) -> "SeatedAgent":
        """Each game gets a copy. It remembers nothing, so they can share the network."""
        return copy(self)

    def predict(self, boards: NDArray[Any], seats: ArrayLike) -> tuple[Floats, Floats]:
        """As for any network agent, with the seat of each board's mover: 0 for A or 1 for B."""
        seats = np.asarray(seats)
        if seats.shape != (len(boards),) or not np.isin(seats, (0, 1)).all():
            raise InputError(f"seats must be 0 or 1 for each of the {len(boards)} boards")
        return in_seats(self.network.predict, seats.astype(np.int64))(np.asarray(boards))

    def choose(self, turn: Turn) -> int:
        boards = np.array([mover_view(turn.state)])
        return int(self._by_seat[turn.state.player].act(boards, turn.rng)[0])


class _InSeat(NetworkAgent):
    """The agent, for boards whose mover has this seat."""

    def __init__(self, agent: NetworkAgent, seat: int) -> None:
        vars(self).update(vars(agent))
        self._seat = seat

    def _scores(self, boards: Integers, stop: threads.Flag) -> NDArray[Any]:
        rules, network = self.rules, self.network
        seats = np.full(len(boards), self._seat)
        if not self._simulations:
            logits, _ = checked_prediction(in_seats(network.predict, seats), boards, rules.pits)
            return np.where(rules.action_masks(boards), logits, -np.inf)
        search = GraphSearch(
            rules,
            network.predict,
            network.reward,
            boards,
            simulations=self._simulations,
            per_round=min(-(-self._simulations // _ROUNDS), _MOST_TOGETHER),
            endgames=self._endgames,
            seats=seats,
        )
        while search.advance() and not stop[0]:
            pass
        return search.preferences
