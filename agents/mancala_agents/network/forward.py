"""The policy and value network, in NumPy, so that playing needs no torch.

It sees the pits alone. The stores do not change which move wins the most of what is left.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mancala_env.arrays import Floats, Integers
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.sides import stones_at
from mancala_env.game.rules import MAX_STONES

ENCODING = "pit-thresholds"
STONES_PER_UNIT = 4.0  # Of the value output.

_COUNTS = np.arange(MAX_STONES + 1)[:, None]
PIT_FEATURES = np.hstack([(np.arange(16) < _COUNTS) / 2, _COUNTS / 8]).astype(np.float32)
"""`(256, 17)`: for a pit's count, whether it reaches each of 1 to 16, and the count itself."""


@dataclass(frozen=True)
class Architecture:
    """An input layer with ReLU, then blocks that each add `outer(relu(inner(x)))` to `x`."""

    pits: int
    width: int
    blocks: int

    def shapes(self) -> dict[str, tuple[int, ...]]:
        layers = {"input": (self.width, 2 * self.pits * PIT_FEATURES.shape[1])}
        for index in range(self.blocks):
            layers |= dict.fromkeys((f"inner.{index}", f"outer.{index}"), (self.width, self.width))
        layers |= {"policy": (self.pits, self.width), "value": (1, self.width)}
        weights = {f"{name}.weight": shape for name, shape in layers.items()}
        return {**weights, **{f"{name}.bias": shape[:1] for name, shape in layers.items()}}


class Network:
    """Holds a copy of the weights, so that a snapshot never changes."""

    def __init__(self, architecture: Architecture, weights: Mapping[str, NDArray[np.floating]]):
        self.architecture = architecture
        self.weights = {name: np.array(weights[name], np.float32) for name in architecture.shapes()}
        own = self.weights
        # A pit's features depend on its count alone, so the input layer is a sum of table rows.
        by_pit = own["input.weight"].T.reshape(2 * architecture.pits, -1, architecture.width)
        self._rows = PIT_FEATURES @ np.ascontiguousarray(by_pit)
        self._blocks = [
            [
                (
                    np.ascontiguousarray(own[f"{layer}.{index}.weight"].T),
                    own[f"{layer}.{index}.bias"],
                )
                for layer in ("inner", "outer")
            ]
            for index in range(architecture.blocks)
        ]
        self._head = np.vstack([own["policy.weight"], own["value.weight"] * STONES_PER_UNIT]).T
        self._head_bias = np.hstack([own["policy.bias"], own["value.bias"] * STONES_PER_UNIT])

    def __reduce__(self) -> tuple[object, ...]:
        return Network, (self.architecture, self.weights)

    def __call__(self, positions: Integers) -> Floats:
        """`(N, pits + 1)`: a logit for each action, then the margin still to be won, in stones."""
        state, hidden, change = np.empty((3, len(positions), self.architecture.width), np.float32)
        _input_layer(positions, self._rows, self.weights["input.bias"], state)
        for (inner, inner_bias), (outer, outer_bias) in self._blocks:
            _rectify(np.matmul(state, inner, out=hidden), inner_bias)
            _add(np.matmul(hidden, outer, out=change), outer_bias, state)
        return state @ self._head + self._head_bias


@kernel
def _input_layer(positions: Integers, rows: Floats, bias: Floats, out: Floats) -> None:
    pits = len(rows) // 2
    for row in range(len(positions)):
        total = out[row]
        for unit in range(len(total)):
            total[unit] = bias[unit]
        for pit in range(pits):
            mine = rows[pit, stones_at(positions[row, 0], pit)]
            theirs = rows[pits + pit, stones_at(positions[row, 1], pit)]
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
