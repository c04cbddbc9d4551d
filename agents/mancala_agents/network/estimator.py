"""The *estimator*: a network so small that compiled search asks it millions of times a second.

It estimates the margin that the mover still wins from the stones in play, and how far off that is
likely to be. One file of weights serves several variants of a game.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_agents.network import checkpoint, tensor_files
from mancala_agents.network.integer_pass import LAYERS, SIGNAL_BITS, WEIGHT_BITS, forward
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.sides import stones_on
from mancala_env.game.kernels import Packed, pit_count
from mancala_env.game.rules import MAX_STONES, Rules, as_rules, rule_values, source_digest
from mancala_env.pairs import parse_pairs

UNIT = 32
"""Estimates are whole numbers, of which so many make a stone."""
STONES_PER_OUTPUT = 4
_PLAIN_DOUBT = 3 * UNIT
_FOLDER = Path(__file__).parent.parent / "weights"
_LINE = 32  # The 16-bit numbers in a cache line.


class Estimator(NamedTuple):
    rows: NDArray[np.int16]  # (2 * pits, COUNTS, 2 * GATES)
    bias: NDArray[np.int16]  # (2 * GATES,): the variant's own
    heads: NDArray[np.int16]  # (stages, size): each stage's dense layers, end to end
    stages: NDArray[np.int16]  # (MAX_STONES + 1,): by the stones in play


PLAIN = Estimator(*(np.zeros((0,) * axes, np.int16) for axes in (3, 1, 2, 1)))
"""For rules that no weights fit. It expects the stones in play to be shared evenly."""


@kernel
def estimate(rules: Packed, estimator: Estimator, own: int, other: int) -> tuple[int, int]:
    """The margin still to be won and its likely error, at most 255, both in `UNIT`s."""
    if len(estimator.rows) == 0:
        return 0, _PLAIN_DOUBT
    stones = stones_on(own) + stones_on(other)
    head = estimator.heads[estimator.stages[stones]]
    value, doubt = forward(estimator.rows, estimator.bias, head, own, other, pit_count(rules))
    value, doubt = (value * STONES_PER_OUTPUT * UNIT) >> SIGNAL_BITS, (doubt * UNIT) >> SIGNAL_BITS
    return min(max(value, -stones * UNIT), stones * UNIT), min(max(doubt, 0), 255)


def from_weights(weights: Mapping[str, NDArray[Any]], variant: int) -> Estimator:
    """Round the weights of the learner's torch module, and lay them out as `forward` reads them."""
    parts = []
    for index, (inputs, outputs) in enumerate(LAYERS):
        matrix, bias = (
            np.pad(each, ((0, 0), (0, 0), (0, outputs - each.shape[2])))
            for each in (weights[f"weights.{index}"], weights[f"biases.{index}"])
        )
        in_pairs = matrix.reshape(-1, inputs // 2, 2, outputs).swapaxes(2, 3)
        parts += [bias[:, 0], in_pairs.reshape(len(matrix), -1)]
    heads = np.hstack(parts)
    return Estimator(
        _fixed_point(weights["rows"], SIGNAL_BITS),
        _fixed_point(weights["variants"][variant], SIGNAL_BITS),
        _fixed_point(np.pad(heads, ((0, 0), (0, -heads.shape[1] % _LINE))), WEIGHT_BITS),
        np.searchsorted(weights["stages"], np.arange(MAX_STONES + 1), "right").astype(np.int16),
    )


def _fixed_point(numbers: NDArray[Any], bits: int) -> NDArray[np.int16]:
    """It starts on a cache line, so that no load straddles two."""
    spare = np.empty(numbers.size + _LINE, np.int16)
    rounded = spare[-spare.ctypes.data // 2 % _LINE :][: numbers.size].reshape(numbers.shape)
    rounded[:] = np.rint(numbers.astype(np.float32) * (1 << bits)).clip(-32767, 32767)
    return rounded


def variants_of(rules: Rules, changes: list[str]) -> list[Rules]:
    """The rules, then each change to them, such as `empty_capture=false`."""
    return [rules, *(as_rules(rule_values(rules) | parse_pairs(each)) for each in changes)]


@cache
def for_rules(rules: Rules) -> Estimator:
    """The shipped estimator for these rules with any number of stones, or else `PLAIN`."""
    # `ends` changes only the last moves, which the search sees for itself.
    wanted = as_rules({key: value for key, value in rule_values(rules).items() if key != "ends"})
    for path in sorted(_FOLDER.glob("estimator-*.safetensors")):
        about = checkpoint.header(path)
        for index, each in enumerate(
            variants_of(about.rules, about.config["estimator"]["variants"])
        ):
            if source_digest(each) == source_digest(wanted):
                return from_weights(tensor_files.read(path, checkpoint.FORMAT)[0], index)
    return PLAIN
