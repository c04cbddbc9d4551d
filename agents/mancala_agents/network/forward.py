"""The residual network, in NumPy, so that playing needs no torch.

A network for the margin sees the pits alone, because the stores do not change which move wins the
most of what is left. A network for the win also sees by how much one store leads the other.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from mancala_agents.network import residual_pass
from mancala_agents.network.residual_pass import Layers
from mancala_env.arrays import Floats, Integers
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.sides import stones_in_play
from mancala_env.errors import InputError, whole_number
from mancala_env.game.boards import Positions, positions_of_any_game
from mancala_env.game.rules import MAX_STONES

Reward = Literal["margin", "win"]
ENCODING = "pit-thresholds"
_MOST_STAGES = 16
FEW_ROWS = 64  # Up to so many take no BLAS, and so no care about its threads.
STONES_PER_UNIT = 4.0  # Of the value output.

_COUNTS = np.arange(MAX_STONES + 1)[:, None]
_OF_COUNTS = np.hstack([(np.arange(16) < _COUNTS) / 2, _COUNTS / 8])
_OF_A_CLOSED_PIT = [0] * 16 + [-1]
PIT_FEATURES = np.vstack([_OF_COUNTS, _OF_A_CLOSED_PIT]).astype(np.float32)
"""`(257, 17)`: for a pit's count, whether it reaches each of 1 to 16, and the count itself.

The last row is for a closed pit, so that `CLOSED` picks it as an index."""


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


class Network:
    """Holds a copy of the weights, so that a snapshot never changes."""

    def __init__(self, architecture: Architecture, weights: Mapping[str, NDArray[np.floating]]):
        self.architecture = architecture
        self.reward: Reward = architecture.reward
        self.weights = {name: np.array(weights[name], np.float32) for name in architecture.shapes()}
        self._layers = self._laid_out()
        self._stage_by_stones = np.searchsorted(architecture.stages, range(MAX_STONES + 1), "right")

    def __reduce__(self) -> tuple[object, ...]:
        return Network, (self.architecture, self.weights)

    def _laid_out(self) -> Layers:
        shape = self.architecture
        stages, width = len(shape.prefixes), shape.width

        def stacked(names: list[str]) -> Floats:
            """`(stages, names, ...)`, with each matrix as `(inputs, outputs)`."""
            arrays = [[self.weights[stage + name].T for name in names] for stage in shape.prefixes]
            return np.array(arrays, np.float32, order="C")

        dense = [f"{name}.{block}" for block in range(shape.blocks) for name in ("inner", "outer")]
        by_input = stacked(["input.weight"]).reshape(stages, shape.counts, -1, width)
        unit = STONES_PER_UNIT if shape.reward == "margin" else 1.0
        heads, head_biases = (
            np.concatenate([stacked([f"policy.{part}"]), unit * stacked([f"value.{part}"])], -1)
            for part in ("weight", "bias")
        )
        matrices, biases = (
            stacked([f"{name}.{part}" for name in dense]) for part in ("weight", "bias")
        )
        return Layers(
            rows=PIT_FEATURES @ by_input,
            input_bias=stacked(["input.bias"]).reshape(stages, width),
            matrices=matrices.reshape(stages, shape.blocks, 2, width, width),
            biases=biases.reshape(stages, shape.blocks, 2, width),
            heads=heads.reshape(stages, width, -1),
            head_biases=head_biases.reshape(stages, -1),
        )

    @cached_property
    def _layers_for_few(self) -> Layers:
        return residual_pass.for_few_rows(self._layers)

    def predict(self, boards: NDArray[Any]) -> tuple[Floats, Floats]:
        """For boards `(N, 2 * pits + 2)`: unmasked logits `(N, pits)`, and the mover's value."""
        outputs = self(positions_of_any_game(boards, self.architecture.pits))
        return outputs[:, :-1], outputs[:, -1]

    def __call__(self, positions: Positions) -> Floats:
        """For positions as `pack` gives them, `(N, pits + 1)`: the logits, then the value."""
        stages = np.empty(len(positions), np.int64)
        _write_stages(positions, self._stage_by_stones, stages)
        if len(positions) <= FEW_ROWS:
            outputs = residual_pass.of_few(self._layers_for_few, positions, stages)
        else:
            outputs = np.empty((len(positions), self.architecture.pits + 1), np.float32)
            for stage in np.flatnonzero(np.bincount(stages)).tolist():
                rows = np.flatnonzero(stages == stage)
                outputs[rows] = self._of_batch(stage, positions.take(rows, axis=0))
        if self.reward == "win":
            outputs[:, -1] = np.tanh(outputs[:, -1])
        return outputs

    def _of_batch(self, stage: int, positions: Positions) -> Floats:
        layers, pits = self._layers, self.architecture.pits
        state = np.empty((len(positions), self.architecture.width), np.float32)
        residual_pass.input_layer(
            positions, pits, layers.rows[stage], layers.input_bias[stage], state
        )
        self._through_blocks(stage, state)
        outputs: Floats = state @ layers.heads[stage] + layers.head_biases[stage]
        return outputs

    def _through_blocks(self, stage: int, state: Floats) -> None:
        residual_pass.through_blocks(
            self._layers.matrices[stage], self._layers.biases[stage], state
        )


@kernel
def _write_stages(positions: Positions, stage_by_stones: Integers, stages: Integers) -> None:
    for row in range(len(positions)):
        in_play = stones_in_play(positions[row].own, positions[row].other)
        stages[row] = stage_by_stones[in_play]
