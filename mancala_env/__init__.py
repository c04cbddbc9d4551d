"""Mancala (Kalah) and its reinforcement-learning environments."""

import gymnasium
import pettingzoo

from mancala_env.agent import Agent
from mancala_env.envs.aec import env, raw_env
from mancala_env.envs.batch_env import BatchEnv, BatchStep
from mancala_env.game.rules import Rules
from mancala_env.game.state import State

__all__ = ["Agent", "BatchEnv", "BatchStep", "Rules", "State", "env", "raw_env"]

pettingzoo.register("aec", "mancala/mancala-v0", entry_point=env)
# Named as strings: opponents live one layer up, in mancala_agents.
gymnasium.register(
    "Mancala-v0",
    entry_point="mancala_agents.factories:make_env",
    vector_entry_point="mancala_agents.factories:make_vector_env",
)
