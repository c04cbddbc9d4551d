"""What a learner sees: the observation encodings and their spaces."""

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mancala_env.envs.options import Options
from mancala_env.game.rules import planes, total_stones


def observation_space(options: Options) -> spaces.Box:
    width, stones = 2 * options.rules.pits + 2, total_stones(options.rules)
    if options.encoding == "planes":
        return spaces.Box(0, 1, (width, stones + 1), np.float32)
    return spaces.Box(0, stones, (width,), np.float32)


def encode(counts: NDArray[np.float32], options: Options) -> NDArray[np.float32]:
    """Turn counts, with any leading dimensions, into the chosen encoding."""
    return counts if options.encoding == "counts" else planes(counts, options.rules)
