"""A network that takes the seat as an input."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mancala_agents.players.network_agent import NetworkAgent
from mancala_env.agent import Turn
from mancala_env.arrays import Floats
from mancala_env.errors import InputError
from mancala_env.game.state import mover_view


class SeatedAgent:
    """It plays by `choose`, one game at a time, since the boards of `act` do not show the seat."""

    def __init__(self, agent: NetworkAgent) -> None:
        self.rules = agent.rules
        self.network = agent.network
        self.seen = agent.seen
        self.looks_one_move_ahead = agent.looks_one_move_ahead
        self._agent = agent

    def __deepcopy__(self, memo: dict[int, Any]) -> "SeatedAgent":
        """Each game gets a copy. It remembers nothing, so they can share the network."""
        return SeatedAgent(self._agent)

    def predict(self, boards: NDArray[Any], seats: ArrayLike) -> tuple[Floats, Floats]:
        """As for any network agent, with the seat of each board's mover: 0 for A or 1 for B."""
        seats = np.asarray(seats)
        if seats.shape != (len(boards),) or not np.isin(seats, (0, 1)).all():
            raise InputError(f"seats must be 0 or 1 for each of the {len(boards)} boards")
        return self._agent.predict(boards, seats.astype(np.int64))

    def choose(self, turn: Turn) -> int:
        boards = np.array([mover_view(turn.state)])
        seats = np.array([turn.state.player])
        return int(self._agent.act(boards, turn.rng, seats)[0])
