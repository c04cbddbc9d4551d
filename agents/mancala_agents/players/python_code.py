"""A user's own Python as a player: `FILE.py`, or `python:MODULE.FACTORY`."""

import os
from collections.abc import Callable
from contextlib import chdir, suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from mancala_agents.players.info import Contents
from mancala_agents.players.spec_text import Spec
from mancala_agents.players.text_agent import TextAgent
from mancala_agents.user_code import loading
from mancala_env.agent import Agent, can_play
from mancala_env.errors import AgentError, InputError
from mancala_env.game.rules import Rules
from mancala_env.pairs import parse_pairs

_PLAYER_METHODS = "act", "begin", "choose", "close"


def factory_and_arguments(text: str) -> tuple[str, dict[str, str]]:
    target, _, arguments = text.partition(":")
    return target.strip(), parse_pairs(arguments)


def read_module(spec: Spec) -> Contents:
    """Find its file, without importing it."""
    module = Path(*spec.target.split(".")[:-1])
    for file in (module / "__init__.py", Path(f"{module}.py")):
        if os.path.isfile(file):  # noqa: PTH113  (Path's raises for an overlong name)
            return Contents((file,), folder=Path.cwd())
    return Contents(hidden_inputs="its module is not in the current folder")


def from_module(spec: Spec, rules: Rules) -> Agent:
    return _made_by(loading.find(spec.target), spec, rules, spec.arguments())


def read_file(spec: Spec) -> Contents:
    """Find the file, without running it."""
    if not spec.path.is_file():
        raise InputError(f"there is no file {spec.path}")
    return Contents((spec.path,), folder=spec.path.resolve().parent)


def from_file(spec: Spec, rules: Rules) -> Agent:
    """It loads in its own folder, where its author tried it, and so finds the files beside it."""
    path = spec.path.resolve()
    arguments = spec.arguments()
    if path.parent != Path.cwd():
        arguments = {name: _absolute_if_a_path(value) for name, value in arguments.items()}
    with chdir(path.parent):
        factory = _factory_in(loading.run_file(path), spec)
        return _made_by(factory, spec, rules, arguments)


def in_its_folder(agent: Agent, file: Path) -> Any:
    """The agent of a file, made to play in that file's folder too.

    The current folder is that of the whole process, so this is only for commands that have the
    process to themselves. Our own classes read no files, and stay as they are.
    """
    folder = file.resolve().parent
    if folder == Path.cwd() or type(agent).__module__.startswith("mancala_agents."):
        return agent
    return _InFolder(agent, folder)


class _InFolder:
    """Has just the player's methods that the agent has, since those tell what kind it is."""

    def __init__(self, agent: Agent, folder: Path) -> None:
        self.__wrapped__ = agent
        for method in _PLAYER_METHODS:
            if hasattr(agent, method):
                setattr(self, method, partial(_call_in, folder, agent, method))


def _call_in(folder: Path, agent: Agent, method: str, *arguments: object) -> Any:
    with chdir(folder):
        return getattr(agent, method)(*arguments)


def _absolute_if_a_path(value: object) -> object:
    """An option such as `weights=runs/1.npy` was typed in the current folder."""
    if not isinstance(value, str) or not os.path.exists(value):  # noqa: PTH110
        return value
    path = Path(value)
    is_a_bare_word = path.name == value and not path.suffix
    if is_a_bare_word and path.is_dir():  # Like `mode=fast`, where a folder happens to be `fast`.
        return value
    return str(path.absolute())


def _factory_in(module: ModuleType, spec: Spec) -> Any:
    if hasattr(module, "make"):
        return module.make
    classes = {each for each in vars(module).values() if isinstance(each, type) and can_play(each)}
    defined_here = {each for each in classes if each.__module__ == module.__name__}
    if defined_here:  # Then any that it imports are only its parts.
        classes = defined_here
    if len(classes) != 1:
        found = ", ".join(sorted(each.__name__ for each in classes)) or "none"
        raise AgentError(
            f"{spec.path} needs a function make(rules), or just one class with act or choose; "
            f"it has {found}"
        )
    return classes.pop()


def _made_by(
    factory: Callable[..., Agent], spec: Spec, rules: Rules, arguments: dict[str, object]
) -> Agent:
    with loading.blamed(f"agent {spec.text!r}"):
        agent: Agent = loading.given_the_rules(factory, rules, arguments)(**arguments)
    if not can_play(agent):
        raise AgentError(f"agent {spec.text!r} has neither act(boards, rng) nor choose(turn)")
    if isinstance(agent, TextAgent):
        return agent.under(rules)
    if not hasattr(agent, "rules"):
        with suppress(AttributeError):  # It may be frozen.
            agent.rules = rules  # type: ignore[attr-defined]
    return agent
