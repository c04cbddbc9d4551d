"""A *side* is a player's pits as one int64, with a byte for each pit and pit 0 lowest.

At most 255 stones are in play, so no byte overflows.
"""

from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from mancala_env.arrays import Integers
from mancala_env.compiled.intrinsics import shift_right, wrapping_add, wrapping_mul
from mancala_env.compiled.jit import inlined

MAX_PITS, MAX_STONES = 8, 255
ONES = 0x0101010101010101
_SEVENS = 0x7F * ONES


def pack_side(pits: Sequence[int]) -> int:
    return int.from_bytes(bytes(pits).ljust(8, b"\0"), "little", signed=True)


def pack_sides(pits: Sequence[int]) -> tuple[int, int]:
    """Both sides, from the mover's pits followed by the opponent's, with no stores."""
    half = len(pits) // 2
    return pack_side(pits[:half]), pack_side(pits[half:])


def unpack_side(side: int, pits: int) -> tuple[int, ...]:
    return tuple(side.to_bytes(8, "little", signed=True)[:pits])


@inlined
def as_word(side: int) -> int:
    """One int64 that stands for the side in a hash."""
    return side


@inlined
def stones_at(side: int, pit: int) -> int:
    """The stones in one pit of a side."""
    stones: int = shift_right(side, 8 * pit) & 255
    return stones


@inlined
def added(side: int, pit: int, stones: int) -> int:
    """The side with more stones in one pit, or with fewer if `stones` is negative."""
    more: int = wrapping_add(side, stones << (8 * pit))
    return more


@inlined
def emptied(side: int, pit: int) -> int:
    """The side with no stones in one pit."""
    return side & ~(255 << (8 * pit))


@inlined
def running_totals(side: int) -> int:
    """In each byte, the stones in that pit and all the pits before it."""
    totals: int = wrapping_mul(side, ONES)
    return totals


@inlined
def stones_on(side: int) -> int:
    """The stones in all the pits of a side."""
    return stones_at(running_totals(side), 7)


@inlined
def occupied(side: int) -> int:
    """A side with one stone in each pit that has any."""
    pits: int = ((wrapping_add(side & _SEVENS, _SEVENS) | side) >> 7) & ONES
    return pits


@inlined
def one_each(pits: int) -> int:
    """A side with one stone in each of the first `pits` pits."""
    half = 32 - 4 * pits  # A single shift by 64 is undefined.
    return (ONES >> half) >> half


@inlined
def read_side(board: Integers, first: int, pits: int) -> int:
    """Pack the counts from index `first` on."""
    side = 0
    for pit in range(pits):
        side |= board[first + pit] << (8 * pit)
    return side


@inlined
def read_board(board: Integers, pits: int) -> tuple[int, int, int]:
    """The mover's side, the opponent's side and the mover's lead, from a board as agents see it."""
    lead = board[pits] - board[-1]
    return read_side(board, 0, pits), read_side(board, pits + 1, pits), lead


@inlined
def write_board(board: NDArray[Any], own: int, other: int, lead: int, stored: int) -> None:
    """The inverse of `read_board`. `stored` counts the stones in both stores together."""
    pits = len(board) // 2 - 1
    for pit in range(pits):
        board[pit] = stones_at(own, pit)
        board[pits + 1 + pit] = stones_at(other, pit)
    board[pits] = (stored + lead) // 2
    board[-1] = (stored - lead) // 2


def count_in_play(own: int, other: int) -> int:
    """The stones on both sides. Unlike `stones_on`, it compiles nothing."""
    return sum(unpack_side(own, MAX_PITS) + unpack_side(other, MAX_PITS))


def pits_in(side: int) -> list[int]:
    """The pits that hold stones, such as the actions in what `legal` gives."""
    return [pit for pit, stones in enumerate(unpack_side(side, 8)) if stones]
