"""What a learner sees and does: the observation encodings and the spaces."""

from functools import cache, lru_cache
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from mancala_env.options import Options
from mancala_env.rules import total_stones


def observation_space(options: Options) -> spaces.Box:
    width, stones = 2 * options.rules.pits + 2, total_stones(options.rules)
    if options.encoding == "planes":
        return spaces.Box(0, 1, (width, stones + 1), np.float32)
    return spaces.Box(0, stones, (width,), np.float32)


def encode(counts: NDArray[np.float32], options: Options) -> NDArray[np.float32]:
    """Turn counts, with any leading dimensions, into the chosen encoding."""
    if options.encoding == "counts":
        return counts
    return _identity(total_stones(options.rules) + 1).take(counts.astype(np.intp), axis=0)


@cache
def _identity(size: int) -> NDArray[np.float32]:
    return np.eye(size, dtype=np.float32)


class Actions(spaces.Discrete):
    """`Discrete`, with a quicker masked `sample`: the stock one costs several game steps."""

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        usual = type(mask) is np.ndarray and mask.dtype == np.int8 and mask.shape == (int(self.n),)
        if usual and probability is None and (allowed := _allowed(mask.tobytes())):
            return allowed[int(self.np_random.random() * len(allowed))]
        return super().sample(mask, probability)


@lru_cache(maxsize=512)
def _allowed(mask: bytes) -> tuple[np.int64, ...]:
    """Empty for an invalid mask, which `Discrete` then explains."""
    return () if max(mask) > 1 else tuple(np.flatnonzero(list(mask)))
