"""The AlphaZero loop: play a round, then take gradient steps on the replay buffer."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from mancala_agents.network.estimator_network import EstimatorNetwork
from mancala_agents.network.forward import Network
from mancala_agents.network.user_network import weights_of
from mancala_agents.tasks.metric_rows import MoveCounts
from mancala_env.arrays import Floats
from mancala_env.game.boards import Positions, boards_of
from mancala_training.config.inputs import Inputs
from mancala_training.config.schema import Config
from mancala_training.learners import parallel
from mancala_training.learners.alphazero import gumbel
from mancala_training.learners.alphazero.config import SearchConfig
from mancala_training.learners.alphazero.replay import Replay
from mancala_training.learners.alphazero.self_play import SelfPlay
from mancala_training.learners.bfloat16 import RoundedNetwork
from mancala_training.learners.core.learner import Core
from mancala_training.learners.estimator_module import EstimatorModule
from mancala_training.learners.interface import DivergedError, Snapshot
from mancala_training.learners.networks import use_bfloat16
from mancala_training.learners.stopwatch import Stopwatch
from mancala_training.learners.torch_network import Model

_FEWEST_LEAVES = 96  # For a thread.


class AlphaZero(Core):
    def __init__(self, config: Config, inputs: Inputs, device: str, stopwatch: Stopwatch) -> None:
        self._config = SearchConfig.of(config)
        self._rules = config.rules
        self._stopwatch = stopwatch
        self._rng = np.random.default_rng(config.seed)
        self._bfloat16 = use_bfloat16(config, device)
        value_scale = gumbel.STONES_IN_A_WIN if config.reward == "win" else 1
        super().__init__(config, inputs, device, bfloat16=self._bfloat16, value_scale=value_scale)
        self._self_play = self._new_games(config, inputs)
        self._replay = Replay(self._config.buffer_size, config.rules.pits)

    def _new_games(self, config: Config, inputs: Inputs) -> SelfPlay:
        return SelfPlay(config, inputs.starts, self._rng, self._stopwatch)

    @property
    def steps(self) -> int:
        return self._replay.added

    def move_counts(self) -> MoveCounts:
        return self._self_play.move_counts()

    def advance(self) -> Mapping[str, float]:
        self._replay.add(self._self_play.play(self._evaluator()))
        if not self.steps:  # A learner that leaves out some positions may have none yet.
            return {}
        due = self._config.updates_for(self.steps) - self._updates
        with self._stopwatch("learning"):
            losses = [self._update(self._losses(*self._batch())) for _ in range(max(due, 1))]
            policy, value = torch.stack(losses).mean(0).tolist()
        return {"policy_loss": policy, "value_loss": value}

    def _batch(self) -> list[Tensor]:
        batch = self._replay.sample(self._config.batch_size, self._rng)
        legal = self._rules.action_masks(batch.boards)
        return [torch.from_numpy(each).to(self._device) for each in (*batch, legal)]

    def _evaluator(self) -> gumbel.Evaluate:
        """The average network as it is now, in the fastest form for its kind and its device."""
        if self._device != "cpu":
            return self._evaluate_in_torch
        network: Network | EstimatorNetwork
        if isinstance(self._average, Model):
            kind = RoundedNetwork if self._bfloat16 else Network
            network = kind(self._average.architecture, weights_of(self._average))
        elif isinstance(self._average, EstimatorModule):
            network = EstimatorNetwork(weights_of(self._average), [self._rules], self._rules)
        else:
            return self._self_play.memo(self._evaluate_in_torch, sees="stores")

        def evaluate(positions: Positions) -> Floats:
            parts = np.array_split(positions, parallel.shard_count(len(positions), _FEWEST_LEAVES))
            return _finite(np.concatenate(parallel.each(network, parts)))

        return self._self_play.memo(evaluate, sees="lead" if network.reward == "win" else "pits")

    def _evaluate_in_torch(self, positions: Positions) -> Floats:
        boards = torch.from_numpy(boards_of(positions, self._rules.pits)).to(self._device)
        with torch.no_grad():
            logits, value = self._average(boards.float())
        return _finite(torch.column_stack([logits, value]).float().cpu().numpy())

    def snapshot(self) -> Snapshot:
        return super().snapshot() | {
            "games": self._self_play.snapshot(),
            "replay": self._replay.snapshot(),
            "rng": self._rng.bit_generator.state,
        }

    def restore(self, snapshot: Snapshot) -> None:
        super().restore(snapshot)
        self._self_play.restore(snapshot["games"])
        self._replay.restore(snapshot["replay"])
        self._rng.bit_generator.state = snapshot["rng"]


def _finite(outputs: Floats) -> Floats:
    """Refuse NaN and infinity. Raise minus infinity, which to the search means an illegal move."""
    if not outputs.max() < np.inf:  # NaN fails this test too.
        raise DivergedError("the network's outputs are not finite")
    return np.maximum(outputs, -1e4, out=outputs)
