"""Recognising, in large batches, the positions that agents are graded on."""

import numpy as np

from mancala_agents.storage.positions import Pits
from mancala_env.arrays import Integers
from mancala_env.game.rules import Rules


def held_out_keys(rules: Rules, held_out: frozenset[Pits]) -> tuple[Integers, Integers]:
    """A hash's multipliers, and the keys of the held-out positions.

    A position's key is `counts @ multipliers`, which works alike in NumPy and on a GPU.
    """
    multipliers = np.random.default_rng(0).integers(1 << 54, size=2 * rules.pits)
    counts = np.array(list(held_out), np.int64).reshape(-1, len(multipliers))
    return multipliers, counts @ multipliers
