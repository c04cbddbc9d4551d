"""Digests of the files and the code that a config names, by which a change to one is noticed."""

import hashlib
import sys
from collections.abc import Iterable
from importlib.metadata import version

from mancala_agents.network import checkpoint, tensor_files
from mancala_agents.players import specs
from mancala_agents.players.info import AgentInfo, Code
from mancala_agents.storage.digests import of_files, of_parts
from mancala_agents.user_code import loading
from mancala_env.game.catalogue import is_built_in
from mancala_env.game.fingerprint import play_digest
from mancala_env.game.rules import game_of
from mancala_env.game.state import State
from mancala_training.config import definitions, digests_0_2, source_files
from mancala_training.config.schema import USERS, Config

Digests = dict[str, str]
"""By the config's key and its value, like `starts mine.txt`, which is how messages name them.

A digest that holds only under one version of Python or torch begins with that version and a colon.
"""

CODE = "the code behind"
_PYTHON = f"python {sys.version_info.major}.{sys.version_info.minor}"


def changed(stored: Digests, now: Digests) -> list[str]:
    """The names whose digests differ, of those that can be compared."""
    comparable = [
        name
        for name in stored
        if name in now and _version_in(stored[name]) == _version_in(now[name])
    ]
    return [name for name in comparable if stored[name] != now[name]]


def _version_in(digest: str) -> str:
    return digest.rpartition(":")[0]


def of_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def of_starts(config: Config, starts: Iterable[State]) -> Digests:
    """Of the positions, so that a comment or another way to end lines changes nothing."""
    if not (config.starts and isinstance(config.starts, str)):
        return {}  # A list of starts is part of the config itself.
    return {f"starts {config.starts}": of_text(" ".join(map(str, starts)))}


def users_code(config: Config) -> list[str]:
    """The `MODULE.FACTORY` of the config's own network and learner."""
    learner = config.algorithm.removeprefix(USERS) if config.section == "learner" else None
    return [target for target in (config.network.factory, learner) if target]


def of_code(config: Config) -> Digests:
    """A user's game, network and learner."""
    found = {}
    if not is_built_in(config.rules.game):
        game = game_of(config.rules)
        found[f"the game {game.name}"] = play_digest(config.rules)
        kernels = definitions.digest(game.legal, game.move, game.leftovers)
        found[f"{CODE} the game {game.name}"] = f"{_PYTHON}:{kernels}"
    for target in users_code(config):
        found[f"{CODE} {target}"] = _of_target(target)
    return found


def of_layers(factory: str, module: object) -> Digests:
    """Of a module's layers as torch prints them, in case its code reads their sizes from a file."""
    layers = of_text(definitions.without_addresses(repr(module)))
    torch_release = version("torch").partition("+")[0]
    return {f"the network that {factory} builds": f"torch {torch_release}:{layers}"}


def of_agents(key: str, agents: Iterable[str]) -> Digests:
    found = {}
    for agent in agents:
        info = specs.read(agent)
        if info.checkpoint:  # Saved again, equal weights give other bytes.
            weights, _ = tensor_files.read(info.checkpoint.file, checkpoint.FORMAT)
            found[f"{key} {agent}"] = tensor_files.digest(weights)
        if digest := _of_code_and_files(info):
            found[f"{key} {agent}, or something that it uses,"] = digest
    return found


def as_of_0_2(config: Config, agents: dict[str, list[str]]) -> Digests:
    """What release 0.2 stored in place of today's digests of code. `agents` are by their key."""
    found = {f"the code of {each}": digests_0_2.of_source(each) for each in users_code(config)}
    for key in agents:
        for agent in agents[key]:
            info = specs.read(agent)
            files = [path for path in info.files if path.is_file()]
            if info.spec and info.code is Code.MODULE:
                found[f"{key} {agent}"] = digests_0_2.of_source(info.spec.target)
            elif files and not info.checkpoint:
                found[f"{key} {agent}"] = hashlib.sha256(files[0].read_bytes()).hexdigest()
    return {name: digest for name, digest in found.items() if digest}


def _of_code_and_files(info: AgentInfo) -> str | None:
    """Of an agent's code, and of its files other than a checkpoint."""
    if info.spec and info.code is Code.MODULE:
        return _of_target(info.spec.target)
    if info.code is Code.FILE:
        return source_files.of_script(info.files[0])
    network = _of_target(info.options["network"]) if "network" in info.options else ""
    if info.checkpoint or not info.files:
        return network
    code = [network]
    if "observe" in info.options:
        code.append(_of_target(info.options["observe"]))
    digest = of_parts(of_files(info.files), *code)
    needed_version = max(map(_version_in, code))  # Python's, if any of the code depends on it.
    return f"{needed_version}:{digest}"


def _of_target(target: str) -> str:
    """Of the code behind a `MODULE.FACTORY`."""
    made = loading.find(target)
    module = target.rpartition(".")[0]
    if definitions.is_importable(module):
        return source_files.of_module(module)
    return f"{_PYTHON}:{definitions.digest(made)}"
