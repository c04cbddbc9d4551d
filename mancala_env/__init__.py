"""Mancala games as reinforcement-learning environments.

`env` is for PettingZoo, `BatchEnv` for fast self-play and `functional` for JAX and torch. Importing
this package also registers "Mancala-v0" with Gymnasium. `Rules` and `State` are the games alone.
"""

from typing import TYPE_CHECKING

import gymnasium
import lazy_loader
import pettingzoo

__all__ = [
    "Agent",
    "BatchEnv",
    "BatchStep",
    "Game",
    "Rules",
    "State",
    "check_game",
    "env",
    "raw_env",
    "register_game",
]

if TYPE_CHECKING:
    from mancala_env.agent import Agent
    from mancala_env.contract import check_game
    from mancala_env.envs.aec import env, raw_env
    from mancala_env.envs.batch_env import BatchEnv, BatchStep
    from mancala_env.game.catalogue import register_game
    from mancala_env.game.definition import Game
    from mancala_env.game.rules import Rules
    from mancala_env.game.state import State
else:  # These load on first use, because Numba is slow to import.
    __getattr__, __dir__, _ = lazy_loader.attach(
        __name__,
        ["functional", "kit", "text"],
        {
            "agent": ["Agent"],
            "contract": ["check_game"],
            "envs.aec": ["env", "raw_env"],
            "envs.batch_env": ["BatchEnv", "BatchStep"],
            "game.catalogue": ["register_game"],
            "game.definition": ["Game"],
            "game.rules": ["Rules"],
            "game.state": ["State"],
        },
    )

pettingzoo.register("aec", "mancala/mancala-v0", entry_point="mancala_env:env")
# Opponents live one layer up, in mancala_agents.
gymnasium.register(
    "Mancala-v0",
    entry_point="mancala_agents.factories:make_env",
    vector_entry_point="mancala_agents.factories:make_vector_env",
)
gymnasium.register("MancalaText-v0", entry_point="mancala_agents.factories:make_text_env")
