"""Turning text like `alphabeta:depth=6` into an agent. `AGENTS` is the table of names."""

import os
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias, cast

from mancala_agents.arena import programs
from mancala_agents.imports import extras, user_code
from mancala_agents.network import checkpoint, pretrained
from mancala_agents.network.file_kinds import kind_of
from mancala_agents.network.forward import Predictor
from mancala_agents.players import manchester, network_files, spec_text, uci
from mancala_agents.players.master import MasterAgent
from mancala_agents.players.network_agent import NetworkAgent
from mancala_agents.players.perfect import PerfectAgent
from mancala_agents.players.scripted import GreedyAgent, HeuristicAgent, RandomAgent
from mancala_agents.players.spec_text import Spec
from mancala_agents.players.text_agent import TextAgent
from mancala_agents.search import alphabeta, graph_search, mcts
from mancala_agents.solver.limits import DEFAULT_MEMORY_MB
from mancala_agents.storage.files import user_path
from mancala_agents.storage.positions import Pits, stated_rules
from mancala_env.agent import Agent, Turn, can_play
from mancala_env.errors import AgentError, InputError, suggestion
from mancala_env.game import letters
from mancala_env.game.rules import Rules, RulesLike, as_rules
from mancala_env.pairs import parse_pairs


class Chooser(Protocol):
    def choose(self, turn: Turn) -> int: ...


AgentLike: TypeAlias = str | Path | Agent | Chooser


class Entry(NamedTuple):
    build: Callable[[Spec, Rules], Any]  # An agent of either kind.
    options: tuple[str, ...] | None = ()  # None takes any.
    # Splits what follows the name into the file or code to load, and the options.
    split: Callable[[str], tuple[str, dict[str, str]]] = lambda text: ("", spec_text.pairs(text))
    rules: Callable[[Spec], Rules | None] = lambda spec: None  # Those that its file states.
    foreign: bool = False  # Whether it is somebody's own code, which may do anything.
    files: Callable[[Spec], list[Path]] = lambda spec: [spec.path] if spec.target else []


def _alphabeta(spec: Spec, rules: Rules) -> Agent:
    seconds = spec.seconds(1) if "seconds" in spec.options else None
    depth = spec.whole("depth", alphabeta.MAX_DEPTH if seconds else 6, 1, alphabeta.MAX_DEPTH)
    return alphabeta.AlphaBetaAgent(rules, depth, seconds)


def _master(spec: Spec, rules: Rules) -> Agent:
    return MasterAgent(rules, spec.seconds(1) if "seconds" in spec.options else None)


def _mcts(spec: Spec, rules: Rules) -> Agent:
    return mcts.MCTSAgent(rules, spec.whole("simulations", 1000, 1, mcts.MAX_SIMULATIONS))


def _perfect(spec: Spec, rules: Rules) -> Agent:
    return PerfectAgent(rules, spec.whole("memory_mb", DEFAULT_MEMORY_MB, 1, 1 << 20))


def _playing(
    network: Predictor, spec: Spec, rules: Rules, seen: frozenset[Pits] = frozenset()
) -> Agent:
    simulations = spec.whole("simulations", 0, 0, graph_search.MAX_SIMULATIONS)
    temperature, endgames = spec.number("temperature", 0), spec.flag("endgames")
    return NetworkAgent(network, rules, simulations, temperature, endgames=endgames, seen=seen)


def _pretrained(spec: Spec, rules: Rules) -> Agent:
    shipped = pretrained.load(rules)
    return _playing(shipped.network, spec, rules, shipped.seen)


def _network_file(spec: Spec, rules: Rules) -> Agent:
    network, seen = network_files.load(spec, rules)
    return _playing(network, spec, rules, seen)


def _sb3(spec: Spec, rules: Rules) -> Agent:
    extras.require("train")
    from mancala_agents.players.sb3 import RecurrentAgent, SB3Agent

    statistics = user_path(spec.options["normalize"]) if "normalize" in spec.options else None
    check, trust = spec.flag("check", True), spec.flag("trust")
    agent = SB3Agent(spec.path, rules, statistics, check=check, trust=trust)
    return cast(Agent, RecurrentAgent(agent)) if agent.is_recurrent else agent


def _sb3_rules(spec: Spec) -> Rules | None:
    extras.require("train")
    from mancala_agents.players import sb3

    return sb3.stated_rules(spec.path, trust=spec.flag("trust"))


def _python(spec: Spec, rules: Rules) -> Agent:
    return _made_by(user_code.find(spec.target), spec, rules)


def _python_file(spec: Spec, rules: Rules) -> Agent:
    module = user_code.run_file(spec.path)
    if hasattr(module, "make"):
        return _made_by(module.make, spec, rules)
    classes = {each for each in vars(module).values() if isinstance(each, type) and can_play(each)}
    classes = {each for each in classes if each.__module__ == module.__name__} or classes
    if len(classes) != 1:
        found = ", ".join(sorted(each.__name__ for each in classes)) or "none"
        raise AgentError(
            f"{spec.path} needs a function make(rules), or just one class with act or choose; "
            f"it has {found}"
        )
    (only,) = classes
    takes_rules = only.__init__ is not object.__init__  # type: ignore[misc]
    return _made_by(only if takes_rules else lambda _: only(), spec, rules)


def _made_by(factory: Callable[..., Agent], spec: Spec, rules: Rules) -> Agent:
    with user_code.blamed(f"agent {spec.text!r}"):
        agent = factory(rules, **spec.arguments())
    if not can_play(agent):
        raise AgentError(f"agent {spec.text!r} has neither act(boards, rng) nor choose(turn)")
    if isinstance(agent, TextAgent):
        return agent.under(rules)
    if not hasattr(agent, "rules"):
        with suppress(AttributeError):  # It may be frozen.
            agent.rules = rules  # type: ignore[attr-defined]
    return agent


def _code_and_arguments(text: str) -> tuple[str, dict[str, str]]:
    target, _, arguments = text.partition(":")
    return target.strip(), parse_pairs(arguments)


def _files_in_command(spec: Spec) -> list[Path]:
    return [Path(word) for word in programs.words_of(spec.target) if os.path.isfile(word)]  # noqa: PTH113


_NETWORK_OPTIONS = ("simulations", "temperature", "endgames")
AGENTS = {
    "random": Entry(lambda _, rules: RandomAgent(rules)),
    "greedy": Entry(lambda _, rules: GreedyAgent(rules)),
    "heuristic": Entry(lambda _, rules: HeuristicAgent(rules)),
    "alphabeta": Entry(_alphabeta, ("depth", "seconds")),
    "mcts": Entry(_mcts, ("simulations",)),
    "perfect": Entry(_perfect, ("memory_mb",)),
    "pretrained": Entry(_pretrained, _NETWORK_OPTIONS),
    "master": Entry(_master, ("seconds",)),
    "sb3": Entry(_sb3, ("normalize", "check", "trust"), spec_text.file_and_options, _sb3_rules),
    "python": Entry(_python, None, _code_and_arguments, foreign=True),
    "uci": Entry(
        uci.make, None, uci.command_and_options, lambda _: letters.RULES, True, _files_in_command
    ),
    "manchester": Entry(
        manchester.make,
        split=lambda command: (command, {}),
        rules=lambda _: manchester.RULES,
        foreign=True,
        files=_files_in_command,
    ),
}
_NETWORK_FILE = Entry(
    _network_file, (*_NETWORK_OPTIONS, *network_files.OPTIONS), rules=network_files.stated_rules
)
_PYTHON_FILE = Entry(_python_file, None, foreign=True)
_SUFFIXES = ".safetensors", ".onnx", ".pt", ".pth", ".py"


def make_agent(spec: str | Path, rules: RulesLike = None) -> Agent:
    """Build the agent that `spec` names, such as "alphabeta:depth=6" or a run folder.

    Without `rules`, a file supplies its own. The agent keeps them as `rules`.
    docs/agents.md lists the specs.
    """
    entry, parsed = _read(spec)
    if (name := built_in_name(spec)) and Path(name, checkpoint.LAST).exists():
        message = f"{name} is the built-in agent; the run in this folder is {spec_for(Path(name))}"
        warnings.warn(message, stacklevel=2)
    return cast(Agent, entry.build(parsed, rules_for([spec], rules)))


def agent_and_name(agent: AgentLike, rules: Rules) -> tuple[Agent, str]:
    """For any use but a match, which is the only one that suits every protocol."""
    if isinstance(agent, programs.OpensItself) or built_in_name(agent) == "manchester":
        what = "play outside the matches of evaluate and tournament"
        raise InputError(programs.cannot(name_of(agent), what))
    if isinstance(agent, str | Path):
        return make_agent(agent, rules), name_of(agent)
    if isinstance(agent, type):
        raise InputError(f"{agent.__name__} is a class; an agent is an object made from it")
    if not can_play(agent):
        raise InputError(f"an agent is a spec, or has a method act or choose, unlike {agent!r}")
    if isinstance(agent, TextAgent):
        return agent.under(rules), name_of(agent)
    name, own = name_of(agent), rules_of(agent)
    if own and (own.game, own.pits) != (rules.game, rules.pits):
        raise InputError(f"the agent {name} was made for {own}, and cannot play {rules}")
    return cast(Agent, agent), name


def name_of(agent: AgentLike) -> str:
    if isinstance(agent, Path):
        return spec_for(agent)
    if isinstance(agent, programs.Program):
        return agent.name
    return agent if isinstance(agent, str) else type(agent).__name__


def is_foreign(agent: AgentLike) -> bool:
    """Whether it is a spec for a user's own code, or for a program."""
    return any(entry.foreign for entry, _ in _specs([agent]))


def is_program(agent: AgentLike) -> bool:
    return isinstance(agent, programs.Program) or built_in_name(agent) in ("uci", "manchester")


def is_python_file(agent: AgentLike) -> bool:
    return is_foreign(agent) and not built_in_name(agent)


def built_in_name(spec: object) -> str | None:
    """The name in `AGENTS` that a spec starts with. It wins over a file of that name."""
    name = spec.strip().partition(":")[0] if isinstance(spec, str) else None
    return name if name in AGENTS else None


def spec_for(path: Path) -> str:
    """The spec that names this path, and not a built-in agent or an option of a command."""
    text = str(path)
    return f".{os.sep}{text}" if built_in_name(text) or text.startswith("-") else text


def _read(spec: str | Path) -> tuple[Entry, Spec]:
    if not isinstance(spec, str | Path):
        raise InputError(f"an agent spec is text or a path, not {spec!r}")
    if name := built_in_name(spec):
        entry = AGENTS[name]
        parsed = Spec(str(spec), *entry.split(str(spec).strip().partition(":")[2]))
    else:
        parsed = Spec(str(spec), str(spec), {}) if isinstance(spec, Path) else _file_spec(spec)
        entry = _PYTHON_FILE if parsed.path.suffix.lower() == ".py" else _NETWORK_FILE
    if entry.options is not None:
        parsed.check_options(entry.options)
    return entry, parsed


def _file_spec(text: str) -> Spec:
    file, options = spec_text.file_and_options(text)
    looks_like_one = file.endswith(_SUFFIXES) or Path(file).name != file
    if not file.strip() or not (looks_like_one or spec_text.exists(file)):
        hint = suggestion(text.strip().partition(":")[0], AGENTS)
        raise InputError(f"unknown agent {text!r}, and no such checkpoint. {hint}")
    return Spec(text, file, options)


def _specs(agents: Iterable[AgentLike] | None) -> list[tuple[Entry, Spec]]:
    return [_read(agent) for agent in agents or () if isinstance(agent, str | Path)]


def rules_of(agent: AgentLike) -> Rules | None:
    """The rules that an object was made for, or that a spec's file states."""
    if isinstance(agent, str | Path):
        entry, spec = _read(agent)
        return entry.rules(spec)
    own = getattr(agent, "rules", None)
    return own if isinstance(own, Rules) else None


def rules_for(agents: Iterable[AgentLike], rules: RulesLike, *files: object) -> Rules:
    """The rules given, or else the first that an agent or a file states, or else the defaults.

    An object with no network that has only the default rules may never have been given any.
    """
    if rules is not None:
        return as_rules(rules)
    for agent in agents:
        trained = isinstance(agent, str | Path) or hasattr(agent, "predict")
        if (own := rules_of(agent)) and (trained or own != Rules()):
            return own
    return next(filter(None, map(stated_rules, files)), Rules())


def files_of(agents: Iterable[AgentLike] | None) -> list[Path]:
    """The files and folders that these agents are loaded from."""
    return [path for entry, spec in _specs(agents) for path in entry.files(spec)]


def checkpoint_path(agent: AgentLike) -> Path | None:
    """The checkpoint or run folder that a spec names, if it names one."""
    paths = (spec.path for entry, spec in _specs([agent]) if entry is _NETWORK_FILE)
    return next((path for path in paths if kind_of(path)[0] == "checkpoint"), None)


def options_of(spec: str) -> dict[str, str]:
    return _read(spec)[1].options
