"""Noticing that training has blown up, before its weights are saved over good ones."""

import math
from collections.abc import Mapping

import numpy as np

from mancala_agents.network.checkpoint import SavedNetwork
from mancala_env.game.rules import Rules
from mancala_env.game.state import State
from mancala_training.learners.interface import DivergedError

_ABSURD_VALUE = 1e5  # No game has more than 255 stones.


def check_losses(figures: Mapping[str, float]) -> None:
    for name, value in figures.items():
        if "loss" in name and not math.isfinite(value):
            raise DivergedError(f"{name} is {value}")


def check_network(network: SavedNetwork, rules: Rules) -> None:
    """A user's network may well hold, or answer, minus infinity for a move that it rules out."""
    if any(np.isnan(array).any() for array in network.weights.values()):
        raise DivergedError("some weights are not numbers")
    with np.errstate(all="ignore"):
        logits, value = network.predict(np.array([State.initial(rules).board]))
    if not (np.isfinite(logits.max()) and abs(value[0]) < _ABSURD_VALUE):
        raise DivergedError(f"at the start of a game, the network's value is {value[0]:.3g}")
