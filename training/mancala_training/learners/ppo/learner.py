"""sb3-contrib's MaskablePPO, driven one rollout at a time."""

from collections.abc import Mapping

from stable_baselines3.common.logger import Logger
from torch import nn

from mancala_agents.network.checkpoint import SavedNetwork
from mancala_agents.network.forward import STONES_PER_UNIT, Network
from mancala_agents.network.user_network import Weights, load_weights, weights_of
from mancala_agents.tasks.metric_rows import MoveCounts
from mancala_training.config.inputs import Inputs
from mancala_training.config.schema import Config
from mancala_training.learners import torch_network
from mancala_training.learners.bfloat16 import RoundedNetwork
from mancala_training.learners.interface import Snapshot
from mancala_training.learners.networks import Networks, use_bfloat16
from mancala_training.learners.ppo import sb3_private
from mancala_training.learners.ppo.config import PPOConfig
from mancala_training.learners.ppo.games import SelfPlayEnv
from mancala_training.learners.ppo.policy import ModulePolicy
from mancala_training.learners.ppo.pool import Pool
from mancala_training.learners.schedules import decayed
from mancala_training.learners.stopwatch import Stopwatch

_LOGGED = {
    "policy_loss": "policy_gradient_loss",
    "value_loss": "value_loss",
    "kl": "approx_kl",
    "clip_fraction": "clip_fraction",
    "explained_variance": "explained_variance",
}


class PPO:
    def __init__(self, config: Config, inputs: Inputs, device: str, stopwatch: Stopwatch) -> None:
        self._config = settings = PPOConfig.of(config)
        self._head_start = inputs.head_start
        self._stopwatch = stopwatch
        self._networks = networks = Networks(config, inputs)
        self._bfloat16 = use_bfloat16(config, device)
        self._model = networks.new_module(bfloat16=self._bfloat16)
        self._average = networks.average_of(self._model).to(device)
        unit = STONES_PER_UNIT if config.reward == "margin" else 1.0
        self._pool = Pool(config.rules, settings, inputs.scripted, stopwatch)
        self._pool.add(self._opponent(weights_of(self._average)))
        self._env = SelfPlayEnv(config, inputs.starts, self._pool, unit, stopwatch)
        # No seed: the run has seeded the global generators, which are what SB3 draws on.
        self._ppo = sb3_private.UnmonitoredPPO(
            ModulePolicy,
            self._env,
            learning_rate=lambda _: self._learning_rate(),
            n_steps=settings.rollout_steps,
            batch_size=settings.batch_size,
            n_epochs=settings.epochs,
            gamma=settings.gamma,
            gae_lambda=settings.gae_lambda,
            clip_range=settings.clip_range,
            ent_coef=settings.entropy_weight,
            vf_coef=settings.value_weight,
            policy_kwargs={"module": self._model.to(device), "unit": unit},
            device=device,
        )
        self._ppo.set_logger(Logger(None, []))
        self._ppo.learn(0)  # Deals the first games.

    @property
    def steps(self) -> int:
        return self._ppo.num_timesteps

    def move_counts(self) -> MoveCounts:
        moves = self.steps + self._env.opponent_moves
        return MoveCounts(moves, simulated_moves=moves)

    def _learning_rate(self) -> float:
        steps = self.steps if hasattr(self, "_ppo") else 0  # SB3 first asks while it is being made.
        age = self._head_start + steps
        return decayed(self._config.learning_rate, self._config.learning_rate_half_life, age)

    def _opponent(self, weights: Weights) -> SavedNetwork:
        network = self._networks.of_weights(weights)
        if self._bfloat16 and isinstance(network, Network):
            return RoundedNetwork(network.architecture, weights)
        return network

    def advance(self) -> Mapping[str, float]:
        before = self.steps
        with self._stopwatch("learning"):
            self._ppo.learn(1, reset_num_timesteps=False)
        rollouts = (self._head_start + before) // (self.steps - before)
        torch_network.update_average(self._average, self._model, rollouts)
        every = self._config.snapshot_every
        if self.steps // every > before // every:
            self._pool.add(self._opponent(weights_of(self._average)))
        logged = self._ppo.logger.name_to_value
        figures = {ours: float(logged[f"train/{theirs}"]) for ours, theirs in _LOGGED.items()}
        return figures | {"entropy": -float(logged["train/entropy_loss"])}

    def network(self) -> nn.Module:
        return self._average

    def snapshot(self) -> Snapshot:
        return {
            "model": weights_of(self._model),
            "average": weights_of(self._average),
            "optimiser": torch_network.optimiser_snapshot(self._ppo.policy.optimizer),
            "pool": self._pool.snapshot(),
            "env": self._env.snapshot(),
            "steps": self.steps,
            "head_start": self._head_start,
            **sb3_private.rollout_state(self._ppo),
        }

    def restore(self, snapshot: Snapshot) -> None:
        load_weights(self._model, snapshot["model"])
        load_weights(self._average, snapshot["average"])
        torch_network.restore_optimiser(self._ppo.policy.optimizer, snapshot["optimiser"])
        self._pool.restore(snapshot["pool"], self._opponent, snapshot["env"]["seats"])
        self._env.restore(snapshot["env"])
        self._ppo.num_timesteps = snapshot["steps"]
        self._head_start = snapshot["head_start"]
        sb3_private.restore_rollout_state(self._ppo, snapshot)
