"""The compiled half of `State`: a position as `bytes`, and one kernel call for each move.

Most of a call's time goes to converting Python objects, so a position is just one object.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from mancala_env.arrays import CLOSED
from mancala_env.compiled.dispatchers import direct
from mancala_env.compiled.intrinsics import BYTES, contents, new_bytes
from mancala_env.compiled.jit import as_variable, brief, inlined
from mancala_env.compiled.masks import actions_in
from mancala_env.compiled.sides import (
    MAX_PITS,
    Side,
    closed,
    count_at,
    emptied,
    read_side,
)
from mancala_env.game.kernels import (
    Packed,
    closes_pits,
    empty_side,
    is_decided,
    legal,
    move,
    pit_count,
)

Position: TypeAlias = bytes
"""The counts of `State.board`, the player to move, and two bytes for the mask of legal actions.

The legal actions take no account of repetition.
"""
PLAYER = -3
LEGAL_LOW = -2
LEGAL_HIGH = -1
CLOSED_BYTE = CLOSED & 255
"""In a game that closes pits, this stands for one. So such a game holds one stone fewer."""


def _action_lists() -> list[list[list[int]]]:
    low_lists = [actions_in(low) for low in range(256)]
    high_lists = [actions_in(high << 8) for high in range(1 << (MAX_PITS - 8))]
    return [[low + high for low in low_lists] for high in high_lists]


ACTIONS = _action_lists()
"""The legal actions are `ACTIONS[position[LEGAL_HIGH]][position[LEGAL_LOW]]`."""


class PositionKernels(NamedTuple):
    """Machine code for one game. It checks neither types nor legality."""

    legal_bits: Callable[[Packed, bytes], int]
    advance: Callable[[Packed, Position, int], Position]


@lru_cache(maxsize=256, typed=True)  # Only their types tell the rules of two games apart.
def position_kernels(rules: Packed) -> PositionKernels:
    return PositionKernels(direct(_legal_bits, rules, BYTES), direct(_advance, rules, BYTES, 0))


def as_bytes(counts: Sequence[int]) -> bytes:
    if CLOSED in counts:
        return bytes(CLOSED_BYTE if count == CLOSED else count for count in counts)
    return bytes(counts)


def from_bytes(counts: Iterable[int]) -> tuple[int, ...]:
    """The inverse of `as_bytes`, for a game that closes pits."""
    return tuple(CLOSED if count == CLOSED_BYTE else count for count in counts)


def position_of(rules: Packed, board: Iterable[int], player: int) -> Position:
    known = as_bytes([*board, player])
    return known + position_kernels(rules).legal_bits(rules, known).to_bytes(2, "little")


@inlined
def _first_pits(pits: int, player: int) -> tuple[int, int]:
    """Where the mover's half of the board begins, and where the opponent's does."""
    return player * (pits + 1), (1 - player) * (pits + 1)


@inlined
def _legal_mask(rules: Packed, own: Side, other: Side, lead: int) -> int:
    return 0 if is_decided(rules, own, other, lead) else legal(rules, own, other)


@inlined
def _read_side(rules: Packed, board: Any, first: int) -> Side:
    side = read_side(empty_side(rules), board, first, pit_count(rules))
    if closes_pits(rules):
        for pit in range(pit_count(rules)):
            if board[first + pit] == CLOSED_BYTE:
                side = closed(emptied(side, pit), pit)
    return side


@brief
def _legal_bits(rules: Packed, board_and_player: bytes) -> int:
    pits = pit_count(rules)
    board = contents(board_and_player)
    mine, theirs = _first_pits(pits, _count(board, 2 * pits + 2))
    own, other = _read_side(rules, board, mine), _read_side(rules, board, theirs)
    lead = _count(board, mine + pits) - _count(board, theirs + pits)
    return _legal_mask(rules, own, other, lead)


@brief
def _advance(rules: Packed, position: Position, action: int) -> Position:
    pits = pit_count(rules)
    before = contents(position)
    player = _count(before, 2 * pits + 2)
    mine, theirs = _first_pits(pits, player)
    own, other = _read_side(rules, before, mine), _read_side(rules, before, theirs)
    own, other, gained, given, again = move(rules, own, other, action)

    result: Position = new_bytes(2 * pits + 5)
    after = contents(result)
    after[mine + pits] = before[mine + pits] + gained
    after[theirs + pits] = before[theirs + pits] + given
    player = player if again else 1 - player
    mine, theirs = _first_pits(pits, player)
    for pit in range(pits):
        after[mine + pit] = count_at(own, pit)  # `CLOSED` becomes `CLOSED_BYTE`.
        after[theirs + pit] = count_at(other, pit)
    lead = _count(after, mine + pits) - _count(after, theirs + pits)
    after[2 * pits + 2] = player
    mask = _legal_mask(rules, own, other, lead)
    after[2 * pits + 3] = mask & 255
    after[2 * pits + 4] = mask >> 8
    return result


@inlined
def _count(data: Any, index: int) -> int:
    """As a signed number. Numba subtracts two bytes as unsigned ones."""
    return as_variable(data[index])
