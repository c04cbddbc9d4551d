"""What an agent's network thinks that positions are worth, to compare with their true values."""

from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_agents.arena.isolated import Isolated, present
from mancala_agents.players.network_agent import NetworkAgent
from mancala_agents.players.seated_agent import SeatedAgent
from mancala_agents.storage.positions import PositionSet
from mancala_env.arrays import Integers
from mancala_env.errors import InputError

Unit = Literal["stones", "result"]
"""A network that learned from wins and losses gives a result, from -1 to 1."""


class Values(NamedTuple):
    numbers: NDArray[np.float64]  # One for each position.
    unit: Unit


def errors(agent: object, solved: PositionSet) -> Values | None:
    """The agent's value of each position, less the true one. None if it has no value."""
    boards = solved.boards
    if isinstance(agent, Isolated):
        guessed: Values | None = agent.prepare(partial(_values_in_its_process, boards))
    else:
        guessed = _values(agent, boards)
    if guessed is None:
        return None
    final_margins = np.nanmax(solved.values, axis=1)
    if guessed.unit == "result":
        true = np.sign(final_margins)
    else:  # A network's value leaves out what is in the stores.
        true = final_margins - (boards[:, solved.rules.pits] - boards[:, -1])
    return Values(guessed.numbers - true, guessed.unit)


def _values_in_its_process(boards: Integers) -> Values | None:
    return _values(present().agent, boards)


def _values(agent: object, boards: Integers) -> Values | None:
    if not isinstance(agent, NetworkAgent | SeatedAgent):
        return None
    if not getattr(agent.network, "has_value", True):
        return None
    try:
        unit: Unit = "result" if agent.network.reward == "win" else "stones"
    except InputError:  # A network from elsewhere need not say what its values are.
        return None
    if isinstance(agent, SeatedAgent):
        _, values = agent.predict(boards, seats=np.arange(len(boards)) % 2)
    else:
        _, values = agent.predict(boards)
    numbers = np.asarray(values, np.float64)
    return Values(numbers, unit) if np.isfinite(numbers).all() else None
