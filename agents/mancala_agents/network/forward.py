"""The policy and value network, in NumPy, so that playing needs no torch.

A network for the margin sees the pits alone, because the stores do not change which move wins the
most of what is left. A network for the win also sees by how much one store leads the other.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from mancala_env.arrays import Floats, Integers
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.sides import stones_at, stones_on
from mancala_env.errors import InputError, whole_number
from mancala_env.game.boards import LEAD, OTHER, OWN, positions_of
from mancala_env.game.rules import MAX_STONES

Reward = Literal["margin", "win"]
ENCODING = "pit-thresholds"
_MOST_STAGES = 16
STONES_PER_UNIT = 4.0  # Of the value output.

_COUNTS = np.arange(MAX_STONES + 1)[:, None]
PIT_FEATURES = np.hstack([(np.arange(16) < _COUNTS) / 2, _COUNTS / 8]).astype(np.float32)
"""`(256, 17)`: for a pit's count, whether it reaches each of 1 to 16, and the count itself."""


class Predictor(Protocol):
    """What every kind of network offers."""

    @property
    def reward(self) -> Reward:
        """What the value means: the margin still to be won, in stones, or a result from -1 to 1."""
        ...

    def predict(self, boards: NDArray[Any]) -> tuple[Floats, Floats]:
        """For boards `(N, 2 * pits + 2)`: unmasked logits `(N, pits)`, and the mover's value."""
        ...


@dataclass(frozen=True)
class Architecture:
    """An input layer with ReLU, then blocks that each add `outer(relu(inner(x)))` to `x`.

    From each of `stages` stones in play upwards, another set of all the weights takes over.
    """

    pits: int
    width: int
    blocks: int
    reward: Reward = "margin"
    stages: tuple[int, ...] = ()

    @property
    def prefixes(self) -> list[str]:
        """What the names of each stage's weights begin with, from the fewest stones up."""
        return ["", *(f"stages.{index}." for index in range(len(self.stages)))]

    @property
    def one_stage(self) -> "Architecture":
        return replace(self, stages=())

    @property
    def counts(self) -> int:
        """The inputs: both sides' pits, then for the win the mover's lead and the opponent's."""
        return 2 * self.pits + (2 if self.reward == "win" else 0)

    def shapes(self) -> dict[str, tuple[int, ...]]:
        layers: dict[str, tuple[int, ...]]
        layers = {"input": (self.width, self.counts * PIT_FEATURES.shape[1])}
        for index in range(self.blocks):
            layers |= dict.fromkeys((f"inner.{index}", f"outer.{index}"), (self.width, self.width))
        layers |= {"policy": (self.pits, self.width), "value": (1, self.width)}
        weights = {f"{name}.weight": shape for name, shape in layers.items()}
        weights |= {f"{name}.bias": shape[:1] for name, shape in layers.items()}
        return {prefix + name: shape for prefix in self.prefixes for name, shape in weights.items()}


def checked_stages(stages: Iterable[int]) -> tuple[int, ...]:
    limits = [whole_number("a stage", stones, 2, MAX_STONES) for stones in stages]
    if limits != sorted(set(limits)) or len(limits) > _MOST_STAGES:
        raise InputError(f"stages must be at most {_MOST_STAGES} rising numbers, not {limits}")
    return tuple(limits)


class Stage:
    """One set of weights, under the names that a network of one stage gives them."""

    def __init__(self, architecture: Architecture, own: Mapping[str, Floats]) -> None:
        self.architecture, self.weights = architecture, own
        # A pit's features depend on its count alone, so the input layer is a sum of table rows.
        by_pit = own["input.weight"].T.reshape(architecture.counts, -1, architecture.width)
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
        unit = STONES_PER_UNIT if architecture.reward == "margin" else 1.0
        self._head = np.vstack([own["policy.weight"], own["value.weight"] * unit]).T
        self._head_bias = np.hstack([own["policy.bias"], own["value.bias"] * unit])

    def __call__(self, positions: Integers) -> Floats:
        state = np.empty((len(positions), self.architecture.width), np.float32)
        _input_layer(
            positions, self.architecture.pits, self._rows, self.weights["input.bias"], state
        )
        state = self._through_blocks(state)
        outputs: Floats = state @ self._head + self._head_bias
        if self.architecture.reward == "win":
            outputs[:, -1] = np.tanh(outputs[:, -1])
        return outputs

    def _through_blocks(self, state: Floats) -> Floats:
        hidden, change = np.empty((2, *state.shape), np.float32)
        for (inner, inner_bias), (outer, outer_bias) in self._blocks:
            _rectify(np.matmul(state, inner, out=hidden), inner_bias)
            _add(np.matmul(hidden, outer, out=change), outer_bias, state)
        return state


class Network:
    """Holds a copy of the weights, so that a snapshot never changes."""

    _stage_type: type[Stage] = Stage

    def __init__(self, architecture: Architecture, weights: Mapping[str, NDArray[np.floating]]):
        self.architecture = architecture
        self.reward: Reward = architecture.reward
        self.weights = {name: np.array(weights[name], np.float32) for name in architecture.shapes()}
        one = architecture.one_stage
        self.stages = [
            self._stage_type(one, {name: self.weights[prefix + name] for name in one.shapes()})
            for prefix in architecture.prefixes
        ]
        self._limits = np.array(architecture.stages, np.int64)

    def __reduce__(self) -> tuple[object, ...]:
        return Network, (self.architecture, self.weights)

    def predict(self, boards: NDArray[Any]) -> tuple[Floats, Floats]:
        """For boards `(N, 2 * pits + 2)`: unmasked logits `(N, pits)`, and the mover's value."""
        outputs = self(positions_of(boards, self.architecture.pits))
        return outputs[:, :-1], outputs[:, -1]

    def __call__(self, positions: Integers) -> Floats:
        """For positions as `pack` gives them, `(N, pits + 1)`: the logits, then the value."""
        if len(self.stages) == 1:
            return self.stages[0](positions)
        outputs = np.empty((len(positions), self.architecture.pits + 1), np.float32)
        stage_of = np.zeros(len(positions), np.int64)
        _count_limits_reached(positions, self._limits, stage_of)
        for index in np.flatnonzero(np.bincount(stage_of)):
            rows = stage_of == index
            outputs[rows] = self.stages[index](positions[rows])
        return outputs


@kernel
def _count_limits_reached(positions: Integers, limits: Integers, out: Integers) -> None:
    for row in range(len(positions)):
        in_play = stones_on(positions[row, OWN]) + stones_on(positions[row, OTHER])
        for limit in limits:
            out[row] += in_play >= limit


@kernel
def _input_layer(positions: Integers, pits: int, rows: Floats, bias: Floats, out: Floats) -> None:
    for row in range(len(positions)):
        total = out[row]
        for unit in range(len(total)):
            total[unit] = bias[unit]
        for pit in range(pits):
            mine = rows[pit, stones_at(positions[row, OWN], pit)]
            theirs = rows[pits + pit, stones_at(positions[row, OTHER], pit)]
            for unit in range(len(total)):
                total[unit] += mine[unit] + theirs[unit]
        if len(rows) > 2 * pits:
            lead = positions[row, LEAD]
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
