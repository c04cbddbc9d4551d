"""Wrappers that put the action mask where another library looks for it."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs
from numpy.typing import NDArray
from pettingzoo import AECEnv
from pettingzoo.utils import BaseWrapper


class RLlibMasks(BaseWrapper):  # type: ignore[misc]
    """The PettingZoo environment, observed as RLlib's `ActionMaskingTorchRLModule` expects."""

    def __init__(self, env: AECEnv) -> None:
        super().__init__(env)
        self.observation_spaces = {
            agent: spaces.Dict(
                observations=env.observation_space(agent)["observation"],
                action_mask=spaces.Box(0, 1, (env.action_space(agent).n,), np.float32),
            )
            for agent in env.possible_agents
        }

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def observe(self, agent: str) -> dict[str, NDArray[np.float32]]:
        seen = self.env.observe(agent)
        mask = seen["action_mask"].astype(np.float32)
        return {"observations": seen["observation"], "action_mask": mask}


class TianshouMasks(
    gymnasium.ObservationWrapper[dict[str, Any], np.int64, NDArray[np.float32]],
    RecordConstructorArgs,
):
    """The Gymnasium environment, observed as Tianshou's Q-learning policies expect."""

    def __init__(self, env: gymnasium.Env[NDArray[np.float32], np.int64]) -> None:
        RecordConstructorArgs.__init__(self)
        gymnasium.ObservationWrapper.__init__(self, env)
        assert isinstance(env.action_space, spaces.Discrete)
        mask = spaces.Box(0, 1, (int(env.action_space.n),), np.bool_)  # type: ignore[arg-type]
        self.observation_space = spaces.Dict(obs=env.observation_space, mask=mask)

    def observation(self, observation: NDArray[np.float32]) -> dict[str, Any]:
        return {"obs": observation, "mask": self.get_wrapper_attr("action_masks")()}
