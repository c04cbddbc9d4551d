"""Turning what pydantic found wrong with a config into advice."""

import reprlib
from difflib import get_close_matches

from pydantic_core import ErrorDetails

from mancala_training.config_files.algorithms import FullConfig

_OURS_FOR_SB3S = {
    "n_steps": "ppo.rollout_steps",
    "n_envs": "ppo.games",
    "num_envs": "ppo.games",
    "n_epochs": "ppo.epochs",
    "ent_coef": "ppo.entropy_weight",
    "vf_coef": "ppo.value_weight",
    "lr": "ppo.learning_rate",
    "lr_schedule": "ppo.learning_rate_half_life",
    "total_timesteps": "steps",
    "n_timesteps": "steps",
    "timesteps": "steps",
    "net_arch": "network.width",
    "policy": "network.factory",
    "policy_kwargs": "network.factory",
    "activation_fn": "network.factory",
    "eval_freq": "evaluation.every",
    "save_freq": "evaluation.every",
    "n_eval_episodes": "evaluation.games",
    "env_kwargs": "rules",
    "algo": "algorithm",
}
_SB3S_ALONE = {
    "max_grad_norm": "gradients are always clipped at 0.5",
    "normalize_advantage": "advantages are always normalised",
    "clip_range_vf": "values are never clipped",
    "target_kl": "every epoch runs; lower ppo.epochs or ppo.clip_range instead",
    "normalize": "the network scales its own inputs",
    "use_sde": "that is for continuous actions",
    "sde_sample_freq": "that is for continuous actions",
    "tensorboard_log": "TensorBoard's files go into the run folder",
    "verbose": "progress goes to standard error",
}


def all_keys() -> list[str]:
    """Every key, dotted."""
    keys = []
    for name, value in FullConfig():
        keys.append(name)
        keys += [f"{name}.{inner}" for inner in getattr(value, "__dict__", ())]
    return keys


def explain(error: ErrorDetails) -> str:
    path = error["loc"]
    if path[:1] == ("starts",):  # Unquoted, YAML splits a position at its commas.
        return "starts: should be a file's path, or a list of positions, each in quotes"
    if path[:1] == ("learner",):  # The rest would name the types that pydantic tried.
        path = path[:2]
    key = ".".join(map(str, path))
    if error["type"] == "extra_forbidden":
        return f"unknown key {key!r}. {_hint(key)}"
    if error["type"] == "value_error":
        return f"{key}: {error['ctx']['error']}".removeprefix(": ")
    nested = error["type"] in ("model_type", "dict_type")
    expected = "should hold indented keys" if nested else error["msg"]
    return f"{key}: {expected.removeprefix('Input ')} (got {reprlib.repr(error['input'])})"


def _hint(key: str) -> str:
    name = key.rpartition(".")[2]
    if name in _OURS_FOR_SB3S:
        return f"That is Stable-Baselines3's name. Did you mean {_OURS_FOR_SB3S[name]!r}?"
    if name in _SB3S_ALONE:
        return f"Stable-Baselines3's {name} has no key here: {_SB3S_ALONE[name]}."
    keys = all_keys()
    in_another_section = [known for known in keys if known.rpartition(".")[2] == name]
    nearest = in_another_section or get_close_matches(key, keys, n=1, cutoff=0.5)
    if nearest:
        return f"Did you mean {' or '.join(map(repr, nearest))}?"
    return "docs/config.md lists the keys."
