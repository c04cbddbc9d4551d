"""The estimator as a network like any other. It values the position after each legal move."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mancala_agents.network.afterstates import ILLEGAL
from mancala_agents.network.estimator import (
    NARROW_COUNTS,
    UNIT,
    WIDE_COUNTS,
    Estimator,
    estimate,
    rounded,
)
from mancala_agents.network.forward import Reward
from mancala_env.arrays import CLOSED, Floats
from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.masks import has_action
from mancala_env.compiled.sides import Side
from mancala_env.game.boards import Positions, positions_of
from mancala_env.game.kernels import Packed, legal, move, pit_count
from mancala_env.game.rules import Rules, packed, rule_values

DENSE_LAYERS = 3


@dataclass(frozen=True)
class EstimatorArchitecture:
    """`estimator.py` describes the layers. Each variant of the game has a bias of its own."""

    pits: int
    width: int  # The gates.
    hidden: int  # The units in each of the two dense layers.
    stages: tuple[int, ...]  # From each of these stones in play, other dense layers take over.
    variants: int = 1
    wide_sides: bool = False

    @classmethod
    def of(cls, weights: Mapping[str, NDArray[Any]]) -> Self:
        _, width, hidden = weights["weights.0"].shape
        stages = tuple(map(int, weights["stages"]))
        places, counts, _ = weights["rows"].shape
        variants = len(weights["variants"])
        return cls(places // 2, width, hidden, stages, variants, wide_sides=counts == WIDE_COUNTS)

    @property
    def counts(self) -> range:
        """Those for which each pit has a row."""
        return range(CLOSED, CLOSED + WIDE_COUNTS) if self.wide_sides else range(NARROW_COUNTS)

    @property
    def dense_layers(self) -> list[tuple[int, int]]:
        """The inputs and the outputs of each."""
        return [(self.width, self.hidden), (self.hidden, self.hidden), (self.hidden, 2)]

    def shapes(self) -> dict[str, tuple[int, ...]]:
        shapes: dict[str, tuple[int, ...]] = {
            "rows": (2 * self.pits, len(self.counts), 2 * self.width),
            "variants": (self.variants, 2 * self.width),
            "stages": (len(self.stages),),
        }
        for layer, (inputs, outputs) in enumerate(self.dense_layers):
            shapes[f"weights.{layer}"] = (len(self.stages) + 1, inputs, outputs)
            shapes[f"biases.{layer}"] = (len(self.stages) + 1, 1, outputs)
        return shapes


class EstimatorNetwork:
    """Its logits are the values of the moves in stones, and its value is the best of those.

    It holds a copy of the weights, so that a snapshot never changes.
    """

    reward: Reward = "margin"

    def __init__(
        self, weights: Mapping[str, NDArray[Any]], variants: Sequence[Rules], rules: Rules
    ) -> None:
        """It learned the `variants`, and plays `rules` with the bias of the nearest of them."""
        self.architecture = EstimatorArchitecture.of(weights)
        self.weights = {name: np.array(weights[name], np.float32) for name in weights}
        self.weights["stages"] = np.array(self.architecture.stages, np.int64)
        self.variants = tuple(variants)
        self.rules = rules
        self.estimator = rounded(self.weights, nearest_variant(variants, rules))

    def __reduce__(self) -> tuple[object, ...]:
        return EstimatorNetwork, (self.weights, self.variants, self.rules)

    def under(self, rules: Rules) -> "EstimatorNetwork":
        """The same weights, with the moves of other rules on a board of the same size."""
        if rules == self.rules:
            return self
        return EstimatorNetwork(self.weights, self.variants, rules)

    def predict(self, boards: NDArray[Any]) -> tuple[Floats, Floats]:
        """For boards `(N, 2 * pits + 2)`: logits `(N, pits)`, and the mover's value."""
        outputs = self(positions_of(boards, self.rules))
        return outputs[:, :-1], outputs[:, -1]

    def __call__(self, positions: Positions) -> Floats:
        """For positions as `pack` gives them, `(N, pits + 1)`: the logits, then the value."""
        outputs = np.empty((len(positions), self.rules.pits + 1), np.float32)
        _write_move_values(packed(self.rules), self.estimator, positions, outputs)
        return outputs


def nearest_variant(variants: Sequence[Rules], rules: Rules) -> int:
    """The index of the first that differs from `rules` in the fewest options."""
    wanted = set(rule_values(rules).items())
    in_common = [len(wanted & set(rule_values(each).items())) for each in variants]
    return in_common.index(max(in_common))


@inlined
def move_value(rules: Packed, estimator: Estimator, own: Side, other: Side, action: int) -> int:
    """The margin that the mover wins by a legal move and all that follows it, in `UNIT`s."""
    own, other, gained, given, again = move(rules, own, other, action)
    value, _ = estimate(rules, estimator, own, other)
    return (gained - given) * UNIT + (value if again else -value)


@kernel
def _write_move_values(
    rules: Packed, estimator: Estimator, positions: Positions, outputs: Floats
) -> None:
    pits = pit_count(rules)
    for row in range(len(positions)):
        own, other = positions[row].own, positions[row].other
        playable = legal(rules, own, other)
        best = ILLEGAL if playable else 0.0
        for action in range(pits):
            value = ILLEGAL
            if has_action(playable, action):
                value = move_value(rules, estimator, own, other, action) / UNIT
            outputs[row, action] = value
            best = max(best, value)
        outputs[row, pits] = best
