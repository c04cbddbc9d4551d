"""Making an agent ready to play: in this process, or in one of its own."""

import pickle
from copy import copy
from functools import partial
from typing import cast

import cloudpickle
import numpy as np

from mancala_agents.arena.isolated import Isolated
from mancala_agents.players import python_code, specs
from mancala_agents.players.info import AgentInfo, Code
from mancala_agents.players.specs import AgentLike
from mancala_env.agent import Agent, Mover
from mancala_env.game.rules import Rules
from mancala_env.game.state import State


def isolated(info: AgentInfo, rules: Rules) -> Isolated | None:
    """The agent in a process of its own, or None if it is an object that cannot be pickled."""
    if info.code is Code.PROGRAM:  # It comes in a process of its own.
        program = copy(cast(Isolated, info.build(rules)))
        program.name = info.name
        return program
    if not info.is_foreign:
        agent = ready(info, rules)  # Here, so that a mistake in its spec is raised at once.
        # Each of its processes gets this very agent, even if the file or the model changes.
        if info.files or info.code is Code.MODEL:
            info = specs.read(agent, info.name)
    try:
        return Isolated(partial(_build, cloudpickle.dumps(info), rules), info.name, rules)
    except (pickle.PicklingError, TypeError, AttributeError):
        return None


def _build(packed: bytes, rules: Rules) -> Agent:
    return ready(pickle.loads(packed), rules)


def loaded(given: AgentLike | AgentInfo, rules: Rules) -> Mover:
    """For a game outside the arena. A program that cannot start fails now."""
    info = specs.read(given)
    agent, name = specs.agent_and_name(info, rules)
    if info.code is Code.FILE:
        agent = python_code.in_its_folder(agent, info.files[0])
    if isinstance(agent, Isolated):
        agent.load()
    return Mover(agent, name)


def ready(given: AgentLike | AgentInfo, rules: Rules) -> Agent:
    """Build an agent. Our own load their kernels on first use, which no clock may count."""
    info = specs.read(given)
    agent: Agent = loaded(info, rules).agent
    if _runs_only_our_code(agent, info) and hasattr(agent, "act"):
        _act_once(agent, rules)
    return agent


def _runs_only_our_code(agent: Agent, info: AgentInfo) -> bool:
    is_our_class = type(agent).__module__.startswith("mancala_agents.")
    # `guided` makes one of our agents from a user's function.
    calls_a_users_function = hasattr(getattr(agent, "network", None), "function")
    return is_our_class and not info.is_foreign and not calls_a_users_function


def _act_once(agent: Agent, rules: Rules) -> None:
    """On a board with one stone a side, where any search is over at once."""
    pits = [0] * (rules.pits - 1) + [1]
    board = [*pits, 0, *pits, 0]
    if not State(rules, board).is_over:
        agent.act(np.array([board]), np.random.default_rng(0))
