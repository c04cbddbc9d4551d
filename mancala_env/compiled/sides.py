"""A *side* is one player's pits, packed. Only this module knows how.

It is one int64, with a byte for each pit and pit 0 lowest. At most 255 stones are in play, so no
byte overflows, and one addition changes every pit. None of the operations branches.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NewType, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mancala_env.arrays import Integers
from mancala_env.compiled.intrinsics import (
    shift_right,
    spread_eight,
    spread_four,
    wrapping_add,
    wrapping_mul,
)
from mancala_env.compiled.jit import inlined

Side = NewType("Side", object)
"""It has no arithmetic, so that mypy refuses any outside this module."""
Sides: TypeAlias = NDArray[Any]
SideType: TypeAlias = np.dtype[Any]
"""How arrays and records hold a side. `rules.side_type` gives that of a game."""
_Bits: TypeAlias = Any  # A side, where this module does arithmetic on it.

NARROW: SideType = np.dtype(np.int64)
EMPTY_NARROW = Side(0)
MAX_PITS = NARROW_PITS = 8
MAX_STONES = 255
SPILL = 8
"""The elements that `write_spilling` writes."""

_ONES = 0x0101010101010101
_SEVENS = 0x7F * _ONES
_PIT_NUMBERS = 0x0706050403020100
_LOW_BITS_TO_TOP_BYTE = 0x0102040810204080


def pack_side(counts: Sequence[int], side_type: SideType) -> Side:
    return Side(int.from_bytes(bytes(counts).ljust(8, b"\0"), "little", signed=True))


def pack_sides(counts: Sequence[int], side_type: SideType) -> tuple[Side, Side]:
    """Both sides, from the mover's pits followed by the opponent's, with no stores."""
    half = len(counts) // 2
    return pack_side(counts[:half], side_type), pack_side(counts[half:], side_type)


def unpack_side(side: _Bits, pits: int = MAX_PITS) -> tuple[int, ...]:
    return tuple(int(side).to_bytes(8, "little", signed=True)[:pits])


def count_in_play(own: Side, other: Side) -> int:
    """`stones_in_play` for Python, where it compiles nothing."""
    return sum(unpack_side(own) + unpack_side(other))


@cache
def all_sides(pits: int, stones: int) -> Sides:
    """Every narrow side with this many stones. Moving stones onwards gives an earlier one."""
    if pits == 1:
        return np.array([stones], NARROW)
    last_pit = np.arange(stones + 1, dtype=NARROW) << (8 * (pits - 1))
    return np.concatenate(
        [all_sides(pits - 1, before) | last_pit[stones - before] for before in range(stones + 1)]
    )


@cache
def record_type(side_type: SideType, fields: tuple[str | tuple[str, Any], ...]) -> np.dtype[Any]:
    """A record of the sides `own` and `other`, and then these fields. A bare name is an int64."""
    others = [(field, np.int64) if isinstance(field, str) else field for field in fields]
    return np.dtype([("own", side_type), ("other", side_type), *others], align=True)


def as_words(array: NDArray[Any]) -> Integers:
    """A copy of an array of sides, or of records of sides and int64s, that a file can hold."""
    words = np.array(array, order="C").view(np.int64)
    return words.reshape(len(array), -1) if array.itemsize > words.itemsize else words


def from_words(words: Integers, dtype: np.dtype[Any]) -> NDArray[Any]:
    """The inverse of `as_words`."""
    return np.array(words, np.int64, order="C").reshape(-1).view(dtype)


# Asking.


@inlined
def stones_at(side: _Bits, pit: int) -> int:
    """The stones in one pit of a side."""
    stones: int = shift_right(side, 8 * pit) & 255
    return stones


@inlined
def stones_on(side: Side) -> int:
    """The stones in all the pits of a side."""
    return stones_at(running_totals(side), 7)


@inlined
def stones_in_play(own: Side, other: Side) -> int:
    """The stones on both sides."""
    return stones_on(plus(own, other))


@inlined
def is_empty(side: _Bits) -> bool:
    """Whether a side has no stones."""
    return bool(side == 0)


@inlined
def any_pit_holds_four(side: _Bits) -> bool:
    """Or more than four."""
    return bool(side & ~(3 * _ONES) != 0)


@inlined
def is_further_on(side: _Bits, than: _Bits) -> bool:
    """For narrow sides of as many stones: whether the first comes earlier in `all_sides`."""
    return bool(side > than)


@inlined
def pit_pair(side: Side, pair: int) -> int:
    """The counts of two neighbouring pits of a narrow side, as `first + 256 * second`."""
    counts: int = shift_right(side, 16 * pair) & 0xFFFF
    return counts


@inlined
def as_mask(marks: Side) -> int:
    """A bit for each stone of a side that has at most one in a pit, as `occupied` gives."""
    mask: int = shift_right(wrapping_mul(marks, _LOW_BITS_TO_TOP_BYTE), 56)
    return mask


@inlined
def as_word(side: _Bits) -> int:
    """One int64 that stands for the side in a hash."""
    return int(side)


# Making other sides.


@inlined
def blank(like: Side) -> Side:
    """An empty side of the same type."""
    empty: _Bits = np.int64(0)
    return empty  # type: ignore[no-any-return]


@inlined
def added(side: Side, pit: int, stones: int) -> Side:
    """The side with more stones in one pit, or with fewer if `stones` is negative."""
    more: Side = wrapping_add(side, stones << (8 * pit))
    return more


@inlined
def emptied(side: _Bits, pit: int) -> Side:
    """The side with no stones in one pit."""
    fewer: Side = side & ~(255 << (8 * pit))
    return fewer


@inlined
def plus(side: Side, more: Side) -> Side:
    """Pit by pit."""
    total: Side = wrapping_add(side, more)
    return total


@inlined
def without(side: _Bits, part: _Bits) -> Side:
    """Take away a part of a side. Each pit of the part is empty, or holds what the side's does."""
    rest: Side = side ^ part
    return rest


@inlined
def _one_each(pits: int) -> int:
    """One stone in each of the first `pits` pits."""
    half = 32 - 4 * pits  # A single shift by 64 is undefined.
    return (_ONES >> half) >> half


@inlined
def sown(side: Side, pits: int, laps: int, first: int, end: int) -> Side:
    """The side after `laps` stones in each of its `pits`, and one more in `range(first, end)`.

    If `first` is beyond `end`, the pits between them get one fewer instead: the last lap is short.
    """
    after: Side = wrapping_add(side, laps * _one_each(pits) + _one_each(end) - _one_each(first))
    return after


@inlined
def occupied(side: _Bits) -> Side:
    """A side with one stone in each pit that has any."""
    marks: Side = ((wrapping_add(side & _SEVENS, _SEVENS) | side) >> 7) & _ONES
    return marks


@inlined
def reaching_beyond(side: _Bits, pits: int) -> Side:
    """A side with one stone in each pit that has more stones than there are pits after it."""
    # A byte's top bit comes on where its stones and its number add up to `pits` or more.
    reach = wrapping_add(side & _SEVENS, wrapping_add((128 - pits) * _ONES, _PIT_NUMBERS))
    marks: Side = ((reach | side) >> 7) & _one_each(pits)
    return marks


@inlined
def twos_and_threes_before(side: _Bits, end: int) -> Side:
    """The part of a side in the unbroken run of pits that hold 2 or 3, from pit `end - 1` back."""
    reached = _one_each(end)
    # Any other count breaks the run at its own pit, and so at all the pits before it.
    broken: _Bits = occupied((side & ~_ONES) ^ (2 * _ONES))
    broken &= reached
    broken |= broken >> 8
    broken |= broken >> 16
    broken |= broken >> 32
    run: Side = side & wrapping_mul(reached ^ broken, 255)
    return run


@inlined
def running_totals(side: Side) -> Side:
    """In each pit, the stones in that pit and all the pits before it."""
    totals: Side = wrapping_mul(side, _ONES)
    return totals


@inlined
def selected(condition: bool, if_so: _Bits, if_not: _Bits) -> Side:
    """For a condition that would often be mispredicted. LLVM may make an `if` a branch."""
    side: Side = if_not ^ ((if_not ^ if_so) & -int(condition))
    return side


# To and from arrays of counts.


@inlined
def read_side(like: Side, board: Integers, first: int, pits: int) -> Side:
    """Pack the counts from index `first` on, as a side of the same type as `like`."""
    side: _Bits = 0
    for pit in range(pits):
        side |= board[first + pit] << (8 * pit)
    return side  # type: ignore[no-any-return]


@inlined
def write_side(out: NDArray[Any], at: int, side: Side, pits: int) -> None:
    """Write the counts to a contiguous array, from the flat index `at` on."""
    if pits >= 4:  # The two writes overlap. One masked write is far slower without AVX-512.
        spread_four(out, at, side)
        spread_four(out, at + pits - 4, shift_right(side, 8 * (pits - 4)))
    else:
        for pit in range(pits):
            out.flat[at + pit] = stones_at(side, pit)


@inlined
def can_spill(side: Side, pits: int) -> bool:
    """Whether `write_spilling` covers all the pits, and one more that may stand for a store."""
    return pits < SPILL


@inlined
def write_spilling(out: NDArray[Any], at: int, side: Side) -> None:
    """`write_side` in one instruction. It spoils the elements after the last pit, up to `SPILL`."""
    spread_eight(out, at, side)
