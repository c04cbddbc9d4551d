"""A *side* is one player's pits, packed. Only this module and `side_types` know how.

Each pit is a byte, with pit 0 lowest. At most 255 stones are in play, so no byte overflows, and one
addition changes many pits. There are two types, and every operation here takes either:

    narrow  one word of 8 pits
    wide    that low word, and a high one: pits 8 to 11, then a bit for each pit that is *closed*

A closed pit, such as a tuzdyk, is out of play. On a board it reads as `CLOSED`.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mancala_env.arrays import CLOSED, Integers
from mancala_env.compiled.intrinsics import (
    lowest_bit,
    shift_right,
    spread_eight,
    spread_four,
    wrapping_add,
    wrapping_mul,
)
from mancala_env.compiled.jit import as_variable, inlined
from mancala_env.compiled.side_types import HIGH_PITS, side_like, words
from mancala_env.compiled.side_types import NARROW as NARROW
from mancala_env.compiled.side_types import WIDE as WIDE
from mancala_env.compiled.side_types import Side as Side
from mancala_env.compiled.side_types import is_wide as is_wide

Sides: TypeAlias = NDArray[Any]
SideType: TypeAlias = np.dtype[Any]
"""How arrays and records hold a side. `rules.side_type` gives that of a game."""

NARROW_PITS = 8
MAX_PITS = 12
MAX_STONES = 255
EMPTY_NARROW = Side(0)
SPILL = 8
"""The elements that `write_spilling` writes."""

_ONES = 0x0101010101010101
_SEVENS = 0x7F * _ONES
_PIT_NUMBERS = 0x0706050403020100
_LOW_BITS_TO_TOP_BYTE = 0x0102040810204080
_CLOSED_SHIFT = 32


# In Python. These compile nothing.


def pack_side(counts: Sequence[int], side_type: SideType) -> Side:
    if side_type == NARROW:
        return Side(int.from_bytes(bytes(counts).ljust(8, b"\0"), "little", signed=True))
    stones = bytes(0 if count == CLOSED else count for count in counts)
    mask = sum(1 << pit for pit, count in enumerate(counts) if count == CLOSED)
    return Side(np.void(stones.ljust(MAX_PITS, b"\0") + mask.to_bytes(4, "little")))


def pack_sides(counts: Sequence[int], side_type: SideType) -> tuple[Side, Side]:
    """Both sides, from the mover's pits followed by the opponent's, with no stores."""
    half = len(counts) // 2
    return pack_side(counts[:half], side_type), pack_side(counts[half:], side_type)


def unpack_side(side: Any, pits: int = MAX_PITS) -> tuple[int, ...]:
    """The counts of the first pits. A narrow side has no more than eight."""
    if not isinstance(side, np.void):
        return tuple(int(side).to_bytes(8, "little", signed=True)[:pits])
    data = side.tobytes()
    mask = int.from_bytes(data[MAX_PITS:], "little")
    return tuple(CLOSED if (mask >> pit) & 1 else data[pit] for pit in range(pits))


def count_in_play(own: Side, other: Side) -> int:
    """The stones on both sides."""
    counts = unpack_side(own) + unpack_side(other)
    return sum(counts) - CLOSED * counts.count(CLOSED)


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
    members = [("own", side_type), ("other", side_type), *others]
    # NumPy does not know that a wide side is made of words, so it may not pad the record to one.
    missing = -np.dtype(members, align=True).itemsize % 8
    padding = [(f"padding_{byte}", np.uint8) for byte in range(missing)]
    return np.dtype(members + padding, align=True)


def as_words(array: NDArray[Any]) -> Integers:
    """A copy of an array of sides, or of records of sides and int64s, that a file can hold."""
    copy = np.array(array, order="C").view(np.int64)
    width = array.itemsize // copy.itemsize
    return copy.reshape(len(array), width) if width > 1 else copy


def from_words(copy: Integers, dtype: np.dtype[Any]) -> NDArray[Any]:
    """The inverse of `as_words`."""
    return np.array(copy, np.int64, order="C").reshape(-1).view(dtype)


# Parts of the operations.


@inlined
def _pit_words(side: Side) -> tuple[int, int]:
    """Both words, without the marks of closed pits."""
    low, high = words(side)
    return low, high & HIGH_PITS


@inlined
def _in_one_pit(side: Side, pit: int, number: int) -> tuple[int, int]:
    """Two words that hold a number in one pit's place."""
    in_place = number << (8 * (pit & 7))
    in_high = -int(is_wide(side) & (pit >= NARROW_PITS))  # All bits or none, with no branch.
    return in_place & ~in_high, in_place & in_high


@inlined
def _one_each(side: Side, pits: int) -> tuple[int, int]:
    """Two words with one stone in each of the first `pits` pits."""
    low_pits = min(pits, NARROW_PITS) if is_wide(side) else pits
    half = 32 - 4 * low_pits  # A single shift by 64 is undefined.
    return (_ONES >> half) >> half, _ONES & ((1 << (8 * (pits - low_pits))) - 1)


@inlined
def _nonzero_bytes(word: int) -> int:
    """1 in each byte that is not 0."""
    return int(((wrapping_add(word & _SEVENS, _SEVENS) | word) >> 7) & _ONES)


# Questions.


@inlined
def stones_at(side: Side, pit: int) -> int:
    """The stones in one pit of a side."""
    low, high = _pit_words(side)
    word = high if is_wide(side) & (pit >= NARROW_PITS) else low
    return int(shift_right(word, 8 * (pit & 7)) & 255)


@inlined
def stones_on(side: Side) -> int:
    """The stones in all the pits of a side."""
    low, high = _pit_words(side)
    return int(shift_right(wrapping_mul(wrapping_add(low, high), _ONES), 56))


@inlined
def stones_in_play(own: Side, other: Side) -> int:
    """The stones on both sides."""
    own_low, own_high = words(own)
    other_low, other_high = words(other)
    return stones_on(side_like(own, wrapping_add(own_low, other_low), own_high + other_high))


@inlined
def is_empty(side: Side) -> bool:
    """Whether a side has no stones. It may have closed pits."""
    low, high = _pit_words(side)
    return low | high == 0


@inlined
def any_pit_holds_four(side: Side) -> bool:
    """Or more than four."""
    low, high = _pit_words(side)
    return (low | high) & ~(3 * _ONES) != 0


@inlined
def closed_pits(side: Side) -> int:
    """A mask of them."""
    _, high = words(side)
    return high >> _CLOSED_SHIFT


@inlined
def is_closed(side: Side, pit: int) -> bool:
    """Whether one pit of a side is closed."""
    return (closed_pits(side) >> pit) & 1 == 1


@inlined
def count_at(side: Side, pit: int) -> int:
    """What a board shows for a pit: its stones, or `CLOSED`."""
    return CLOSED if is_closed(side, pit) else stones_at(side, pit)


@inlined
def as_mask(marks: Side) -> int:
    """A bit for each stone of a side that has at most one in a pit, as `occupied` gives."""
    low, high = _pit_words(marks)
    low_bits = shift_right(wrapping_mul(low, _LOW_BITS_TO_TOP_BYTE), 56)
    high_bits = shift_right(wrapping_mul(high, _LOW_BITS_TO_TOP_BYTE), 56)
    return int(low_bits | high_bits << NARROW_PITS)


@inlined
def as_word(side: Side) -> int:
    """One int64 that stands for the side in a hash. For a narrow side it is exact."""
    low, high = words(side)
    mixed = wrapping_mul(high, 0x5851F42D4C957F2D)
    return int(wrapping_add(low, mixed ^ shift_right(mixed, 32)))


# Other sides.


@inlined
def blank(like: Side) -> Side:
    """A side of the same type, with no stones and no closed pit."""
    return side_like(like, 0, 0)


@inlined
def cleared(side: Side) -> Side:
    """The side with no stones. Its closed pits stay closed."""
    _, high = words(side)
    return side_like(side, 0, high & ~HIGH_PITS)


@inlined
def added(side: Side, pit: int, stones: int) -> Side:
    """The side with more stones in one pit, or with fewer if `stones` is negative."""
    low, high = words(side)
    more_low, more_high = _in_one_pit(side, pit, stones)
    return side_like(side, wrapping_add(low, more_low), high + more_high)


@inlined
def emptied(side: Side, pit: int) -> Side:
    """The side with no stones in one pit."""
    low, high = words(side)
    byte_low, byte_high = _in_one_pit(side, pit, as_variable(255))
    return side_like(side, low & ~byte_low, high & ~byte_high)


@inlined
def closed(side: Side, pit: int) -> Side:
    """The side with one more closed pit. A move must leave no stones in such a pit."""
    low, high = words(side)
    return side_like(side, low, high | 1 << (_CLOSED_SHIFT + pit))


@inlined
def without(side: Side, part: Side) -> Side:
    """Take away a part of a side. Each pit of the part is empty, or holds what the side's does."""
    low, high = words(side)
    part_low, part_high = _pit_words(part)
    return side_like(side, low ^ part_low, high ^ part_high)


@inlined
def selected(condition: bool, if_so: Side, if_not: Side) -> Side:
    """One of two sides, with no branch. It is for a condition that would often be mispredicted."""
    low, high = words(if_not)
    other_low, other_high = words(if_so)
    all_bits_if_so = -int(condition)
    low ^= (low ^ other_low) & all_bits_if_so
    high ^= (high ^ other_high) & all_bits_if_so
    return side_like(if_not, low, high)


@inlined
def sown(side: Side, pits: int, laps: int, first: int, end: int) -> Side:
    """The side after `laps` stones in each of its `pits`, and one more in `range(first, end)`.

    If `first` is beyond `end`, the pits between them get one fewer instead: the last lap is short.
    """
    low, high = words(side)
    lap_low, lap_high = _one_each(side, pits)
    end_low, end_high = _one_each(side, end)
    first_low, first_high = _one_each(side, first)
    low = wrapping_add(low, laps * lap_low + end_low - first_low)
    return side_like(side, low, high + laps * lap_high + end_high - first_high)


@inlined
def occupied(side: Side) -> Side:
    """A side with one stone in each pit that has any."""
    low, high = _pit_words(side)
    return side_like(side, _nonzero_bytes(low), _nonzero_bytes(high))


@inlined
def reaching_beyond(side: Side, pits: int) -> Side:
    """A side with one stone in each pit that has more stones than there are pits after it."""
    low, high = _pit_words(side)
    row_low, row_high = _one_each(side, pits)
    low = _reaching(low, pits) & row_low
    return side_like(side, low, _reaching(high, pits - NARROW_PITS) & row_high)


@inlined
def _reaching(word: int, pits: int) -> int:
    """The lowest bit of each byte says whether its stones and its number add up to `pits`."""
    sums = wrapping_add(word & _SEVENS, wrapping_add((128 - pits) * _ONES, _PIT_NUMBERS))
    return int((sums | word) >> 7)


@inlined
def twos_and_threes_before(side: Side, end: int) -> Side:
    """The part of a side in the unbroken run of pits that hold 2 or 3, from pit `end - 1` back."""
    low, high = _pit_words(side)
    reached_low, reached_high = _one_each(side, end)
    run_high = _run_of_twos_and_threes(high, reached_high)
    run_low = _run_of_twos_and_threes(low, reached_low) * (run_high == reached_high)
    return side_like(side, low & wrapping_mul(run_low, 255), high & run_high * 255)


@inlined
def _run_of_twos_and_threes(word: int, reached: int) -> int:
    """Any other count breaks the run at its own pit, and so at all the pits before it."""
    broken = _nonzero_bytes((word & ~_ONES) ^ (2 * _ONES)) & reached
    broken |= broken >> 8
    broken |= broken >> 16
    broken |= broken >> 32
    return reached ^ broken


# For the solver, which takes narrow sides alone. These read only the first eight pits.


@inlined
def running_totals(side: Side) -> Side:
    """In each pit, the stones in that pit and all the pits before it."""
    low, _ = words(side)
    return side_like(side, wrapping_mul(low, _ONES), 0)


@inlined
def pit_pair(side: Side, pair: int) -> int:
    """The counts of two neighbouring pits, as `first + 256 * second`."""
    low, _ = words(side)
    return int(shift_right(low, 16 * pair) & 0xFFFF)


@inlined
def is_further_on(side: Side, than: Side) -> bool:
    """For sides of as many stones: whether the first comes earlier in `all_sides`."""
    return words(side)[0] > words(than)[0]


# To and from arrays of counts.


@inlined
def read_side(like: Side, board: Integers, first: int, pits: int) -> Side:
    """Pack the counts from index `first` on, as a side of the same type as `like`."""
    side = blank(like)
    for pit in range(pits):
        count = as_variable(board[first + pit])
        side = closed(side, pit) if is_wide(side) & (count == CLOSED) else added(side, pit, count)
    return side


@inlined
def write_side(out: NDArray[Any], at: int, side: Side, pits: int) -> None:
    """Write the counts to a contiguous array, from the flat index `at` on.

    Two writes that overlap cover the row. One masked write is far slower without AVX-512.
    """
    low, high = _pit_words(side)
    if is_wide(side) & (pits > NARROW_PITS):
        beyond = 8 * (pits - NARROW_PITS)  # In bits.
        spread_eight(out, at, low)
        spread_four(out, at + pits - 4, (shift_right(low, 32) | high << 32) >> beyond)
    elif pits >= 4:
        spread_four(out, at, low)
        spread_four(out, at + pits - 4, shift_right(low, 8 * (pits - 4)))
    else:
        for pit in range(pits):
            out.flat[at + pit] = stones_at(side, pit)
    if is_wide(side):
        _write_closed_pits(out, at, side, pits)


@inlined
def _write_closed_pits(out: NDArray[Any], at: int, side: Side, pits: int) -> None:
    """Asking whether there is one would often be mispredicted. With none, it rewrites a count."""
    unwritten = closed_pits(side)
    while True:
        pit = min(lowest_bit(unwritten), pits - 1)
        out.flat[at + pit] = stones_at(side, pit) + CLOSED * (unwritten != 0)
        unwritten &= unwritten - 1
        if not unwritten:
            return


@inlined
def can_spill(side: Side, pits: int) -> bool:
    """Whether `write_spilling` covers all the pits, and one more that may stand for a store."""
    return not is_wide(side) and pits < SPILL


@inlined
def write_spilling(out: NDArray[Any], at: int, side: Side) -> None:
    """`write_side` in one instruction. It spoils the elements after the last pit, up to `SPILL`."""
    low, _ = words(side)
    spread_eight(out, at, low)
