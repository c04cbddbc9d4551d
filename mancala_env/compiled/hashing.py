"""Hashes of positions, for hash tables inside kernels.

They multiply by large odd numbers, which carries each bit of the input into all the bits above it.
So the upper bits of a product are well mixed, and the lower ones are not.
"""

import numpy as np

from mancala_env.arrays import Integers
from mancala_env.compiled.intrinsics import shift_right, wrapping_add, wrapping_mul
from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.sides import Side, Sides, as_word

_FIRST_MULTIPLIER = 0x1E3779B97F4A7C15
_SECOND_MULTIPLIER = 0x3F58476D1CE4E5B9
_THIRD_MULTIPLIER = 0x2545F4914F6CDD1D


@inlined
def scramble(word: int) -> int:
    """A bijection, also on any number of lowest bits: different words never get one result."""
    return int(wrapping_mul(word, _FIRST_MULTIPLIER))


@inlined
def mix_in(hashed: int, word: int) -> int:
    """A hash extended by one more word. Use its upper bits."""
    folded = hashed ^ shift_right(hashed, 29)
    return int(wrapping_mul(wrapping_add(folded, word), _SECOND_MULTIPLIER))


@inlined
def position_hash(own: Side, other: Side, extra: int) -> int:
    """For a table that keeps whole positions. Use its upper bits, as `first_slot` does.

    `extra` is whatever else tells the table's entries apart, such as the lead.
    """
    return mix_in(wrapping_add(scramble(as_word(own)), as_word(other)), extra)


@inlined
def first_slot(hashed: int, slot_count: int) -> int:
    """Where to begin looking in a table whose size is a power of two."""
    return int(shift_right(hashed, 32) & (slot_count - 1))


@inlined
def position_key(own: Side, other: Side) -> int:
    """For a table that keeps a part of the key in place of the position. All its bits are mixed.

    Which positions share a slot affects a search, so a change here changes seeded games.
    """
    hashed = mix_in(scramble(as_word(own)), as_word(other))
    hashed = wrapping_mul(hashed ^ shift_right(hashed, 32), _THIRD_MULTIPLIER)
    return int(hashed ^ shift_right(hashed, 32))


def position_keys(own: Sides, other: Sides) -> Integers:
    """`position_key` for each pair of sides."""
    keys = np.empty(len(own), np.int64)
    _write_keys(np.ascontiguousarray(own), np.ascontiguousarray(other), keys)
    return keys


@kernel
def _write_keys(own: Sides, other: Sides, keys: Integers) -> None:
    for row in range(len(keys)):
        keys[row] = position_key(own[row], other[row])


@inlined
def repetition_hash(own: Side, other: Side, player: int) -> int:
    """16 bits, cheap enough for every move of a batch. Resume files hold them: never change it."""
    hashed = wrapping_mul(as_word(own), _THIRD_MULTIPLIER)
    hashed = wrapping_add(hashed, as_word(other) ^ (player << 7))
    return int(shift_right(scramble(hashed), 48))
