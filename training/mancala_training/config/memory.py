"""Refusing, before it starts, a run that cannot fit in this machine's memory."""

import math
from contextlib import suppress
from pathlib import Path

import psutil  # type: ignore[import-untyped,unused-ignore]

from mancala_agents.solver.ranking import position_count
from mancala_env.errors import InputError
from mancala_training.config.schema import Config
from mancala_training.config.table import table_stones

_CONTAINER_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"


def require_memory(config: Config, device: str = "cpu") -> None:
    needs, total = _needs(config, device), _total()
    if sum(needs.values()) > total:
        raise InputError(
            f"this run needs about {sum(needs.values()) / 1e9:,.1f} GB of memory, and there are "
            f"{total / 1e9:,.1f}. Most of it is for {max(needs, key=needs.__getitem__)}"
        )


def _total() -> int:
    limits = [int(psutil.virtual_memory().total)]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # No such file, or the word "max".
            limits.append(int(Path(path).read_text()))
    return min(limits)


def _needs(config: Config, device: str) -> dict[str, int]:
    """Bytes, by the keys that decide them. A user's network and learner are not counted."""
    pits, width, blocks = config.rules.pits, config.network.width, config.network.blocks
    shapes = config.architecture.shapes().values()
    weights = 0 if config.network.factory else 4 * sum(map(math.prod, shapes))
    activations = 0 if config.network.factory or device != "cpu" else 8 * width * (blocks + 2)
    if config.algorithm == "ppo":
        ppo = config.ppo
        steps = ppo.games * ppo.rollout_steps
        return {
            # SB3 holds the rollout twice while it flattens it.
            "ppo.games times ppo.rollout_steps": 2 * steps * (12 * pits + 40),
            "ppo.batch_size": min(ppo.batch_size, steps) * activations,
            "the network's size and ppo.pool_size": weights * (14 + 3 * ppo.pool_size),
        }
    if (name := config.algorithm) in ("alphazero", "tutored"):
        search, table = config.search, table_stones(config) if name == "tutored" else 0
        held = min(search.buffer_size, config.steps or search.buffer_size)
        return {
            "tutored.table_stones": position_count(pits, table),
            # A save holds two more copies.
            f"{name}.buffer_size": 3 * held * (10 * pits + 6),
            f"{name}.games and {name}.simulations": search.games * 1000 * pits
            + search.games * search.simulations * (20 * pits + 32),
            f"{name}.batch_size": search.batch_size * activations,
            "the network's size": weights * 30,
        }
    return {"the network's size": weights * 6}
