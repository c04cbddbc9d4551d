"""The action spaces."""

from copy import deepcopy
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space

if TYPE_CHECKING:
    from mancala_env.game.rules import Rules


class Actions(spaces.Discrete):
    """`Discrete`, with a `sample` that takes boolean masks too, and is several times quicker.

    It carries the rules as text, and the kind of reward, because wrappers hand this space on and
    SB3 saves it with a model. They play no part in equality, so a model can go on to train under
    other rules.
    """

    rules: str | None = None
    reward: str | None = None

    @classmethod
    def of(cls, rules: "Rules", reward: str | None = None) -> Self:
        space = cls(rules.pits)
        space.rules = str(rules)
        space.reward = reward
        return space

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        if isinstance(mask, list | tuple):
            mask = np.array(mask)
        if type(mask) is np.ndarray and mask.dtype == np.bool_:
            mask = mask.view(np.int8)
        usual = type(mask) is np.ndarray and mask.dtype == np.int8 and mask.shape == (int(self.n),)
        if usual and probability is None:
            allowed = _allowed(mask.tobytes())
            if allowed:
                return allowed[int(self.np_random.random() * len(allowed))]
        if np.shape(mask)[1:] == (self.n,):  # An SB3 `VecEnv` has one space for all its games.
            return np.array([self.sample(row, probability) for row in mask])
        return super().sample(mask, probability)


class ActionBatch(spaces.MultiDiscrete):
    """`MultiDiscrete`, with a `sample` that also takes boolean masks, in an array or a list."""

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        if isinstance(mask, list | tuple) and set(map(np.shape, mask)) == {(self.nvec[0],)}:
            mask = np.array(mask)
        fits = isinstance(mask, np.ndarray) and mask.shape == (len(self.nvec), self.nvec[0])
        if fits and probability is None:
            # Adding 1 puts each allowed action above all the others, in a random order.
            return (self.np_random.random(mask.shape) + (mask != 0)).argmax(axis=1)
        return super().sample(mask, probability)


@batch_space.register(Actions)
def _batch_actions(space: Actions, n: int = 1) -> ActionBatch:
    """Gymnasium's own vector environments make their action space through this."""
    return ActionBatch(np.full(n, space.n), seed=deepcopy(space.np_random))


@lru_cache(maxsize=512)
def _allowed(mask: bytes) -> tuple[np.int64, ...]:
    """Empty for an invalid mask, which `Discrete` then explains."""
    return () if max(mask) > 1 else tuple(np.flatnonzero(list(mask)))
