"""The action space. Stable-Baselines3 archives pickle it by this path, so it must not move."""

from functools import lru_cache
from typing import Any

import numpy as np
from gymnasium import spaces


class Actions(spaces.Discrete):
    """`Discrete`, with a `sample` that takes boolean masks too, and is several times quicker."""

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        if type(mask) is np.ndarray and mask.dtype == np.bool_:
            mask = mask.view(np.int8)
        usual = type(mask) is np.ndarray and mask.dtype == np.int8 and mask.shape == (int(self.n),)
        if usual and probability is None and (allowed := _allowed(mask.tobytes())):
            return allowed[int(self.np_random.random() * len(allowed))]
        return super().sample(mask, probability)


class ActionBatch(spaces.MultiDiscrete):
    """`MultiDiscrete`, with a `sample` that also takes all the masks as one array `(N, pits)`."""

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        fits = isinstance(mask, np.ndarray) and mask.shape == (len(self.nvec), self.nvec[0])
        if fits and probability is None:
            return (self.np_random.random(mask.shape) + (mask != 0)).argmax(axis=1)
        return super().sample(mask, probability)


@lru_cache(maxsize=512)
def _allowed(mask: bytes) -> tuple[np.int64, ...]:
    """Empty for an invalid mask, which `Discrete` then explains."""
    return () if max(mask) > 1 else tuple(np.flatnonzero(list(mask)))
