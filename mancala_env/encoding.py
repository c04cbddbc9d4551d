"""The action space. Stable-Baselines3 archives pickle it by this path, so it must not move."""

from functools import lru_cache
from typing import Any

import numpy as np
from gymnasium import spaces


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
