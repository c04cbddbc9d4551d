"""Random numbers inside kernels: SplitMix64, with its state passed in and out."""

import numpy as np
from numpy.typing import NDArray

from mancala_env.compiled.intrinsics import shift_right, wrapping_add, wrapping_mul
from mancala_env.compiled.jit import inlined
from mancala_env.compiled.sides import ONES, occupied, running_totals, stones_on


def seeds(rng: np.random.Generator, count: int) -> NDArray[np.int64]:
    """One stream for each game, so that results do not depend on how threads share the games."""
    return (rng.random(count) * 2.0**63).astype(np.int64)  # Far cheaper to call than `integers`.


@inlined
def below(stream: int, limit: int) -> tuple[int, int]:
    """Return the stream's next state and a number from 0 to `limit` - 1."""
    stream = wrapping_add(stream, -0x61C8864680B583EB)
    mixed = wrapping_mul(stream ^ shift_right(stream, 30), -0x40A7B892E31B1A47)
    mixed = wrapping_mul(mixed ^ shift_right(mixed, 27), -0x6B2FB644ECCEEE15)
    return stream, (shift_right(mixed, 33) * limit) >> 31


@inlined
def random_action(stream: int, side: int) -> tuple[int, int]:
    """Return the stream's next state and one of the side's occupied pits."""
    running_count = running_totals(occupied(side))
    stream, choice = below(stream, running_count >> 56)
    # Bit 4 of a byte survives the subtraction for each pit that lies before the chosen one.
    return stream, stones_on((((choice + 16) * ONES - running_count) >> 4) & ONES)
