"""Kalah, Oware and Awari as reinforcement-learning environments.

`env` is for PettingZoo, `BatchEnv` for fast self-play and `functional` for JAX and torch. Importing
this package also registers "Mancala-v0" with Gymnasium. `Rules` and `State` are the games alone.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

__all__ = ["Agent", "BatchEnv", "BatchStep", "Rules", "State", "env", "raw_env"]

# These load on first use, because Numba is slow to import.
_HOMES = {
    "Agent": "agent",
    "BatchEnv": "envs.batch_env",
    "BatchStep": "envs.batch_env",
    "Rules": "game.rules",
    "State": "game.state",
    "env": "envs.aec",
    "raw_env": "envs.aec",
}

if TYPE_CHECKING:
    from mancala_env.agent import Agent
    from mancala_env.envs.aec import env, raw_env
    from mancala_env.envs.batch_env import BatchEnv, BatchStep
    from mancala_env.game.rules import Rules
    from mancala_env.game.state import State
else:

    def __getattr__(name: str) -> Any:
        if name == "functional":
            return import_module(f"{__name__}.functional")
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


pettingzoo.register("aec", "mancala/mancala-v0", entry_point="mancala_env:env")
# Opponents live one layer up, in mancala_agents.
gymnasium.register(
    "Mancala-v0",
    entry_point="mancala_agents.factories:make_env",
    vector_entry_point="mancala_agents.factories:make_vector_env",
)
