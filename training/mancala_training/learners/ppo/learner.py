"""sb3-contrib's MaskablePPO, driven one rollout at a time."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn
from torch import Tensor

from mancala_agents.network.forward import STONES_PER_UNIT, Architecture, Network
from mancala_env.envs.options import Options
from mancala_training.config.inputs import Inputs
from mancala_training.config.schema import Config
from mancala_training.learners import torch_network
from mancala_training.learners.interface import Snapshot, Stopwatch, decayed
from mancala_training.learners.ppo.pool import Pool
from mancala_training.vec_env import VersusVecEnv

_LOGGED = {"policy_loss": "policy_gradient_loss", "value_loss": "value_loss", "kl": "approx_kl"}


class _Features(BaseFeaturesExtractor):
    def __init__(self, observation_space: spaces.Box, architecture: Architecture) -> None:
        super().__init__(observation_space, architecture.width)
        self.trunk = torch_network.Trunk(architecture)

    def forward(self, observations: Tensor) -> Tensor:
        features: Tensor = self.trunk(
            observations.reshape(len(observations), 2, -1)[:, :, :-1].flatten(1)
        )
        return features


class _SelfPlayEnv(VersusVecEnv):
    """Pays the margin in the units of the network's value."""

    def __init__(self, config: Config, pool: Pool, stopwatch: Stopwatch) -> None:
        opening = config.ppo.random_opening
        options = Options(config.rules, "raise", reward="margin", random_opening=opening)
        super().__init__(config.ppo.games, pool, "random", options)
        self._stopwatch = stopwatch

    def step_wait(self) -> VecEnvStepReturn:
        with self._stopwatch("games"):
            observation, reward, done, infos = super().step_wait()
        return observation, reward / STONES_PER_UNIT, done, infos

    def snapshot(self) -> Snapshot:
        games = self._versus.games.snapshot()
        return {"games": games, "seats": self._versus.seats, "rng": self._rng.bit_generator.state}

    def restore(self, snapshot: Snapshot) -> None:
        self._versus.games.restore(snapshot["games"])
        self._versus.seats[:] = snapshot["seats"]
        self._rng.bit_generator.state = snapshot["rng"]


class PPO:
    def __init__(self, config: Config, inputs: Inputs, device: str, stopwatch: Stopwatch) -> None:
        self._config = settings = config.ppo
        self._architecture, self._stopwatch = inputs.architecture, stopwatch
        self._pool = Pool(config.rules, settings, inputs.scripted, stopwatch)
        self._env = _SelfPlayEnv(config, self._pool, stopwatch)
        self._ppo = MaskablePPO(
            "MlpPolicy",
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
            policy_kwargs={
                "features_extractor_class": _Features,
                "features_extractor_kwargs": {"architecture": self._architecture},
                "net_arch": [],
                "ortho_init": False,
            },
            seed=config.seed,
            device=device,
        )
        self._ppo.set_logger(Logger(None, []))
        policy: Any = self._ppo.policy
        trunk = policy.features_extractor.trunk
        self._layers = torch.nn.ModuleDict(
            {**dict(trunk.named_children()), "policy": policy.action_net, "value": policy.value_net}
        )
        if inputs.start:
            self._layers.load_state_dict(torch_network.to_tensors(inputs.start.weights))
        self._average = deepcopy(self._layers).requires_grad_(False)
        self._pool.add(self.network())
        self._ppo.learn(0)  # Deals the first games.

    @property
    def steps(self) -> int:
        return self._ppo.num_timesteps

    def _learning_rate(self) -> float:
        steps = self.steps if hasattr(self, "_ppo") else 0
        return decayed(self._config.learning_rate, self._config.learning_rate_half_life, steps)

    def advance(self) -> Mapping[str, float]:
        before, every = self.steps, self._config.snapshot_every
        with self._stopwatch("learning"):
            self._ppo.learn(1, reset_num_timesteps=False)
        torch_network.update_average(self._average, self._layers, before // (self.steps - before))
        if self.steps // every > before // every:
            self._pool.add(self.network())
        logged = self._ppo.logger.name_to_value
        return {ours: float(logged[f"train/{theirs}"]) for ours, theirs in _LOGGED.items()}

    def network(self) -> Network:
        return Network(self._architecture, torch_network.to_arrays(self._average.state_dict()))

    def snapshot(self) -> Snapshot:
        return {
            "model": torch_network.to_arrays(self._layers.state_dict()),
            "average": torch_network.to_arrays(self._average.state_dict()),
            "optimiser": torch_network.optimiser_snapshot(self._ppo.policy.optimizer),
            "pool": self._pool.snapshot(),
            "env": self._env.snapshot(),
            "steps": self.steps,
            "observation": self._ppo._last_obs,
            "episode_starts": self._ppo._last_episode_starts,
            # SB3 samples actions from torch's global generator, and batches from NumPy's.
            "torch_rng": torch.get_rng_state().numpy(),
            "numpy_rng": np.random.get_state(legacy=False),  # noqa: NPY002
        }

    def restore(self, snapshot: Snapshot) -> None:
        self._layers.load_state_dict(torch_network.to_tensors(snapshot["model"]))
        self._average.load_state_dict(torch_network.to_tensors(snapshot["average"]))
        torch_network.restore_optimiser(self._ppo.policy.optimizer, snapshot["optimiser"])
        self._pool.restore(snapshot["pool"])
        self._env.restore(snapshot["env"])
        self._ppo.num_timesteps = snapshot["steps"]
        self._ppo._last_obs = snapshot["observation"]
        self._ppo._last_episode_starts = snapshot["episode_starts"]
        torch.set_rng_state(torch.tensor(snapshot["torch_rng"]))
        np.random.set_state(snapshot["numpy_rng"])  # noqa: NPY002
