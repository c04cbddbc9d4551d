"""Putting an agent, named or given, in a process of its own."""

import pickle
from functools import partial

import cloudpickle
import numpy as np

from mancala_agents.arena.isolated import Isolated
from mancala_agents.players import specs
from mancala_agents.players.specs import AgentLike
from mancala_env.agent import Agent, has_memory
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules


def isolated(agent: AgentLike, name: str, rules: Rules) -> Isolated | None:
    """None for an object that cannot be copied. A slip in a spec is raised here and now."""
    if not specs.is_foreign(agent):
        _ready(specs.agent_and_name(agent, rules)[0], agent, rules)
    elif specs.is_python_file(agent) and not (file := specs.files_of([agent])[0]).is_file():
        raise InputError(f"there is no file {file}")
    try:
        return Isolated(partial(_build, cloudpickle.dumps(agent), rules), name, rules)
    except (pickle.PicklingError, TypeError, AttributeError):
        return None


def _build(packed: bytes, rules: Rules) -> Agent:
    given = pickle.loads(packed)
    return _ready(specs.agent_and_name(given, rules)[0], given, rules)


def _ready(agent: Agent, given: AgentLike, rules: Rules) -> Agent:
    """Our own agents load their kernels on first use, which no clock may count."""
    ours = type(agent).__module__.startswith("mancala_agents.") and not specs.is_foreign(given)
    if ours and not has_memory(agent) and not hasattr(getattr(agent, "network", None), "function"):
        ending = ([0] * (rules.pits - 1) + [1, 0]) * 2  # Any search of it is over at once.
        agent.act(np.array([ending]), np.random.default_rng(0))
    return agent
