"""Reading text like `alphabeta:depth=6`, and building its agent. `AGENTS` is the table of names."""

import os
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias

from mancala_agents import extras
from mancala_agents.arena import programs
from mancala_agents.network import checkpoint, pretrained
from mancala_agents.players import (
    live_models,
    manchester_program,
    network_files,
    network_options,
    python_code,
    spec_text,
    uci_engine,
)
from mancala_agents.players.info import AgentInfo, Code, Contents, identity_of, rules_for
from mancala_agents.players.master import MasterAgent
from mancala_agents.players.network_agent import NetworkAgent
from mancala_agents.players.perfect import PerfectAgent
from mancala_agents.players.scripted import GreedyAgent, HeuristicAgent, RandomAgent
from mancala_agents.players.seated_agent import SeatedAgent
from mancala_agents.players.spec_text import Spec
from mancala_agents.players.text_agent import TextAgent
from mancala_agents.search import alphabeta, mcts
from mancala_agents.solver.limits import DEFAULT_MEMORY_MB
from mancala_env.agent import Agent, Turn, can_play
from mancala_env.errors import InputError, shown, suggestion
from mancala_env.game import oware_notation
from mancala_env.game.rules import Rules, RulesLike


class Chooser(Protocol):
    def choose(self, turn: Turn) -> int: ...


class TorchModule(Protocol):
    def state_dict(self) -> Any: ...


class SB3Algorithm(Protocol):
    def get_parameters(self) -> Any: ...


AgentLike: TypeAlias = str | Path | Agent | Chooser | TorchModule | SB3Algorithm


class Entry(NamedTuple):
    """How to read and build one kind of agent."""

    build: Callable[[Spec, Rules], Any]  # Gives an `Agent` or a `Chooser`.
    options: tuple[str, ...] | None = ()  # None takes any.
    # Splits what follows the name into the file or code to load, and the options.
    split: Callable[[str], tuple[str, dict[str, str]]] = lambda text: ("", spec_text.pairs(text))
    read: Callable[[Spec], Contents] = lambda spec: Contents()  # Runs none of a user's code.
    code: Code = Code.OURS


def _alphabeta(spec: Spec, rules: Rules) -> Agent:
    seconds = spec.seconds()
    usual_depth = alphabeta.MAX_DEPTH if seconds else 6
    depth = spec.whole("depth", default=usual_depth, low=1, high=alphabeta.MAX_DEPTH)
    return alphabeta.AlphaBetaAgent(rules, depth, seconds)


def _master(spec: Spec, rules: Rules) -> Agent:
    seconds = spec.seconds()
    if "estimator" not in spec.options:
        return MasterAgent(rules, seconds)
    network, seen = network_files.load(_estimator_of_master(spec), rules)
    return MasterAgent(rules, seconds, network_options.estimator_in(network, spec), seen)


def _read_master(spec: Spec) -> Contents:
    if "estimator" in spec.options:
        return network_files.read(_estimator_of_master(spec))
    return Contents()


def _estimator_of_master(spec: Spec) -> Spec:
    return Spec(spec.text, target=spec.options["estimator"], options={})


def _mcts(spec: Spec, rules: Rules) -> Agent:
    simulations = spec.whole("simulations", default=1000, low=1, high=mcts.MAX_SIMULATIONS)
    return mcts.MCTSAgent(rules, simulations)


def _perfect(spec: Spec, rules: Rules) -> Agent:
    memory_mb = spec.whole("memory_mb", default=DEFAULT_MEMORY_MB, low=1, high=1 << 20)
    return PerfectAgent(rules, memory_mb)


def _pretrained(spec: Spec, rules: Rules) -> Agent:
    shipped = pretrained.load(rules)
    return network_options.agent_for(shipped.network, spec, rules, shipped.seen)


def _network_file(spec: Spec, rules: Rules) -> Agent:
    network, seen = network_files.load(spec, rules)
    return network_options.agent_for(network, spec, rules, seen)


def _sb3(spec: Spec, rules: Rules) -> Agent:
    extras.require("train")
    from mancala_agents.players import sb3

    return sb3.from_archive(spec, rules)


def _read_sb3(spec: Spec) -> Contents:
    extras.require("train")
    from mancala_agents.players import sb3

    return sb3.read(spec)


def _read_command(rules: Rules, spec: Spec) -> Contents:
    words = programs.words_of(spec.target)
    files = [Path(word) for word in words if os.path.isfile(word)]  # noqa: PTH113
    return Contents(tuple(files), rules, hidden_inputs="it is a program, which may read anything")


AGENTS = {
    "random": Entry(lambda _, rules: RandomAgent(rules)),
    "greedy": Entry(lambda _, rules: GreedyAgent(rules)),
    "heuristic": Entry(lambda _, rules: HeuristicAgent(rules)),
    "alphabeta": Entry(_alphabeta, ("depth", "seconds")),
    "mcts": Entry(_mcts, ("simulations",)),
    "perfect": Entry(_perfect, ("memory_mb",)),
    "pretrained": Entry(_pretrained, network_options.OPTIONS),
    "master": Entry(_master, ("seconds", "estimator"), read=_read_master),
    "sb3": Entry(
        _sb3, (*live_models.SB3_OPTIONS, "trust"), split=spec_text.file_and_options, read=_read_sb3
    ),
    "python": Entry(
        python_code.from_module,
        options=None,
        split=python_code.factory_and_arguments,
        read=python_code.read_module,
        code=Code.MODULE,
    ),
    "uci": Entry(
        uci_engine.make,
        options=None,
        split=uci_engine.command_and_options,
        read=partial(_read_command, oware_notation.RULES),
        code=Code.PROGRAM,
    ),
    "manchester": Entry(
        manchester_program.make,
        split=lambda command: (command, {}),
        read=partial(_read_command, manchester_program.RULES),
        code=Code.PROGRAM,
    ),
}
_NETWORK_FILE = Entry(
    _network_file, (*network_options.OPTIONS, *network_files.OPTIONS), read=network_files.read
)
_PYTHON_FILE = Entry(
    python_code.from_file, options=None, read=python_code.read_file, code=Code.FILE
)
_SUFFIXES = ".safetensors", ".onnx", ".pt", ".pth", ".py"


def make_agent(
    spec: str | Path | TorchModule | SB3Algorithm, rules: RulesLike = None, **options: Any
) -> Agent:
    """Build the agent that `spec` names, such as "alphabeta:depth=6" or a run folder.

    A Stable-Baselines3 model or a torch module gives an agent that plays by a copy of it, as it is
    now. Its `options` are those of a file: `make_agent(net, outputs="q", simulations=200)`.

    Without `rules`, a file or a model supplies its own. The agent keeps them as `rules`.
    docs/agents.md lists the specs.
    """
    if isinstance(spec, str | Path):
        if options:
            name, value = next(iter(options.items()))
            raise InputError(f"a spec holds its own options, as in {spec}:{name}={value}")
    elif not live_models.is_model(spec):
        raise InputError(
            "an agent is made from a spec, a path, a Stable-Baselines3 model or a torch module, "
            f"not from {shown(spec)}"
        )
    info = live_models.read(spec, options) if options else read(spec)
    return info.build(rules_for([info], rules))


def read(agent: AgentLike | AgentInfo, name: str | None = None) -> AgentInfo:
    """All that can be known of an agent before it is built. `name` replaces its usual one."""
    if isinstance(agent, AgentInfo):
        info = agent
    elif isinstance(agent, str | Path):
        info = _read_spec(agent)
    elif live_models.is_model(agent) and not live_models.plays_by_itself(agent):
        info = live_models.read(agent, options={})
    else:
        info = _read_object(agent)
    return replace(info, name=name) if name else info


def agent_and_name(agent: AgentLike | AgentInfo, rules: Rules) -> tuple[Agent, str]:
    """Build an agent for any use but a match. A program that plays only whole games is refused."""
    info = read(agent)
    if info.whole_games_only:
        what = "play outside the matches of evaluate and tournament"
        raise InputError(programs.cannot(info.name, what))
    return info.build(rules), info.name


def built_in_name(spec: object) -> str | None:
    """The name in `AGENTS` that a spec starts with. It wins over a file of that name."""
    name = spec.strip().partition(":")[0] if isinstance(spec, str) else None
    return name if name in AGENTS else None


def spec_for(path: Path) -> str:
    """The spec that names this path, and not a built-in agent or an option of a command."""
    text = str(path)
    return f".{os.sep}{text}" if built_in_name(text) or text.startswith("-") else text


def _read_spec(given: str | Path) -> AgentInfo:
    built_in = built_in_name(given)
    if built_in:
        entry = AGENTS[built_in]
        after_the_name = str(given).strip().partition(":")[2]
        target, options = entry.split(after_the_name)
        spec = Spec(str(given), target, options)
        _warn_of_hidden_run(built_in)
    else:
        spec = _file_spec(given)
        entry = _PYTHON_FILE if spec.path.suffix.lower() == ".py" else _NETWORK_FILE
    if entry.options is not None:
        spec.check_options(entry.options)
    contents = entry.read(spec)
    return AgentInfo(
        name=spec_for(given) if isinstance(given, Path) else given,
        given=given,
        code=entry.code,
        build=partial(entry.build, spec),
        spec=spec,
        built_in=built_in,
        rules=contents.rules,
        files=contents.files,
        checkpoint=contents.checkpoint,
        folder=contents.folder,
        identity=None if contents.hidden_inputs else identity_of(spec, contents.files),
        hidden_inputs=contents.hidden_inputs,
        looks_ahead=contents.looks_ahead,
        whole_games_only=built_in == "manchester",
    )


def _file_spec(given: str | Path) -> Spec:
    if isinstance(given, Path):
        return Spec(str(given), target=str(given), options={})
    file, options = spec_text.file_and_options(given)
    looks_like_a_file = file.endswith(_SUFFIXES) or Path(file).name != file
    if not file.strip() or not (looks_like_a_file or spec_text.exists(file)):
        hint = suggestion(given.strip().partition(":")[0], AGENTS)
        raise InputError(f"unknown agent {given!r}, and no such checkpoint. {hint}")
    return Spec(given, file, options)


def _warn_of_hidden_run(name: str) -> None:
    if Path(name, checkpoint.LAST).exists():
        message = f"{name} is the built-in agent; the run in this folder is {spec_for(Path(name))}"
        warnings.warn(message, stacklevel=4)


def _read_object(agent: Any) -> AgentInfo:
    if isinstance(agent, type):
        raise InputError(f"{agent.__name__} is a class; an agent is an object made from it")
    if not can_play(agent):
        raise InputError(
            "an agent is a spec, a Stable-Baselines3 model or a torch module, or has a method act "
            f"or choose, unlike {shown(agent)}"
        )
    is_program = isinstance(agent, programs.Program)
    name = agent.name if is_program else type(agent).__name__
    own = getattr(agent, "rules", None)
    rules = own if isinstance(own, Rules) else None
    return AgentInfo(
        name=name,
        given=agent,
        code=Code.PROGRAM if is_program else Code.OBJECT,
        build=partial(_fitted, agent, name, rules),
        rules=rules,
        hidden_inputs="it is an object, and not a spec",
        looks_ahead=isinstance(agent, NetworkAgent | SeatedAgent) and agent.looks_one_move_ahead,
        whole_games_only=isinstance(agent, programs.WholeGameProgram),
    )


def _fitted(agent: Agent, name: str, own: Rules | None, rules: Rules) -> Agent:
    """The object, if it can play under `rules`."""
    if isinstance(agent, TextAgent):
        return agent.under(rules)
    if isinstance(agent, programs.Program) and own != rules:
        raise InputError(f"{name} plays only {own}, not {rules}")
    if own and (own.game, own.pits) != (rules.game, rules.pits):
        raise InputError(f"the agent {name} was made for {own}, and cannot play {rules}")
    return agent
