"""Random numbers inside kernels: SplitMix64, with its state passed in and out."""

import numpy as np
from numpy.typing import NDArray

from mancala_env.compiled.intrinsics import count_bits, shift_right, wrapping_add, wrapping_mul
from mancala_env.compiled.jit import as_variable, inlined

# For each mask of eight actions: its members in order, and then the others.
_MEMBERS = np.argsort(~np.arange(256)[:, None] >> np.arange(8) & 1, kind="stable").astype(np.uint8)


def seeds(rng: np.random.Generator, count: int) -> NDArray[np.int64]:
    """One stream for each game, so that results do not depend on how threads share the games."""
    return (rng.random(count) * 2.0**63).astype(np.int64)  # Far cheaper to call than `integers`.


@inlined
def seed_from(draw: float) -> int:
    """What `seeds` makes of one number from `rng.random`. In a kernel that costs nothing."""
    return int(draw * 2.0**63)


@inlined
def below(stream: int, limit: int) -> tuple[int, int]:
    """Return the stream's next state and a number from 0 to `limit` - 1."""
    stream = wrapping_add(stream, -0x61C8864680B583EB)
    mixed = wrapping_mul(stream ^ shift_right(stream, 30), -0x40A7B892E31B1A47)
    mixed = wrapping_mul(mixed ^ shift_right(mixed, 27), -0x6B2FB644ECCEEE15)
    return stream, (shift_right(mixed, 33) * limit) >> 31


@inlined
def random_action(stream: int, mask: int) -> tuple[int, int]:
    """Return the stream's next state and one of the actions in a mask."""
    stream, choice = below(stream, count_bits(mask))
    first_eight = mask & 255
    if mask == first_eight or choice < count_bits(first_eight):
        return stream, _member(first_eight, choice)
    return stream, 8 + _member(mask >> 8, choice - count_bits(first_eight))


@inlined
def _member(byte: int, index: int) -> int:
    """Unsigned indices spare Numba's test for negative ones."""
    return as_variable(_MEMBERS[np.uint64(byte), np.uint64(index)])
