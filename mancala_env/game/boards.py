"""Checking the boards that agents are given, and packing them for the kernels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_env.arrays import Integers
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.sides import read_board, write_board
from mancala_env.errors import InputError
from mancala_env.game.board_checks import checked_boards
from mancala_env.game.kernels import Packed, legal, pit_count
from mancala_env.game.rules import Rules, packed

OWN, OTHER, LEAD, STORED = range(4)


def pack(boards: NDArray[Any], rules: Rules) -> Integers:
    """Return `(N, 3)`: the mover's side, the opponent's side, and the mover's lead in stores."""
    counts = checked_boards(boards, rules.pits)
    positions = np.empty((len(counts), 3), np.int64)
    row = _pack(packed(rules), counts, positions)
    if row >= 0:
        raise InputError(
            f"board {row}, {counts[row].tolist()}, is not a game in progress: it has no legal move"
        )
    return positions


def positions_of(boards: NDArray[Any], pits: int) -> Integers:
    """`(N, 4)`: the columns of `pack`, then the stones in both stores. A game may be over."""
    counts = checked_boards(boards, pits)
    positions = np.empty((len(counts), 4), np.int64)
    _write_positions(counts, positions)
    return positions


def boards_of(positions: Integers, pits: int) -> NDArray[np.uint8]:
    """The inverse of `positions_of`."""
    boards = np.empty((len(positions), 2 * pits + 2), np.uint8)
    _write_boards(positions, boards)
    return boards


@kernel
def _write_positions(boards: Integers, positions: Integers) -> None:
    pits = boards.shape[1] // 2 - 1
    for row in range(len(boards)):
        board, position = boards[row], positions[row]
        position[OWN], position[OTHER], position[LEAD] = read_board(board, pits)
        position[STORED] = board[pits] + board[-1]


@kernel
def _write_boards(positions: Integers, boards: NDArray[np.uint8]) -> None:
    for row in range(len(boards)):
        position = positions[row]
        write_board(boards[row], position[OWN], position[OTHER], position[LEAD], position[STORED])


@kernel
def _pack(rules: Packed, boards: Integers, positions: Integers) -> int:
    """Return the first finished row, or -1."""
    pits = pit_count(rules)
    for row in range(len(boards)):
        own, other, lead = read_board(boards[row], pits)
        if legal(rules, own, other) == 0:
            return row
        positions[row, OWN], positions[row, OTHER] = own, other
        positions[row, LEAD] = lead
    return -1
