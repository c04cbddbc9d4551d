"""Whether arrays of counts are boards, and which moves they allow."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mancala_env.arrays import CLOSED, Flags, Integers
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.masks import has_action
from mancala_env.compiled.sides import MAX_STONES
from mancala_env.errors import InputError
from mancala_env.game.kernels import Packed, is_decided, legal, pit_count, read_board


def legal_masks(rules: Packed, boards: Integers) -> Flags:
    masks = np.empty((len(boards), boards.shape[1] // 2 - 1), np.bool_)
    _write_masks(rules, boards, masks)
    return masks


def checked_boards(boards: ArrayLike, pits: int, *, closed_pits: bool = False) -> Integers:
    """Boards as kernels may read them. With `closed_pits`, a pit may hold `CLOSED`."""
    given = np.asarray(boards)
    if given.ndim != 2 or given.shape[1] != 2 * pits + 2:
        raise InputError(f"boards must have the shape (N, {2 * pits + 2}), not {given.shape}")
    if given.dtype.kind not in "iu" and not (given.dtype.kind == "f" and _are_whole(given)):
        raise InputError("boards must hold whole numbers of stones")
    counts = np.ascontiguousarray(given, np.int64)
    row = _first_impossible(_without_closed_pits(counts) if closed_pits else counts)
    if row >= 0:
        exception = f" but {CLOSED} for a closed pit" if closed_pits else ""
        raise InputError(
            f"board {row}, {given[row].tolist()}, is impossible: no count may be negative"
            f"{exception}, and {MAX_STONES} stones are the most in all"
        )
    return counts


def _without_closed_pits(boards: NDArray[Any]) -> NDArray[Any]:
    """A copy with 0 for each closed pit. Any other negative number stays."""
    is_closed = boards == CLOSED
    is_closed[..., boards.shape[-1] // 2 - 1] = is_closed[..., -1] = False  # A store never closes.
    return np.where(is_closed, 0, boards)


def _are_whole(numbers: NDArray[np.floating[Any]]) -> bool:
    """`numbers % 1` would take ten times as long."""
    return bool(((np.rint(numbers) == numbers) & np.isfinite(numbers)).all())


@kernel
def _first_impossible(boards: Integers) -> int:
    """A row, or -1. A count that is negative or above 255 has a bit set above the lowest eight."""
    for row in range(len(boards)):
        total = bits = 0
        for count in boards[row]:
            total += count & 255
            bits |= count
        if bits >> 8 or total > MAX_STONES:
            return row
    return -1


@kernel
def _write_masks(rules: Packed, boards: Integers, masks: Flags) -> None:
    pits = pit_count(rules)
    for row in range(len(boards)):
        own, other, lead = read_board(rules, boards[row])
        decided = is_decided(rules, own, other, lead)
        playable = 0 if decided else legal(rules, own, other)
        for pit in range(pits):
            masks[row, pit] = has_action(playable, pit)
