"""A user's own Stable-Baselines3 archive as an agent. Loading one unpickles it."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common.save_util import load_from_zip_file

from mancala_agents.boards import pack
from mancala_agents.players.sb3_observations import Observer
from mancala_env.arrays import Integers
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules
from mancala_env.game.state import State

# Only training needs these, and as pickled code they break across Python versions.
_SCHEDULES = ("learning_rate", "lr_schedule", "clip_range", "clip_range_vf", "exploration_schedule")
_NEEDED = ("policy_class", "policy_kwargs", "observation_space", "action_space")


class SB3Agent:
    """Plays the policy's favourite among the legal moves, whether or not it learned with masks."""

    def __init__(
        self, path: Path, rules: Rules, statistics: Path | None = None, *, check: bool = True
    ) -> None:
        if not path.is_file() and not (path := Path(f"{path}.zip")).is_file():
            raise InputError(f"there is no file {path.with_suffix('')}, with or without .zip")
        settings, weights = _read(path)
        _check_actions(path, settings["action_space"], rules)
        self._rules, self._observe = rules, Observer(path, settings, rules, statistics, check)
        try:
            self._policy = _policy(settings, weights)
            if not (recurrent := hasattr(self._policy, "lstm_actor")):
                self._liking(np.array([State.initial(rules).board]))
        except Exception as error:
            raise InputError(
                f"cannot use the policy in {path}: {type(error).__name__}: {error}"
            ) from error
        if recurrent:
            raise InputError(
                f"{path} holds a recurrent policy, whose move depends on its memory of the game, "
                "and agents are given positions alone. The board shows everything, so train "
                "with PPO or MaskablePPO instead."
            )

    def act(self, boards: NDArray[Any], rng: np.random.Generator) -> Integers:
        if not len(pack(boards, self._rules)):
            return np.empty(0, np.int64)
        masks = self._rules.action_masks(boards)
        return np.asarray(np.where(masks, self._liking(boards), -np.inf).argmax(axis=1))

    def _liking(self, boards: NDArray[Any]) -> NDArray[Any]:
        """`(N, pits)`: logits or action values, whichever the algorithm learns."""
        policy = self._policy
        observations, _ = policy.obs_to_tensor(self._observe(boards))
        with torch.no_grad():
            if hasattr(policy, "get_distribution"):
                liking = policy.get_distribution(observations).distribution.logits
            elif hasattr(policy, "quantile_net"):
                liking = policy.quantile_net(observations).mean(dim=1)
            elif hasattr(policy, "q_net"):
                liking = policy.q_net(observations)
            else:  # ARS
                features = policy.extract_features(observations, policy.features_extractor)
                liking = policy.action_net(features)
        if liking.isnan().any():
            raise InputError("the policy gives NaN, so its training diverged")
        return np.asarray(liking.numpy())


def _read(path: Path) -> tuple[dict[str, Any], Any]:
    if not zipfile.is_zipfile(path):
        raise InputError(f"{path} is not a Stable-Baselines3 archive: it is not a whole zip file")
    try:
        settings, weights, _ = load_from_zip_file(
            path, device="cpu", custom_objects=dict.fromkeys(_SCHEDULES)
        )
    except ImportError as error:
        raise InputError(
            f"{path} needs the module {error.name!r}, which cannot be imported here; "
            "install it, or put its folder on PYTHONPATH"
        ) from None
    except Exception as error:
        raise InputError(f"cannot read the archive {path}: {error}") from error
    if not settings or "policy" not in weights:
        raise InputError(f"{path} is not a Stable-Baselines3 archive that `model.save` wrote")
    if lost := [key for key in _NEEDED if key not in settings]:
        raise InputError(f"the {lost[0]} in {path} cannot be unpickled here")
    return settings, weights["policy"]


def _check_actions(path: Path, space: Any, rules: Rules) -> None:
    if isinstance(space, spaces.Box):
        raise InputError(f"{path} has continuous actions, {space}, and a move is one of the pits")
    if not isinstance(space, spaces.Discrete) or (space.start, space.n) != (0, rules.pits):
        raise InputError(f"{path} has the actions {space}, which does not fit {rules}")


def _policy(settings: dict[str, Any], weights: Any) -> Any:
    """Build the policy alone: an algorithm's `load` would reseed the global generators."""
    build = settings["policy_class"]
    arguments = [settings["observation_space"], settings["action_space"]]
    if not any(each.__name__ == "ARSPolicy" for each in build.__mro__):  # It has no optimiser.
        arguments.append(lambda _: 0.0)
    with torch.random.fork_rng(devices=[]):
        policy = build(*arguments, **settings["policy_kwargs"])
    policy.load_state_dict(weights)
    policy.set_training_mode(False)
    return policy
