"""The compiled half of `State`: a position as `bytes`, and one kernel call for each move.

Most of a call's time goes to converting Python objects, so a position is just one object.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from mancala_env.compiled.dispatchers import direct
from mancala_env.compiled.intrinsics import BYTES, contents, new_bytes
from mancala_env.compiled.jit import as_variable, brief, inlined
from mancala_env.compiled.masks import actions_in
from mancala_env.compiled.sides import MAX_PITS, Side, read_side, stones_at
from mancala_env.game.kernels import Packed, empty_side, is_decided, legal, move, pit_count

Position: TypeAlias = bytes
"""The counts of `State.board`, the player to move, and a bit for each legal action.

The legal actions take no account of repetition.
"""
PLAYER = -2
LEGAL = -1
ACTIONS = [actions_in(mask) for mask in range(1 << MAX_PITS)]
"""The actions that each value of `position[LEGAL]` stands for."""


class PositionKernels(NamedTuple):
    """Machine code for one game. It checks neither types nor legality."""

    legal_bits: Callable[[Packed, bytes], int]
    advance: Callable[[Packed, Position, int], Position]


@lru_cache(maxsize=256, typed=True)  # Only their types tell the rules of two games apart.
def position_kernels(rules: Packed) -> PositionKernels:
    return PositionKernels(direct(_legal_bits, rules, BYTES), direct(_advance, rules, BYTES, 0))


def position_of(rules: Packed, board: Iterable[int], player: int) -> Position:
    known = bytes([*board, player])
    return known + bytes([position_kernels(rules).legal_bits(rules, known)])


@inlined
def _first_pits(pits: int, player: int) -> tuple[int, int]:
    """Where the mover's half of the board begins, and where the opponent's does."""
    return player * (pits + 1), (1 - player) * (pits + 1)


@inlined
def _legal_mask(rules: Packed, own: Side, other: Side, lead: int) -> int:
    return 0 if is_decided(rules, own, other, lead) else legal(rules, own, other)


@inlined
def _read_sides(rules: Packed, board: Any, mine: int, theirs: int) -> tuple[Side, Side]:
    empty = empty_side(rules)
    pits = pit_count(rules)
    return read_side(empty, board, mine, pits), read_side(empty, board, theirs, pits)


@brief
def _legal_bits(rules: Packed, board_and_player: bytes) -> int:
    pits = pit_count(rules)
    board = contents(board_and_player)
    mine, theirs = _first_pits(pits, _count(board, 2 * pits + 2))
    own, other = _read_sides(rules, board, mine, theirs)
    lead = _count(board, mine + pits) - _count(board, theirs + pits)
    return _legal_mask(rules, own, other, lead)


@brief
def _advance(rules: Packed, position: Position, action: int) -> Position:
    pits = pit_count(rules)
    before = contents(position)
    player = _count(before, 2 * pits + 2)
    mine, theirs = _first_pits(pits, player)
    own, other = _read_sides(rules, before, mine, theirs)
    own, other, gained, given, again = move(rules, own, other, action)

    result: Position = new_bytes(2 * pits + 4)
    after = contents(result)
    after[mine + pits] = before[mine + pits] + gained
    after[theirs + pits] = before[theirs + pits] + given
    player = player if again else 1 - player
    mine, theirs = _first_pits(pits, player)
    for pit in range(pits):
        after[mine + pit] = stones_at(own, pit)
        after[theirs + pit] = stones_at(other, pit)
    lead = _count(after, mine + pits) - _count(after, theirs + pits)
    after[2 * pits + 2] = player
    after[2 * pits + 3] = _legal_mask(rules, own, other, lead)
    return result


@inlined
def _count(data: Any, index: int) -> int:
    """As a signed number. Numba subtracts two bytes as unsigned ones."""
    return as_variable(data[index])
