"""An estimator as an ONNX graph, with the rules that make the moves which it values.

The graph does the same whole-number arithmetic as `integer_pass`, so it plays the same moves.
"""

from typing import Any

import ndonnx as xp
import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto

from mancala_agents.network.afterstates import ILLEGAL
from mancala_agents.network.estimator import STONES_PER_OUTPUT, UNIT, fixed_point
from mancala_agents.network.estimator_network import (
    DENSE_LAYERS,
    EstimatorNetwork,
    nearest_variant,
)
from mancala_agents.network.integer_pass import GATE_LIMIT, HIDDEN_LIMIT, SIGNAL_BITS, WEIGHT_BITS
from mancala_env.errors import InputError
from mancala_env.functional.array_rules import Array, array_rules, is_loop_free

_SIGNAL_ONE, _WEIGHT_ONE = 1 << SIGNAL_BITS, 1 << WEIGHT_BITS


def graph_of(network: EstimatorNetwork, input_name: str, output_names: list[str]) -> ModelProto:
    rules, pits = network.rules, network.rules.pits
    if not is_loop_free(rules):
        raise InputError(
            f"an estimator's ONNX file must hold the game's moves, and those of {rules.game} "
            "cannot be written as a fixed graph. To export a network for it, train a residual "
            "one, as `mancala train alphazero` does"
        )
    boards = xp.argument(shape=("N", 2 * pits + 2), dtype=xp.float32)
    counts = xp.astype(boards, xp.int32)
    game = array_rules(rules, xp, stores_can_end_it=False)
    after = game.move(counts[:, None, :], xp.arange(pits, dtype=xp.int32)[None, :])

    following = xp.reshape(after.boards, (-1, 2 * pits + 2))
    estimates = xp.reshape(_estimates(network, following), (-1, pits))
    values = xp.astype(after.gain * UNIT + after.sign * estimates, xp.float32) / UNIT
    logits = xp.where(game.legal(counts), values, ILLEGAL)
    best = xp.max(logits, axis=1)
    outputs = logits, xp.where(best > ILLEGAL, best, 0.0)
    model: ModelProto = xp.build(
        {input_name: boards}, dict(zip(output_names, outputs, strict=True))
    )
    return model


def _estimates(network: EstimatorNetwork, boards: Array) -> Array:
    """As `estimator.estimate`, for boards `(N, 2 * pits + 2)`."""
    pits = network.rules.pits
    counts = xp.concat([boards[:, :pits], boards[:, pits + 1 : 2 * pits + 1]], axis=1)
    in_play = xp.sum(xp.maximum(counts, 0), axis=1, dtype=xp.int32)  # A closed pit holds none.
    gates = _gates(network, counts)

    # Every stage is computed for every board, since a graph cannot branch by row.
    output = _stage_output(network, 0, gates)
    for stage, fewest in enumerate(network.architecture.stages, 1):
        output = xp.where(in_play >= fewest, _stage_output(network, stage, gates), output)
    value = output * (STONES_PER_OUTPUT * UNIT) // _SIGNAL_ONE
    return xp.minimum(xp.maximum(value, -in_play * UNIT), in_play * UNIT)


def _gates(network: EstimatorNetwork, counts: Array) -> Array:
    width, weights = network.architecture.width, network.weights
    bias = weights["variants"][nearest_variant(network.variants, network.rules)]
    sums = _constant(bias, SIGNAL_BITS)
    known = network.architecture.counts
    rows = xp.astype(xp.clip(counts, known[0], known[-1]) - known[0], xp.int64)
    for pit, table in enumerate(weights["rows"]):
        sums = sums + xp.take(_constant(table, SIGNAL_BITS), rows[:, pit], axis=0)
    wrapped = xp.astype(xp.astype(sums, xp.int16), xp.int32)  # As 16-bit sums would.
    clipped = xp.clip(wrapped, 0, GATE_LIMIT * _SIGNAL_ONE - 1)
    return clipped[:, :width] * clipped[:, width:] // _SIGNAL_ONE


def _stage_output(network: EstimatorNetwork, stage: int, gates: Array) -> Array:
    signals = gates
    for layer in range(DENSE_LAYERS):
        if layer > 0:
            signals = xp.clip(signals, 0, HIDDEN_LIMIT * _SIGNAL_ONE - 1)
        matrix = _constant(network.weights[f"weights.{layer}"][stage], WEIGHT_BITS)
        bias = _constant(network.weights[f"biases.{layer}"][stage], WEIGHT_BITS)
        signals = (signals @ matrix + bias * _SIGNAL_ONE) // _WEIGHT_ONE
    return signals[:, 0]


def _constant(weights: NDArray[Any], bits: int) -> Array:
    return xp.asarray(fixed_point(weights, bits).astype(np.int32))
