"""Adam for the estimator, with steps that related weights share, and an average of the weights.

The rows of one pit, and the matrices of one layer in the several stages, should be alike. But each
sees only its own part of a batch. So beside its own Adam step, each takes a shared one:

- A stage's matrix takes that of the gradient summed over all the stages.
- A pit's row takes those of the *differences* between neighbouring counts, from a usual count up or
  down to its own. So a rare count starts from what its neighbours have learned.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mancala_agents.network.tensor_files import Arrays
from mancala_env.arrays import Floats
from mancala_env.compiled import threads
from mancala_env.compiled.jit import as_variable, inlined, kernel
from mancala_training.learners.interface import Snapshot

USUAL_COUNT = 2
_MOMENTUM, _SQUARES = 0.9, 0.99
_EPSILON = 4e-5  # For a gradient that is summed over a batch, and not averaged.
_NEARLY_ZERO = 1e-15  # Keeps an idle weight's moments from becoming subnormal, which is very slow.
_DIFFERENCE_RATE = 0.5  # As a share of the learning rate.
_COLUMNS_AT_ONCE = 256  # So many of each row stay in the cache together.
_ALONE, _BY_STAGE, _BY_COUNT = range(3)


class _Parameter(NamedTuple):
    """Each array is `(groups, rows, columns)`. The rows of a group are related."""

    sharing: int
    weights: Floats
    average: Floats
    steps: Floats
    own_moments: Floats  # (2, ...): the gradient's running mean, and that of its square
    shared_moments: Floats  # likewise
    gradients: Floats  # (shards, ...)


class _Rates(NamedTuple):
    learning: float
    squares_seen: float  # Adam's correction for a running mean that began at 0.
    averaging: float


class Optimiser:
    """`weights`, `average` and each of `gradients` are arrays by name, which change in place."""

    def __init__(self, first_weights: Mapping[str, Floats], shards: int) -> None:
        self.updates = 0
        self.weights = {name: each.copy() for name, each in first_weights.items()}
        self.average = {name: each.copy() for name, each in first_weights.items()}
        self.gradients: list[Arrays] = [{} for _ in range(shards)]
        self._parameters: dict[str, _Parameter] = {}
        for name, weights in self.weights.items():
            shape = weights.shape if name == "rows" else (1, len(weights), weights[0].size)
            parameter = _Parameter(
                sharing=_sharing_of(name),
                weights=weights.reshape(shape),
                average=self.average[name].reshape(shape),
                steps=np.zeros(shape, np.float32),
                own_moments=np.zeros((2, *shape), np.float32),
                shared_moments=np.zeros((2, *shape), np.float32),
                gradients=np.zeros((shards, *shape), np.float32),
            )
            self._parameters[name] = parameter
            for shard, gradient in zip(self.gradients, parameter.gradients, strict=True):
                shard[name] = gradient.reshape(weights.shape)

    def step(self, learning_rate: float, averaging: float) -> None:
        """Use up the gradients. `averaging` is how far the average moves towards the weights."""
        self.updates += 1
        rates = _Rates(
            learning=learning_rate / (1 - _MOMENTUM**self.updates),
            squares_seen=1 - _SQUARES**self.updates,
            averaging=averaging,
        )
        shards = len(self.gradients)

        def update(mine: slice) -> None:
            for parameter in self._parameters.values():
                columns = parameter.weights.shape[2]
                first, end = (columns * edge // shards for edge in (mine.start, mine.stop))
                _update(parameter, first, end, rates)

        threads.split(update, shards, 1)

    def snapshot(self) -> Snapshot:
        moments = {
            name: [each.own_moments, each.shared_moments] for name, each in self._parameters.items()
        }
        return {
            "weights": self.weights,
            "average": self.average,
            "moments": moments,
            "updates": self.updates,
        }

    def restore(self, snapshot: Snapshot) -> None:
        for name in self.weights:
            self.weights[name][:] = snapshot["weights"][name]
            self.average[name][:] = snapshot["average"][name]
        for name, (own, shared) in snapshot["moments"].items():
            self._parameters[name].own_moments[:] = own
            self._parameters[name].shared_moments[:] = shared
        self.updates = snapshot["updates"]


def _sharing_of(name: str) -> int:
    if name == "rows":
        return _BY_COUNT
    return _BY_STAGE if name.startswith("weights.") else _ALONE


@kernel
def _update(parameter: _Parameter, first: int, end: int, rates: _Rates) -> None:
    """Update the columns from `first` to `end`."""
    groups, rows, _ = parameter.weights.shape
    for group in range(groups):
        for start in range(first, end, _COLUMNS_AT_ONCE):
            columns = slice(start, min(start + _COLUMNS_AT_ONCE, end))
            for row in range(rows):
                _take_own_step(parameter, group, row, columns, rates)
            if parameter.sharing == _BY_STAGE:
                _take_shared_step(parameter, group, columns, rates)
            elif parameter.sharing == _BY_COUNT:
                for farthest, inwards in ((rows - 1, -1), (0, 1)):
                    _take_steps_of_differences(parameter, group, farthest, inwards, columns, rates)
            for row in range(rows):
                _finish(parameter, group, row, columns, rates)


@inlined
def _take_own_step(
    parameter: _Parameter, group: int, row: int, columns: slice, rates: _Rates
) -> None:
    """This leaves the whole batch's gradient in the first shard."""
    gradient = parameter.gradients[0, group, row][columns]
    step = parameter.steps[group, row][columns]
    for shard in range(1, len(parameter.gradients)):
        _add(parameter.gradients[shard, group, row][columns], 1.0, gradient)
    _adam(gradient, parameter.own_moments, group, row, columns, rates.squares_seen, step)
    _add(step, -rates.learning, parameter.weights[group, row][columns])


@inlined
def _take_shared_step(parameter: _Parameter, group: int, columns: slice, rates: _Rates) -> None:
    """One step for all the stages. This leaves the sum of their gradients in the first's."""
    gradients = parameter.gradients[0, group]
    step = parameter.steps[group, 0][columns]
    total = gradients[0][columns]
    for row in range(1, len(gradients)):
        _add(gradients[row][columns], 1.0, total)
    _adam(total, parameter.shared_moments, group, as_variable(0), columns, rates.squares_seen, step)
    for row in range(len(gradients)):
        _add(step, -rates.learning, parameter.weights[group, row][columns])


@kernel
def _take_steps_of_differences(
    parameter: _Parameter, group: int, farthest: int, inwards: int, columns: slice, rates: _Rates
) -> None:
    """For the counts on one side of the usual one. A difference moves every row beyond it."""
    gradients = parameter.gradients[0, group]
    steps = parameter.steps[group]
    # Going inwards, sum the rows' gradients: that is the gradient by each difference.
    for row in range(farthest, USUAL_COUNT, inwards):
        gradient, step = gradients[row][columns], steps[row][columns]
        if row != farthest:
            _add(gradients[row - inwards][columns], 1.0, gradient)
        _adam(gradient, parameter.shared_moments, group, row, columns, rates.squares_seen, step)
    # Going outwards, sum the differences' steps: that is how far each row moves.
    nearest = USUAL_COUNT - inwards
    for row in range(nearest, farthest - inwards, -inwards):
        step = steps[row][columns]
        if row != nearest:
            _add(steps[row + inwards][columns], 1.0, step)
        _add(step, -_DIFFERENCE_RATE * rates.learning, parameter.weights[group, row][columns])


@inlined
def _finish(parameter: _Parameter, group: int, row: int, columns: slice, rates: _Rates) -> None:
    """Move the average towards the new weights, and clear the gradients."""
    weights = parameter.weights[group, row][columns]
    average = parameter.average[group, row][columns]
    for at in range(len(weights)):
        average[at] += np.float32(rates.averaging) * (weights[at] - average[at])
    for shard in range(len(parameter.gradients)):
        gradient = parameter.gradients[shard, group, row][columns]
        for at in range(len(gradient)):
            gradient[at] = 0


@kernel
def _adam(
    gradient: Floats,
    moments: Floats,
    group: int,
    row: int,
    columns: slice,
    squares_seen: float,
    step: Floats,
) -> None:
    """Update the two `moments`, and write Adam's step for a learning rate of 1."""
    mean, square = moments[0, group, row][columns], moments[1, group, row][columns]
    correction = np.float32(1 / squares_seen)
    for at in range(len(gradient)):
        slope = gradient[at] + np.float32(_NEARLY_ZERO)
        mean[at] += np.float32(1 - _MOMENTUM) * (slope - mean[at])
        square[at] += np.float32(1 - _SQUARES) * (slope * slope - square[at])
        step[at] = mean[at] / (np.sqrt(square[at] * correction) + np.float32(_EPSILON))


@inlined
def _add(source: Floats, scale: float, target: Floats) -> None:
    for at in range(len(source)):
        target[at] += np.float32(scale) * source[at]
