"""Telling whether the language model that a user's file makes is the one that it made before."""

import os
import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import FunctionType, MethodType, ModuleType
from typing import Any

from mancala_agents.players.info import AgentInfo
from mancala_agents.storage import digests
from mancala_agents.user_code import dependencies
from mancala_agents.user_code.installed import is_installed

# The environment variables by which client libraries choose a model or a server.
_CHOOSES_A_MODEL = re.compile("MODEL|URL|ENDPOINT|API_BASE|DEPLOYMENT|_HOST")
_QUOTED = re.compile(r"""["']([^"'\n{}\0]{1,200})["']""")
_LEVELS = 4  # Enough for a function, a client that it uses, and that client's settings.
_PLAIN = str, bytes, int, float, Path, type(None)


def digest_of(model: Callable[[str], str], agent: AgentInfo) -> str:
    """Of its source, the environment's variables that it may read, and its settings as loaded."""
    source = _source_of(agent)
    variables = {
        name: value
        for name, value in sorted(os.environ.items())
        if _CHOOSES_A_MODEL.search(name) or re.search(rf"""["'$]{re.escape(name)}\b""", source)
    }
    return digests.of_parts(source, variables, _settings(model))


def named_files(agent: AgentInfo) -> list[Path]:
    """The files that its source or its options name, and that it may read at any call."""
    names = [*_QUOTED.findall(_source_of(agent)), *agent.options.values()]
    folders = [agent.folder, Path()] if agent.folder else [Path()]
    paths = [folder / name for name in names for folder in folders]
    return list(filter(os.path.isfile, paths))


def _source_of(agent: AgentInfo) -> str:
    if agent.folder is None:
        return ""
    files = sorted(dependencies.sources(agent.files[0].resolve(), agent.folder).files)
    return "".join(file.read_text("utf-8", "replace") for file in files)


def _settings(model: object) -> list[object]:
    """The text and the numbers that it holds, such as a model's name from a config file.

    This is a breadth-first walk of the objects that it refers to.
    """
    found: list[object] = []
    level = [model]
    visited: dict[int, object] = {}  # By id. Holding the objects keeps their ids from being reused.
    for _ in range(_LEVELS):
        parts = [part for thing in level for part in _parts_of(thing)]
        level = []
        for name, thing in parts:
            if isinstance(thing, _PLAIN):
                found.append((name, thing))
            elif hasattr(type(thing), "state_dict"):
                # Weights in memory could be any, so make a digest that matches no other.
                found.append(secrets.token_hex())
            elif id(thing) not in visited:
                visited[id(thing)] = thing
                level.append(thing)
    return found


def _parts_of(thing: Any) -> list[tuple[object, object]]:
    """What it holds, by name or by number."""
    if isinstance(thing, dict):
        return [(key, each) for key, each in thing.items() if isinstance(key, _PLAIN)]
    if isinstance(thing, list | tuple):
        return list(enumerate(thing))
    if isinstance(thing, partial):
        return [*_parts_of(thing.func), *enumerate(thing.args), *thing.keywords.items()]
    if isinstance(thing, MethodType):
        return [*_parts_of(thing.__func__), *_parts_of(thing.__self__)]
    if isinstance(thing, FunctionType):
        return _parts_of_function(thing)
    if isinstance(thing, ModuleType):
        file = vars(thing).get("__file__")
        return _named(vars(thing)) if file and not is_installed(file) else []
    parts = _named(getattr(thing, "__dict__", {}))
    call = vars(type(thing)).get("__call__")
    if isinstance(call, FunctionType):
        parts += _parts_of_function(call)
    return parts


def _parts_of_function(function: FunctionType) -> list[tuple[object, object]]:
    held = [function.__defaults__, function.__kwdefaults__]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # It has no value yet.
            held.append(cell.cell_contents)
    parts: list[tuple[object, object]] = list(enumerate(held))
    if not is_installed(function.__code__.co_filename):
        parts += _named(function.__globals__)
    return parts


def _named(namespace: Any) -> list[tuple[object, object]]:
    return [(name, each) for name, each in namespace.items() if not name.startswith("__")]
