"""The arithmetic of the residual network: by BLAS for a batch, and in one kernel for a few rows."""

from typing import NamedTuple

import numpy as np

from mancala_agents.network.small_products import PANEL, in_panels, multiply
from mancala_env.arrays import Floats, Integers
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.sides import count_at
from mancala_env.game.boards import Positions


class Layers(NamedTuple):
    """The weights of every stage. Matrices are `(inputs, outputs)`."""

    rows: Floats  # (stages, inputs, counts, width): what each count adds to the first layer
    input_bias: Floats  # (stages, width)
    matrices: Floats  # (stages, blocks, 2, width, width): the inner layer, then the outer
    biases: Floats  # (stages, blocks, 2, width)
    heads: Floats  # (stages, width, pits + 1): the logits, then the value
    head_biases: Floats  # (stages, pits + 1)


def through_blocks(matrices: Floats, biases: Floats, state: Floats) -> None:
    """Change `state` by one stage's residual blocks."""
    hidden, change = np.empty((2, *state.shape), np.float32)
    for (inner, outer), (inner_bias, outer_bias) in zip(matrices, biases, strict=True):
        _rectify(np.matmul(state, inner, out=hidden), inner_bias)
        _add(np.matmul(hidden, outer, out=change), outer_bias, state)


@kernel
def input_layer(positions: Positions, pits: int, rows: Floats, bias: Floats, out: Floats) -> None:
    """A pit's features depend on its count alone, so this layer is a sum of table rows."""
    for row in range(len(positions)):
        total = out[row][: len(bias)]
        for unit in range(len(total)):
            total[unit] = bias[unit]
        for pit in range(pits):
            mine = rows[pit, count_at(positions[row].own, pit)]
            theirs = rows[pits + pit, count_at(positions[row].other, pit)]
            for unit in range(len(total)):
                total[unit] += mine[unit] + theirs[unit]
        if len(rows) > 2 * pits:
            lead = positions[row].lead
            mine, theirs = rows[2 * pits, max(lead, 0)], rows[2 * pits + 1, max(-lead, 0)]
            for unit in range(len(total)):
                total[unit] += mine[unit] + theirs[unit]
        for unit in range(len(total)):
            total[unit] = max(total[unit], np.float32(0))


@kernel
def _rectify(products: Floats, bias: Floats) -> None:
    for row in range(len(products)):
        for unit in range(len(bias)):
            products[row, unit] = max(products[row, unit] + bias[unit], np.float32(0))


@kernel
def _add(products: Floats, bias: Floats, state: Floats) -> None:
    for row in range(len(state)):
        for unit in range(len(bias)):
            state[row, unit] += products[row, unit] + bias[unit]


def for_few_rows(layers: Layers) -> Layers:
    return layers._replace(matrices=in_panels(layers.matrices), heads=in_panels(layers.heads))


def of_few(layers: Layers, positions: Positions, stages: Integers) -> Floats:
    """The raw outputs, by the layers that `for_few_rows` gives."""
    count, width = len(positions), layers.input_bias.shape[1]
    outputs = np.empty((count, layers.head_biases.shape[1]), np.float32)
    signals = np.empty((3, count, width + PANEL), np.float32)
    _of_few(layers, positions, stages, signals, np.empty(count + width, np.int64), outputs)
    return outputs


@kernel
def _of_few(
    layers: Layers,
    positions: Positions,
    stages: Integers,
    signals: Floats,
    indices: Integers,
    outputs: Floats,
) -> None:
    members, active = indices[: len(positions)], indices[len(positions) :]
    pits = outputs.shape[1] - 1
    for stage in range(len(layers.rows)):
        count = 0
        for row in range(len(positions)):
            if stages[row] == stage:
                one, out = positions[row : row + 1], signals[0][count : count + 1]
                input_layer(one, pits, layers.rows[stage], layers.input_bias[stage], out)
                members[count] = row
                count += 1
        state, hidden, change = signals[0][:count], signals[1][:count], signals[2][:count]
        for block in range(layers.matrices.shape[1]):
            matrices, biases = layers.matrices[stage, block], layers.biases[stage, block]
            multiply(state, matrices[0], active, hidden)
            _rectify(hidden, biases[0])
            multiply(hidden, matrices[1], active, change)
            _add(change, biases[1], state)
        multiply(state, layers.heads[stage], active, change)
        for index in range(count):
            for head in range(pits + 1):
                outputs[members[index], head] = (
                    change[index, head] + layers.head_biases[stage, head]
                )
