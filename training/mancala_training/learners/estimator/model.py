"""The estimator as a torch module, and the kernels that take its first layer's place in torch."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from mancala_agents.network import estimator, user_network
from mancala_agents.network.integer_pass import COUNTS, GATE_LIMIT, GATES, HIDDEN, LAYERS
from mancala_env.arrays import Floats, Integers
from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.sides import stones_at
from mancala_env.game.boards import OTHER, OWN, positions_of
from mancala_env.game.kernels import Packed, legal, move, pit_count
from mancala_env.game.rules import Rules, packed
from mancala_training.learners.estimator.config import MOST_VARIANTS, STAGES

SHAPES = *LAYERS[:-1], (HIDDEN, 2)


class Model(nn.Module):
    """Holds the weights. As an agent, it looks one move ahead with those of the first variant."""

    stages: Tensor

    def __init__(self, rules: Rules) -> None:
        super().__init__()
        self._rules = rules
        self.rows = nn.Parameter(torch.zeros(2 * rules.pits, COUNTS, 2 * GATES))
        self.variants = nn.Parameter(torch.zeros(MOST_VARIANTS, 2 * GATES))
        self.weights = nn.ParameterList(torch.zeros(STAGES, *shape) for shape in SHAPES)
        self.biases = nn.ParameterList(torch.full((STAGES, 1, size), 0.1) for _, size in SHAPES)
        self.register_buffer("stages", torch.zeros(STAGES - 1, dtype=torch.int64))

    def forward(self, boards: Tensor) -> tuple[Tensor, Tensor]:
        rounded = estimator.from_weights(user_network.weights_of(self), 0)
        positions = positions_of(boards.numpy(), self._rules.pits)
        values = np.full((len(boards), self._rules.pits), -1000, np.float32)
        _action_values(packed(self._rules), rounded, positions, values)
        return torch.from_numpy(values), torch.from_numpy(values.max(axis=1))


@kernel
def _action_values(
    rules: Packed, rounded: estimator.Estimator, positions: Integers, values: Floats
) -> None:
    for row in range(len(positions)):
        own, other = positions[row, OWN], positions[row, OTHER]
        for action in range(pit_count(rules)):
            if stones_at(legal(rules, own, other), action):
                mine, theirs, gained, given, again = move(rules, own, other, action)
                value = estimator.estimate(rules, rounded, mine, theirs)[0] / estimator.UNIT
                values[row, action] = gained - given + (value if again else -value)


class FirstLayer(torch.autograd.Function):
    """A sum of one row for each pit. As a product with a matrix it would cost ten times more."""

    @staticmethod
    def forward(context: Any, rows: Tensor, variants: Tensor, steps: NDArray[Any]) -> Tensor:
        sums, gates = torch.empty(len(steps), 2 * GATES), torch.empty(len(steps), GATES)
        _sum_rows(
            rows.detach().numpy(), variants.detach().numpy(), steps, sums.numpy(), gates.numpy()
        )
        context.kept = steps, sums.numpy(), rows.shape, variants.shape
        return gates

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        steps, sums, *shapes = context.kept
        rows, variants = map(torch.zeros, shapes)
        _spread(rows.numpy(), variants.numpy(), steps, sums, gradients[0].contiguous().numpy())
        return rows, variants, None


@inlined
def _count_at(step: Any, pit: int, pits: int) -> int:
    count = stones_at(step.own, pit) if pit < pits else stones_at(step.other, pit - pits)
    return min(count, COUNTS - 1)


@inlined
def _clipped(total: Any) -> Any:
    return min(max(total, np.float32(0)), np.float32(GATE_LIMIT))


@kernel
def _sum_rows(
    rows: Floats, variants: Floats, steps: NDArray[Any], sums: Floats, gates: Floats
) -> None:
    for index, step in enumerate(steps):
        total, bias, gate = sums[index], variants[step.variant], gates[index]
        for unit in range(2 * GATES):
            total[unit] = bias[unit]
        for pit in range(0, len(rows), 2):
            first = rows[pit, _count_at(step, pit, len(rows) // 2)]
            second = rows[pit + 1, _count_at(step, pit + 1, len(rows) // 2)]
            for unit in range(2 * GATES):
                total[unit] += first[unit] + second[unit]
        for unit in range(GATES):
            gate[unit] = _clipped(total[unit]) * _clipped(total[GATES + unit])


@kernel
def _spread(
    rows: Floats, variants: Floats, steps: NDArray[Any], sums: Floats, gates: Floats
) -> None:
    """Add to the gradients of `rows` and `variants`, from those of `gates`. It uses up `sums`."""
    for index, step in enumerate(steps):
        total, bias, gate = sums[index], variants[step.variant], gates[index]
        for unit in range(GATES):
            first, second = total[unit], total[GATES + unit]
            total[unit] = gate[unit] * _clipped(second) * np.float32(_clipped(first) == first)
            total[GATES + unit] = (
                gate[unit] * _clipped(first) * np.float32(_clipped(second) == second)
            )
        for unit in range(2 * GATES):
            bias[unit] += total[unit]
        for pit in range(len(rows)):
            row = rows[pit, _count_at(step, pit, len(rows) // 2)]
            for unit in range(2 * GATES):
                row[unit] += total[unit]
