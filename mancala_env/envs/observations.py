"""What a learner sees: the observation encodings and their spaces."""

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mancala_env.arrays import CLOSED
from mancala_env.envs.options import Options
from mancala_env.game.rules import closed_pits_of, plane_count, planes, total_stones


def observation_space(options: Options) -> spaces.Box:
    rules = options.rules
    width = 2 * rules.pits + 2
    if options.encoding == "planes":
        return spaces.Box(0, 1, (width, plane_count(rules)), np.float32)
    lowest = CLOSED if closed_pits_of(rules) else 0
    return spaces.Box(lowest, total_stones(rules), (width,), np.float32)


def encode(counts: NDArray[np.float32], options: Options) -> NDArray[np.float32]:
    """Turn counts, with any leading dimensions, into the chosen encoding."""
    return counts if options.encoding == "counts" else planes(counts, options.rules)
