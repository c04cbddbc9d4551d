"""Stable-Baselines3 archives that 0.1 saved name this module as the home of their action space."""

from mancala_env.envs.actions import Actions as Actions
