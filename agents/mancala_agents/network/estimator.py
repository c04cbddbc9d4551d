"""The *estimator*: a network so small that compiled code asks it millions of times a second.

For a position, it estimates the margin that the mover still wins from the stones in play, and the
likely error of that estimate. Its layers are:

1. A table with a row of weights for each count of stones in each pit. One row a pit is added up.
2. *Gates*: the two halves of that sum are clipped, and multiplied with each other.
3. Two dense layers, and the two outputs. There is a set of these for each *stage* of the game.

It learns in float32, and plays in 16-bit integers. This file holds the form that plays.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_agents.network.integer_pass import (
    GATE_BLOCK,
    HIDDEN_BLOCK,
    OUTPUT_BLOCK,
    SIGNAL_BITS,
    WEIGHT_BITS,
    gate_block,
    hidden_block,
    new_picks,
    new_signals,
    two_outputs,
)
from mancala_env.arrays import CLOSED
from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.sides import MAX_STONES, Side, count_at, is_wide, stones_in_play
from mancala_env.game.kernels import Packed, pit_count

UNIT = 32
"""Estimates are whole numbers, of which so many make a stone."""
NARROW_COUNTS, WIDE_COUNTS = 32, 64
"""A pit has a row of weights for each of so many counts, and larger counts share the last.

Pits grow larger on a wide board. There the counts begin with `CLOSED`, and elsewhere with 0."""
STONES_PER_OUTPUT = 4
MOST_ERROR = 255
_ERROR_WITHOUT_WEIGHTS = 3 * UNIT
_CACHE_LINE = 32  # In 16-bit numbers.

Shorts = NDArray[np.int16]


class Estimator(NamedTuple):
    """The weights of one variant of a game, rounded and cut into the blocks of `integer_pass`."""

    rows: Shorts  # (gate blocks, 2 * pits * counts + 1, 2 * GATE_BLOCK); the last row is the bias
    first: Shorts  # (stages, hidden blocks, size of a block)
    second: Shorts  # likewise
    outputs: Shorts  # (stages, 1, size of a block)
    stage_of: Shorts  # (MAX_STONES + 1,): by the stones in play


NO_WEIGHTS = Estimator(*(np.zeros((0,) * axes, np.int16) for axes in (3, 3, 3, 3, 1)))
"""For rules that no weights fit. It expects the stones in play to be shared evenly."""


@inlined
def row_of(side: Side, pit: int, pits_before: int) -> int:
    """The row of the table for a pit of a side. The mover's pits come before the opponent's."""
    counts = WIDE_COUNTS if is_wide(side) else NARROW_COUNTS
    lowest = CLOSED if is_wide(side) else 0
    return (pits_before + pit) * counts + min(count_at(side, pit) - lowest, counts - 1)


@kernel
def estimate(rules: Packed, estimator: Estimator, own: Side, other: Side) -> tuple[int, int]:
    """The margin still to be won and its likely error, both in `UNIT`s."""
    if len(estimator.rows) == 0:
        return 0, _ERROR_WITHOUT_WEIGHTS
    pits, picks = pit_count(rules), new_picks()
    for pit in range(pits):
        picks[2 * pit] = row_of(own, pit, 0)
        picks[2 * pit + 1] = row_of(other, pit, pits)
    picks[2 * pits] = estimator.rows.shape[1] - 1

    gates, first, second = new_signals(), new_signals(), new_signals()
    in_play = stones_in_play(own, other)
    stage = estimator.stage_of[in_play]
    gate_blocks, hidden_blocks = len(estimator.rows), estimator.first.shape[1]
    width, hidden = gate_blocks * GATE_BLOCK, hidden_blocks * HIDDEN_BLOCK
    for block in range(gate_blocks):
        gate_block(estimator.rows[block], picks, 2 * pits + 1, gates, block * GATE_BLOCK)
    for block in range(hidden_blocks):
        hidden_block(estimator.first[stage, block], gates, width, first, block * HIDDEN_BLOCK)
    for block in range(hidden_blocks):
        hidden_block(estimator.second[stage, block], first, hidden, second, block * HIDDEN_BLOCK)
    value, error = two_outputs(estimator.outputs[stage, 0], second, hidden)

    value = (value * STONES_PER_OUTPUT * UNIT) >> SIGNAL_BITS
    error = (error * UNIT) >> SIGNAL_BITS
    return min(max(value, -in_play * UNIT), in_play * UNIT), min(max(error, 0), MOST_ERROR)


def rounded(weights: Mapping[str, NDArray[Any]], variant: int = 0) -> Estimator:
    """From weights with the names and shapes that `EstimatorArchitecture` gives."""
    table = weights["rows"].reshape(-1, weights["rows"].shape[-1])
    halves = np.vstack([table, weights["variants"][variant]]).reshape(len(table) + 1, 2, -1)
    in_blocks = _padded(halves, 2, GATE_BLOCK).reshape(len(halves), 2, -1, GATE_BLOCK)
    rows = in_blocks.transpose(2, 0, 1, 3).reshape(-1, len(halves), 2 * GATE_BLOCK)
    stage_of = np.searchsorted(weights["stages"], np.arange(MAX_STONES + 1), "right")
    return Estimator(
        fixed_point(rows, SIGNAL_BITS),
        _dense_blocks(weights, 0, GATE_BLOCK, HIDDEN_BLOCK),
        _dense_blocks(weights, 1, HIDDEN_BLOCK, HIDDEN_BLOCK),
        _dense_blocks(weights, 2, HIDDEN_BLOCK, OUTPUT_BLOCK),
        stage_of.astype(np.int16),
    )


def _dense_blocks(
    weights: Mapping[str, NDArray[Any]], layer: int, input_block: int, block: int
) -> Shorts:
    """`(stages, blocks, size)`: a block's biases, then its weights as `(inputs / 2, block, 2)`."""
    matrix = _padded(_padded(weights[f"weights.{layer}"], 1, input_block), 2, block)
    stages, inputs, outputs = matrix.shape
    biases = _padded(weights[f"biases.{layer}"], 2, block).reshape(stages, -1, block)
    in_pairs = matrix.reshape(stages, inputs // 2, 2, outputs // block, block)
    by_block = in_pairs.transpose(0, 3, 1, 4, 2).reshape(stages, outputs // block, -1)
    joined = np.concatenate([biases, by_block], axis=2)
    return fixed_point(_padded(joined, 2, _CACHE_LINE), WEIGHT_BITS)


def _padded(array: NDArray[Any], axis: int, multiple: int) -> NDArray[Any]:
    """Units whose weights are all zero change nothing."""
    shape = list(array.shape)
    shape[axis] = -shape[axis] % multiple
    return np.concatenate([array, np.zeros(shape, array.dtype)], axis)


def fixed_point(numbers: NDArray[Any], bits: int) -> Shorts:
    """The result starts on a cache line, so that no load straddles two."""
    spare = np.empty(numbers.size + _CACHE_LINE, np.int16)
    first = -spare.ctypes.data // 2 % _CACHE_LINE
    aligned = spare[first : first + numbers.size].reshape(numbers.shape)
    aligned[:] = np.rint(numbers.astype(np.float32) * (1 << bits)).clip(-32767, 32767)
    return aligned
