"""`copy.deepcopy`, with short cuts for what an environment holds."""

from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium import spaces

from mancala_env.envs.actions import Actions

_IMMUTABLE = {bool, int, float, str, type(None)}
_SPACES = {Actions, spaces.Box, spaces.Dict}


def quick_copy(thing: Any, memo: dict[int, Any]) -> Any:
    """`memo` is `deepcopy`'s: the copies made so far, by the `id` of their originals."""
    kind = type(thing)
    if kind in _IMMUTABLE:
        return thing
    if id(thing) in memo:
        return memo[id(thing)]
    twin: Any
    if kind is dict:
        twin = memo[id(thing)] = thing.copy()
        for key, value in thing.items():
            if type(value) not in _IMMUTABLE:
                twin[key] = quick_copy(value, memo)
    elif kind is list:
        twin = memo[id(thing)] = []
        twin += [quick_copy(each, memo) for each in thing]
    elif kind is np.ndarray and not thing.dtype.hasobject:
        twin = memo[id(thing)] = thing.copy()
    elif kind in _SPACES:
        twin = memo[id(thing)] = _copied_space(thing, memo)
    elif kind is np.random.Generator:
        twin = memo[id(thing)] = _copied_generator(thing)
    else:
        twin = deepcopy(thing, memo)
    return twin


def _copied_space(space: Any, memo: dict[int, Any]) -> Any:
    """The copy shares its bounds, which never change, but has its own random generator."""
    twin = object.__new__(type(space))
    twin.__dict__ = vars(space).copy()
    if space._np_random is not None:
        twin._np_random = quick_copy(space._np_random, memo)
    if type(space) is spaces.Dict:
        twin.spaces = quick_copy(space.spaces, memo)
    return twin


def _copied_generator(generator: np.random.Generator) -> np.random.Generator:
    """`deepcopy` first seeds a new one from the system, which takes five times as long."""
    source = generator.bit_generator
    twin = type(source)(source.seed_seq)  # type: ignore[arg-type]
    twin.state = source.state
    return np.random.Generator(twin)
