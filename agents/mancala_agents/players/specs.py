"""Turning text like `alphabeta:depth=6` into an agent."""

import importlib
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

from mancala_agents.network import checkpoint, pretrained
from mancala_agents.players import alphabeta, guided, mcts
from mancala_agents.players.network_agent import NetworkAgent
from mancala_agents.players.perfect import PerfectAgent
from mancala_agents.players.scripted import GreedyAgent, HeuristicAgent, RandomAgent
from mancala_agents.solver.engine import DEFAULT_MEMORY_MB
from mancala_env.agent import Agent
from mancala_env.errors import AgentError, InputError, suggestion, whole_number
from mancala_env.game.rules import Rules, RulesLike, as_rules, parse_pairs

AgentLike: TypeAlias = str | Path | Agent

_SCRIPTED = {"random": RandomAgent, "greedy": GreedyAgent, "heuristic": HeuristicAgent}
_NAMES = (*_SCRIPTED, "alphabeta", "mcts", "perfect", "pretrained", "sb3", "python")


def make_agent(spec: str | Path, rules: RulesLike = None) -> Agent:
    """Build the agent that `spec` names. Without `rules`, a checkpoint supplies its own."""
    rules = rules_for([spec], rules)
    if stored := _checkpoint_spec(spec):
        path, options = stored
        simulations = _simulations(spec, options)
        return NetworkAgent(checkpoint.load_for(path, rules).network, rules, simulations)
    name, _, options = str(spec).strip().partition(":")
    if name in _SCRIPTED:
        _numbers(spec, options)
        return _SCRIPTED[name](rules)
    if name == "alphabeta":
        return _alphabeta(spec, options, rules)
    if name == "mcts":
        given = _numbers(spec, options, "simulations").get("simulations", 1000)
        return mcts.MCTSAgent(rules, whole_number("simulations", given, 1, mcts.MAX_SIMULATIONS))
    if name == "perfect":
        memory = _numbers(spec, options, "memory_mb").get("memory_mb", DEFAULT_MEMORY_MB)
        return PerfectAgent(rules, whole_number("memory_mb", memory, 1, 1 << 20))
    if name == "pretrained":
        simulations = _simulations(spec, options)
        return NetworkAgent(pretrained.load(rules).network, rules, simulations)
    if name == "sb3":
        return _sb3(options, rules)
    if name == "python":
        return _python(spec, options, rules)
    raise InputError(
        f"unknown agent {str(spec)!r}, and no such checkpoint. {suggestion(name, _NAMES)}"
    )


def agent_and_name(agent: AgentLike, rules: Rules) -> tuple[Agent, str]:
    if isinstance(agent, str | Path):
        return make_agent(agent, rules), str(agent)
    if not isinstance(agent, Agent):
        raise InputError(f"an agent is a spec or has an act method, unlike {agent!r}")
    return agent, type(agent).__name__


def rules_for(agents: Iterable[AgentLike], rules: RulesLike) -> Rules:
    """The rules given, or else those of the first checkpoint, or else the defaults."""
    if rules is None:
        for agent in agents:
            if isinstance(agent, str | Path) and (stored := _checkpoint_spec(agent)):
                return checkpoint.load(stored[0]).rules
    return as_rules(rules)


def run_folder(spec: str) -> Path | None:
    stored = _checkpoint_spec(spec)
    return stored[0] if stored and stored[0].is_dir() else None


def _checkpoint_spec(spec: str | Path) -> tuple[Path, str] | None:
    """The path and the options, unless the spec is a built-in name or looks like no path."""
    if isinstance(spec, Path):
        return spec, ""
    if not isinstance(spec, str):
        raise InputError(f"an agent spec is text or a path, not {spec!r}")
    if not spec.strip() or spec.strip().partition(":")[0] in _NAMES:
        return None
    path, _, options = spec.rpartition(":")
    if not path or "=" not in options or os.path.exists(spec):  # noqa: PTH110  (never raises)
        path, options = spec, ""
    if os.path.exists(path) or path.endswith(".safetensors") or Path(path).name != path:  # noqa: PTH110
        return Path(path).expanduser(), options
    return None


def _numbers(spec: str | Path, options: str, *known: str) -> dict[str, float]:
    numbers: dict[str, float] = {}
    for name, text in parse_pairs(options).items():
        if name not in known:
            hint = suggestion(name, known) if known else "It takes none."
            raise InputError(f"unknown option {name!r} in the agent {str(spec)!r}. {hint}")
        try:
            number = float(text)
        except ValueError:
            raise InputError(f"{name} must be a number in {str(spec)!r}, not {text!r}") from None
        numbers[name] = int(number) if number.is_integer() else number
    return numbers


def _simulations(spec: str | Path, options: str) -> int:
    given = _numbers(spec, options, "simulations").get("simulations", 0)
    return whole_number("simulations", given, 0, guided.MAX_SIMULATIONS)


def _alphabeta(spec: str | Path, options: str, rules: Rules) -> Agent:
    given = _numbers(spec, options, "depth", "seconds")
    seconds = given.get("seconds")
    if seconds is not None and not 0 < seconds <= 86_400:
        raise InputError(f"seconds must be above 0 and at most 86,400, not {seconds}")
    depth = given.get("depth", 6 if seconds is None else alphabeta.MAX_DEPTH)
    depth = whole_number("depth", depth, 1, alphabeta.MAX_DEPTH)
    return alphabeta.AlphaBetaAgent(rules, depth, seconds)


def _sb3(path: str, rules: Rules) -> Agent:
    try:
        from mancala_agents.players.sb3 import SB3Agent
    except ModuleNotFoundError as error:
        raise InputError(
            f"sb3: agents need {error.name}, from the extra 'train': in a clone of the project, "
            'run pip install ".[train]"'
        ) from None
    return SB3Agent(Path(path).expanduser(), rules)


def _python(spec: str | Path, target: str, rules: Rules) -> Agent:
    module, _, factory = target.rpartition(".")
    if not module:
        raise InputError(f"expected python:MODULE.FACTORY, not {spec!r}")
    if str(Path.cwd()) not in sys.path:  # As `python -m` would have it.
        sys.path.insert(0, str(Path.cwd()))
    try:
        agent = getattr(importlib.import_module(module), factory)(rules)
    except Exception as error:
        raise AgentError(f"agent {spec!r} raised {type(error).__name__}: {error}") from error
    if not isinstance(agent, Agent):
        raise AgentError(f"agent {spec!r} has no act(boards, rng) method")
    return agent
