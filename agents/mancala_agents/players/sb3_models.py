"""A Stable-Baselines3 model in memory, read as its archive would be."""

import pickle
from typing import Any

from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import VecNormalize

from mancala_agents.network.torch_model import snapshot
from mancala_agents.players.sb3_files import Archive


class LiveModel:
    """An algorithm, or only its policy. Whatever it hands out to play with is a copy."""

    def __init__(self, model: Any) -> None:
        self.name = type(model).__name__
        self.trust = False  # In a file of statistics.
        self._model = model
        self._is_an_algorithm = isinstance(model, BaseAlgorithm)

    def has(self, name: str) -> bool:
        return hasattr(self._model, name)

    def setting(self, name: str) -> Any:
        """None if there is no such setting."""
        env = getattr(self._model, "env", None)
        if name == "action_space" and env is not None:  # It has the rules that are played now.
            return env.action_space
        return getattr(self._model, name, None)

    def policy(self) -> Any:
        return snapshot(self._model.policy if self._is_an_algorithm else self._model)

    def normaliser(self) -> VecNormalize | None:
        found = self._model.get_vec_normalize_env() if self._is_an_algorithm else None
        copy: VecNormalize | None = pickle.loads(pickle.dumps(found))  # Without its environment.
        return copy


SB3Model = Archive | LiveModel
