"""Checking the boards that agents are given, and packing them for the kernels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_env.arrays import Integers
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.sides import read_side
from mancala_env.errors import InputError
from mancala_env.game.kernels import Packed, legal, pit_count
from mancala_env.game.rules import Rules, checked_boards, packed

OWN, OTHER, LEAD = range(3)


def pack(boards: NDArray[Any], rules: Rules) -> Integers:
    """Return `(N, 3)`: the mover's side, the opponent's side, and the mover's lead in stores."""
    counts = checked_boards(boards, rules.pits)
    positions = np.empty((len(counts), 3), np.int64)
    if (row := _pack(packed(rules), counts, positions)) >= 0:
        raise InputError(
            f"board {row}, {counts[row].tolist()}, is not a game in progress: it has no legal move"
        )
    return positions


@kernel
def _pack(rules: Packed, boards: Integers, positions: Integers) -> int:
    """Return the first finished row, or -1."""
    pits = pit_count(rules)
    for row in range(len(boards)):
        own, other = read_side(boards[row], 0, pits), read_side(boards[row], pits + 1, pits)
        if legal(rules, own, other) == 0:
            return row
        positions[row, OWN], positions[row, OTHER] = own, other
        positions[row, LEAD] = boards[row, pits] - boards[row, -1]
    return -1
