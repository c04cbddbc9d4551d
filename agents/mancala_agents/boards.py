"""Checking the boards that agents are given, and packing them for the kernels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_env.arrays import Integers
from mancala_env.compiled.jit import kernel
from mancala_env.errors import InputError
from mancala_env.game.rules import MAX_STONES

OWN, OTHER, LEAD = range(3)


def pack(boards: NDArray[Any], pits: int) -> Integers:
    """Return `(N, 3)`: the mover's side, the opponent's side, and the mover's lead in stores."""
    given = np.asarray(boards)
    if given.ndim != 2 or given.shape[1] != 2 * pits + 2:
        raise InputError(f"boards must have the shape (N, {2 * pits + 2}), not {given.shape}")
    whole = given.dtype.kind in "iu" or (given.dtype.kind == "f" and (given % 1 == 0).all())
    if not whole:
        raise InputError("boards must hold whole numbers of stones")
    positions = np.empty((len(given), 3), np.int64)
    row = _pack(np.ascontiguousarray(given, np.int64), positions)
    if row >= 0:
        raise InputError(
            f"board {row}, {given[row].tolist()}, is not a game in progress: each side needs a "
            f"stone, no count may be negative, and {MAX_STONES} is the most in all"
        )
    return positions


@kernel
def _pack(boards: Integers, positions: Integers) -> int:
    """Return the first bad row, or -1."""
    pits = boards.shape[1] // 2 - 1
    for row in range(len(boards)):
        own = other = 0
        own_store, other_store = boards[row, pits], boards[row, 2 * pits + 1]
        total, bits = own_store + other_store, own_store | other_store
        for pit in range(pits):
            mine, theirs = boards[row, pit], boards[row, pits + 1 + pit]
            own |= mine << (8 * pit)
            other |= theirs << (8 * pit)
            total += mine + theirs
            bits |= mine | theirs
        if bits >> 8 or total > MAX_STONES or own == 0 or other == 0:
            return row
        positions[row, OWN], positions[row, OTHER] = own, other
        positions[row, LEAD] = own_store - other_store
    return -1
