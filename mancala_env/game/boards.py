"""Checking the boards that agents are given, and packing them for the kernels."""

from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mancala_env.arrays import Integers
from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.sides import (
    NARROW,
    NARROW_PITS,
    WIDE,
    Side,
    SideType,
    count_at,
    read_side,
    record_type,
)
from mancala_env.errors import InputError
from mancala_env.game.board_checks import checked_boards
from mancala_env.game.kernels import Packed, legal
from mancala_env.game.rules import Rules, packed, side_type, valid_boards

Positions: TypeAlias = NDArray[Any]
"""A record for each position: `own` and `other` are the mover's side and the opponent's, `lead` is
the mover's lead in the stores, and `stored` counts the stones in both stores."""


@cache
def position_type(side: SideType) -> np.dtype[Any]:
    return record_type(side, ("lead", "stored"))


def new_positions(count: int, side: SideType) -> Positions:
    return np.empty(count, position_type(side))


def pack(boards: NDArray[Any], rules: Rules) -> Positions:
    """The positions of games in progress. A finished board is refused."""
    counts = valid_boards(boards, rules)
    positions = new_positions(len(counts), side_type(rules))
    row = _pack(packed(rules), counts, positions)
    if row >= 0:
        raise InputError(
            f"board {row}, {counts[row].tolist()}, is not a game in progress: it has no legal move"
        )
    return positions


def positions_of(boards: NDArray[Any], rules: Rules) -> Positions:
    """As `pack`, but a game may be over."""
    return _positions(valid_boards(boards, rules), side_type(rules))


def positions_of_any_game(boards: NDArray[Any], pits: int) -> Positions:
    """For a network that knows no rules. A game's own kernels must not be given these."""
    any_closed = bool(np.min(boards, initial=0) < 0)
    counts = checked_boards(boards, pits, closed_pits=any_closed)
    return _positions(counts, WIDE if any_closed or pits > NARROW_PITS else NARROW)


def _positions(counts: Integers, side: SideType) -> Positions:
    positions = new_positions(len(counts), side)
    _write_positions(counts, positions)
    return positions


def boards_of(positions: Positions, pits: int) -> NDArray[np.int16]:
    """The inverse of `positions_of`."""
    boards = np.empty((len(positions), 2 * pits + 2), np.int16)
    _write_boards(positions, boards)
    return boards


@inlined
def write_board(board: NDArray[Any], own: Side, other: Side, lead: int, stored: int) -> None:
    """Write a position as agents see it."""
    pits = len(board) // 2 - 1
    for pit in range(pits):
        board[pit] = count_at(own, pit)
        board[pits + 1 + pit] = count_at(other, pit)
    board[pits] = (stored + lead) // 2
    board[-1] = (stored - lead) // 2


@inlined
def _write_position(board: Integers, position: Any) -> None:
    pits = len(board) // 2 - 1
    position.own = read_side(position.own, board, 0, pits)
    position.other = read_side(position.other, board, pits + 1, pits)
    position.lead = board[pits] - board[-1]
    position.stored = board[pits] + board[-1]


@kernel
def _write_positions(boards: Integers, positions: Positions) -> None:
    for row in range(len(boards)):
        _write_position(boards[row], positions[row])


@kernel
def _write_boards(positions: Positions, boards: NDArray[np.int16]) -> None:
    for row in range(len(boards)):
        position = positions[row]
        write_board(boards[row], position.own, position.other, position.lead, position.stored)


@kernel
def _pack(rules: Packed, boards: Integers, positions: Positions) -> int:
    """Return the first finished row, or -1."""
    for row in range(len(boards)):
        position = positions[row]
        _write_position(boards[row], position)
        if not legal(rules, position.own, position.other):
            return row
    return -1
