"""The estimator's loss and its gradient, in float32.

The network is so small that torch would spend most of its time between operations, and its first
layer is a sum of a dozen rows, for which torch has no quick backward pass.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mancala_agents.network.estimator import STONES_PER_OUTPUT, row_of
from mancala_agents.network.estimator_network import DENSE_LAYERS
from mancala_agents.network.integer_pass import GATE_LIMIT, HIDDEN_LIMIT
from mancala_env.arrays import Floats
from mancala_env.compiled.jit import inlined, kernel
from mancala_training.learners.estimator.games import Steps

HUBER_STONES = 4.0  # The value's loss is quadratic below about this error, and linear above it.
ERROR_WEIGHT = 0.1  # Of the loss of the second output, which learns the size of the first's error.
_CHUNK_NUMBERS = 1 << 17  # The sums of a chunk of positions, which then stay in the cache.

Weights = Mapping[str, Floats]


def add_gradient(weights: Weights, steps: Steps, gradient: Weights) -> float:
    """Add the gradient of the loss, summed over `steps`. Returns their summed absolute error."""
    steps = steps.take(np.argsort(steps["stage"], kind="stable"))
    most = _CHUNK_NUMBERS // weights["rows"].shape[-1]
    first, errors = 0, 0.0
    for stage, end in enumerate(np.bincount(steps["stage"]).cumsum().tolist()):
        for start in range(first, end, most):
            errors += _add_chunk(weights, stage, steps[start : min(start + most, end)], gradient)
        first = end
    return errors


def _add_chunk(weights: Weights, stage: int, steps: Steps, gradient: Weights) -> float:
    pits = len(weights["rows"]) // 2
    width = weights["rows"].shape[-1] // 2
    sums = np.empty((len(steps), 2 * width), np.float32)
    gates = np.empty((len(steps), width), np.float32)
    rows, rows_gradient = (each["rows"].reshape(-1, 2 * width) for each in (weights, gradient))
    _gates_forward(pits, rows, weights["variants"], steps, sums, gates)

    signals = [gates]  # What goes into each dense layer, and then the outputs.
    for layer in range(DENSE_LAYERS):
        outputs = signals[layer] @ weights[f"weights.{layer}"][stage]
        _activate(outputs, weights[f"biases.{layer}"][stage, 0], layer < DENSE_LAYERS - 1)
        signals.append(outputs)

    # A delta is the gradient of the loss by a layer's signals.
    delta = np.empty_like(signals[-1])
    errors = _loss_backward(steps, signals[-1], delta)
    for layer in reversed(range(DENSE_LAYERS)):
        bias_gradient = gradient[f"biases.{layer}"][stage, 0]
        _activate_backward(signals[layer + 1], layer < DENSE_LAYERS - 1, delta, bias_gradient)
        gradient[f"weights.{layer}"][stage] += signals[layer].T @ delta
        delta = delta @ weights[f"weights.{layer}"][stage].T
    _gates_backward(pits, steps, sums, delta, rows_gradient, gradient["variants"])
    return errors


@inlined
def _clipped(value: Any, limit: int) -> Any:
    return min(max(value, np.float32(0)), np.float32(limit))


@inlined
def _rows_at(rows: Floats, step: Any, pit: int, pits: int) -> tuple[Floats, Floats]:
    """Those of the mover's pit and of the opponent's pit with this number."""
    return rows[row_of(step.own, pit, 0)], rows[row_of(step.other, pit, pits)]


@kernel
def _gates_forward(
    pits: int, rows: Floats, variants: Floats, steps: Steps, sums: Floats, gates: Floats
) -> None:
    width = gates.shape[1]
    for index in range(len(steps)):
        step, total, gate = steps[index], sums[index], gates[index]
        bias = variants[step.variant]
        for unit in range(len(total)):
            total[unit] = bias[unit]
        for pit in range(pits):
            own, other = _rows_at(rows, step, pit, pits)
            for unit in range(len(total)):
                total[unit] += own[unit] + other[unit]
        left, right = total[:width], total[width:]
        for unit in range(width):
            gate[unit] = _clipped(left[unit], GATE_LIMIT) * _clipped(right[unit], GATE_LIMIT)


@kernel
def _activate(products: Floats, bias: Floats, is_hidden: bool) -> None:
    for index in range(len(products)):
        for unit in range(len(bias)):
            total = products[index, unit] + bias[unit]
            products[index, unit] = _clipped(total, HIDDEN_LIMIT) if is_hidden else total


@kernel
def _loss_backward(steps: Steps, outputs: Floats, delta: Floats) -> float:
    """Both losses are pseudo-Huber: `sqrt(error ** 2 + scale ** 2)`."""
    errors = 0.0
    for index in range(len(steps)):
        error = outputs[index, 0] * STONES_PER_OUTPUT - steps[index].target
        misjudged = outputs[index, 1] - abs(error)
        delta[index, 0] = STONES_PER_OUTPUT * error / np.sqrt(error * error + HUBER_STONES**2)
        delta[index, 1] = ERROR_WEIGHT * misjudged / np.sqrt(misjudged * misjudged + 1)
        errors += abs(error)
    return errors


@kernel
def _activate_backward(
    signals: Floats, is_hidden: bool, delta: Floats, bias_gradient: Floats
) -> None:
    for index in range(len(delta)):
        for unit in range(len(bias_gradient)):
            is_clipped = (signals[index, unit] == 0) | (signals[index, unit] == HIDDEN_LIMIT)
            delta[index, unit] *= np.float32(not (is_hidden & is_clipped))
            bias_gradient[unit] += delta[index, unit]


@kernel
def _gates_backward(
    pits: int,
    steps: Steps,
    sums: Floats,
    delta: Floats,
    rows_gradient: Floats,
    variants_gradient: Floats,
) -> None:
    """Each sum is replaced by the gradient of the loss by that sum."""
    width = delta.shape[1]
    for index in range(len(steps)):
        step, total, by_gate = steps[index], sums[index], delta[index]
        left, right = total[:width], total[width:]
        for unit in range(width):
            first, second = _clipped(left[unit], GATE_LIMIT), _clipped(right[unit], GATE_LIMIT)
            left[unit] = by_gate[unit] * second * np.float32(first == left[unit])
            right[unit] = by_gate[unit] * first * np.float32(second == right[unit])
        _add(total, variants_gradient[step.variant])
        for pit in range(pits):
            own, other = _rows_at(rows_gradient, step, pit, pits)
            _add(total, own)
            _add(total, other)


@inlined
def _add(source: Floats, target: Floats) -> None:
    for at in range(len(source)):
        target[at] += source[at]
