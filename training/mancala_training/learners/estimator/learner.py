"""The estimator's loop: play a round of games, then learn from each of its positions once."""

import math
from collections.abc import Mapping

import numpy as np

from mancala_agents.network.estimator_network import EstimatorArchitecture, EstimatorNetwork
from mancala_agents.network.tensor_files import Arrays
from mancala_agents.tasks.metric_rows import MoveCounts
from mancala_env.compiled import threads
from mancala_training.config.inputs import Inputs
from mancala_training.config.schema import Config
from mancala_training.learners.estimator.config import EstimatorConfig
from mancala_training.learners.estimator.first_weights import first_weights
from mancala_training.learners.estimator.games import Steps
from mancala_training.learners.estimator.gradients import add_gradient
from mancala_training.learners.estimator.optimiser import Optimiser
from mancala_training.learners.estimator.self_play import SelfPlay
from mancala_training.learners.interface import Snapshot
from mancala_training.learners.stopwatch import Stopwatch

_WARM_UP = 50  # Updates.
_AVERAGED_SHARE = 0.1  # The weights that are saved are an average over about this much of the run.
_FEWEST_IN_A_SHARD = 512


class EstimatorLearner:
    def __init__(self, config: Config, inputs: Inputs, device: str, stopwatch: Stopwatch) -> None:
        architecture = inputs.architecture
        assert isinstance(architecture, EstimatorArchitecture)
        self._settings = EstimatorConfig.of(config)
        self._variants = self._settings.all_variants(config.rules)
        self._stopwatch = stopwatch
        self._head_start = inputs.head_start
        self._rng = np.random.default_rng(config.seed)
        self._self_play = SelfPlay(config, inputs)
        self.steps = 0
        self._simulated_moves = 0

        if inputs.start:
            weights = dict(inputs.start.weights)
        else:
            weights = first_weights(architecture, self._rng)
        self._stages = {"stages": weights.pop("stages")}
        shards = max(min(threads.count(), self._settings.batch_size // _FEWEST_IN_A_SHARD), 1)
        self._optimiser = Optimiser(weights, shards)

    def move_counts(self) -> MoveCounts:
        return MoveCounts(self.steps, self._simulated_moves)

    def advance(self) -> Mapping[str, float]:
        with self._stopwatch("games"):
            counts, steps = self._self_play.play(self._optimiser.weights | self._stages, self._rng)
        self.steps += counts.moves
        self._simulated_moves += counts.simulated_moves
        if not len(steps):  # On a tiny board, every position may be one that is graded.
            return {}
        with self._stopwatch("learning"):
            errors = [self._update(batch) for batch in self._batches(steps)]
        return {"value_loss": float(np.mean(errors))}

    def _batches(self, steps: Steps) -> list[Steps]:
        wanted = round(self._settings.reuse * len(steps))
        passes = [self._rng.permutation(len(steps)) for _ in range(math.ceil(wanted / len(steps)))]
        shuffled = steps.take(np.concatenate(passes)[:wanted])
        return np.array_split(shuffled, max(round(wanted / self._settings.batch_size), 1))

    def _update(self, batch: Steps) -> float:
        """Take one step down the batch's gradient. Returns its mean error, in stones."""
        shards = len(self._optimiser.gradients)
        errors = [0.0] * shards

        def learn_from(mine: slice) -> None:
            for shard in range(shards)[mine]:
                weights, gradient = self._optimiser.weights, self._optimiser.gradients[shard]
                errors[shard] = add_gradient(weights, batch[shard::shards], gradient)

        threads.split(learn_from, shards, 1)
        updates = self._optimiser.updates + 1
        rate = self._settings.rate(self.steps, self._head_start) * min(updates / _WARM_UP, 1)
        self._optimiser.step(rate, averaging=1 / (1 + _AVERAGED_SHARE * updates))
        return sum(errors) / len(batch)

    def network(self) -> EstimatorNetwork:
        weights: Arrays = self._optimiser.average | self._stages
        return EstimatorNetwork(weights, self._variants, self._variants[0])

    def snapshot(self) -> Snapshot:
        return {
            "optimiser": self._optimiser.snapshot(),
            "rng": self._rng.bit_generator.state,
            "steps": self.steps,
            "head_start": self._head_start,
        }

    def restore(self, snapshot: Snapshot) -> None:
        self._optimiser.restore(snapshot["optimiser"])
        self._rng.bit_generator.state = snapshot["rng"]
        self.steps = snapshot["steps"]
        self._head_start = snapshot["head_start"]
