"""A user's own Stable-Baselines3 archive as an agent. Loading one unpickles it."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3.common.save_util import load_from_zip_file

from mancala_agents.boards import pack
from mancala_env.arrays import Integers
from mancala_env.envs.observations import encode, observation_space
from mancala_env.envs.options import Options
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules


class SB3Agent:
    """Plays the policy's favourite among the legal moves, whether or not it learned with masks."""

    def __init__(self, path: Path, rules: Rules) -> None:
        if not path.is_file() and not (path := Path(f"{path}.zip")).is_file():
            raise InputError(f"there is no file {path.with_suffix('')}, with or without .zip")
        try:
            self._policy = _load_policy(path)
        except Exception as error:
            raise InputError(f"{path} is not a Stable-Baselines3 archive: {error}") from error
        shape = self._policy.observation_space.shape
        self._options = Options(rules, "raise", "planes" if len(shape or ()) == 2 else "counts")
        if shape != observation_space(self._options).shape:
            raise InputError(f"{path} observes the shape {shape}, which does not fit {rules}")

    def act(self, boards: NDArray[Any], rng: np.random.Generator) -> Integers:
        rules, policy = self._options.rules, self._policy
        pack(boards, rules)
        counts = np.asarray(boards, np.float32)
        observations = torch.as_tensor(encode(counts, self._options))
        with torch.no_grad():
            if hasattr(policy, "get_distribution"):
                liking = policy.get_distribution(observations).distribution.logits
            elif hasattr(policy, "quantile_net"):
                liking = policy.quantile_net(observations).mean(dim=1)
            else:
                liking = policy.q_net(observations)
        masks = rules.action_masks(boards)
        return np.asarray(np.where(masks, liking.numpy(), -np.inf).argmax(axis=1))


def _load_policy(path: Path) -> Any:
    """Build the policy alone: an algorithm's `load` would reseed the global generators."""
    settings: Any
    settings, weights, _ = load_from_zip_file(path, device="cpu")
    spaces = settings["observation_space"], settings["action_space"]
    with torch.random.fork_rng(devices=[]):
        policy = settings["policy_class"](*spaces, lambda _: 0.0, **settings["policy_kwargs"])
    policy.load_state_dict(weights["policy"])
    policy.set_training_mode(False)
    return policy
