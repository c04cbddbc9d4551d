"""Refusing, before it starts, a run that cannot fit in this machine's memory."""

import math
from contextlib import suppress
from pathlib import Path

import psutil

from mancala_env.errors import InputError
from mancala_training.config.schema import Config

# psutil knows only the machine's memory.
_CONTAINER_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"


def require_memory(config: Config, device: str = "cpu") -> None:
    needs = _needs(config, device)
    needed, total = sum(needs.values()), _total()
    if needed > total:
        largest = max(needs, key=lambda keys: needs[keys])
        raise InputError(
            f"this run needs about {needed / 1e9:,.1f} GB of memory, and there are "
            f"{total / 1e9:,.1f}. Most of it is for {largest}"
        )


def _total() -> int:
    limits = [int(psutil.virtual_memory().total)]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # No such file, or the word "max".
            limits.append(int(Path(path).read_text()))
    return min(limits)


def _needs(config: Config, device: str) -> dict[str, int]:
    """Bytes, by the keys that decide them. A user's network and learner are not counted."""
    network = config.network
    if network.factory:
        return config.settings.memory(config, weights=0, activations=0)
    weights = 4 * sum(map(math.prod, config.architecture.shapes().values()))  # In float32.
    activations = 8 * network.width * (network.blocks + 2) if device == "cpu" else 0
    if network.kind == "estimator":  # It has a row of a batch for each move.
        activations *= config.rules.pits
    return config.settings.memory(config, weights, activations)
