"""Putting an agent, named or given, in a process of its own."""

import pickle
from copy import copy
from functools import partial
from typing import Any, cast

import cloudpickle
import numpy as np

from mancala_agents.arena.isolated import Isolated
from mancala_agents.players import specs
from mancala_agents.players.specs import AgentLike
from mancala_env.agent import Agent, Mover
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules
from mancala_env.game.state import State


def isolated(agent: AgentLike, name: str, rules: Rules) -> Isolated | None:
    """None for an object that cannot be copied. A slip in a spec is raised here and now."""
    if specs.is_program(agent):  # It comes in a process of its own.
        program: Any = specs.make_agent(agent, rules) if isinstance(agent, str) else copy(agent)
        if program.rules != rules:
            raise InputError(f"{name} plays only {program.rules}, not {rules}")
        program.name = name
        return cast(Isolated, program)
    if not specs.is_foreign(agent):
        ready(agent, rules)
    elif specs.is_python_file(agent) and not (file := specs.files_of([agent])[0]).is_file():
        raise InputError(f"there is no file {file}")
    try:
        return Isolated(partial(_build, cloudpickle.dumps(agent), rules), name, rules)
    except (pickle.PicklingError, TypeError, AttributeError):
        return None


def _build(packed: bytes, rules: Rules) -> Agent:
    return ready(pickle.loads(packed), rules)


def loaded(given: AgentLike, rules: Rules) -> Mover:
    """For a game outside the arena. A program that cannot start fails now."""
    agent, name = specs.agent_and_name(given, rules)
    if isinstance(agent, Isolated):
        agent.load()
    return Mover(agent, name)


def ready(given: AgentLike, rules: Rules) -> Agent:
    """Build an agent. Our own load their kernels on first use, which no clock may count."""
    agent: Agent = loaded(given, rules).agent
    ours = type(agent).__module__.startswith("mancala_agents.") and not specs.is_foreign(given)
    if ours and hasattr(agent, "act") and not hasattr(getattr(agent, "network", None), "function"):
        ending = ([0] * (rules.pits - 1) + [1, 0]) * 2  # Any search of it is over at once.
        if not State(rules, ending).is_over:
            agent.act(np.array([ending]), np.random.default_rng(0))
    return agent
