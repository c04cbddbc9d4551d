"""Settings that are valid, and yet change nothing in the run that a config describes."""

from collections.abc import Iterable

from mancala_training.config.schema import Config
from mancala_training.config_files.algorithms import LEARNERS


def idle_keys(config: Config, keys: Iterable[str]) -> dict[str, str]:
    """Those of the dotted `keys` that do nothing under this config, each with the reason."""
    reasons = {key: _reason(config, key) for key in keys}
    return {key: reason for key, reason in reasons.items() if reason}


def _reason(config: Config, key: str) -> str | None:
    section = key.partition(".")[0]
    if section in (*LEARNERS, "learner") and section != config.section:
        return f"the algorithm is {config.algorithm}, whose settings go under `{config.section}`"
    shape = "network.kind", "network.width", "network.blocks", "network.stages"
    if key in (*shape, "precision") and config.network.factory:
        return "it is for the built-in network, and network.factory names your own"
    if key in ("network.blocks", "precision") and config.network.kind == "estimator":
        return "it is for the residual network, and network.kind is estimator"
    if key in ("network.width", "network.blocks") and config.start_from:
        return "the network takes its shape from start_from"
    if key == "starts_share" and not config.starts:
        return "there are no starts"
    if key == "starts" and config.starts_share == 0:
        return "starts_share is 0"
    return config.settings.unused(config).get(key)
