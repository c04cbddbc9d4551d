"""Digests of the files and the code that a config names, by which a change to one is noticed."""

import ast
import hashlib
import inspect
import symtable
import sys
from collections.abc import Iterable

from mancala_agents.imports import user_code
from mancala_agents.network import checkpoint, tensor_files
from mancala_agents.players import specs
from mancala_env.game.catalogue import is_built_in
from mancala_env.game.fingerprint import play_digest
from mancala_env.game.state import State
from mancala_training.config.schema import Config
from mancala_training.config.users_learner import USERS

Digests = dict[str, str]
"""By the config's key and its value, like `starts mine.txt`, which is how messages name them."""


def of_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def of_starts(config: Config, starts: Iterable[State]) -> Digests:
    """Of the positions, so that a comment or another way to end lines changes nothing."""
    name = config.starts if isinstance(config.starts, str) else None
    return {f"starts {name}": of_text(" ".join(map(str, starts)))} if name else {}


def of_code(config: Config) -> Digests:
    """A user's game, and their network and learner where the source can be found."""
    learner = config.algorithm.removeprefix(USERS) if config.section == "learner" else None
    found = {
        f"the code of {name}": _of_source(name)
        for name in (config.network.factory, learner)
        if name
    }
    if not is_built_in(config.rules.game):
        found[f"the game {config.rules.game}"] = play_digest(config.rules)
    return {name: digest for name, digest in found.items() if digest}


def of_agents(key: str, agents: Iterable[str]) -> Digests:
    found = {f"{key} {agent}": _of_agent(agent) for agent in agents}
    return {name: digest for name, digest in found.items() if digest}


def _of_agent(agent: str) -> str | None:
    info = specs.read(agent)
    if info.spec and info.built_in == "python":
        return _of_source(info.spec.target)
    if info.checkpoint:  # Saved again, equal weights give other bytes.
        weights, _ = tensor_files.read(info.checkpoint.file, checkpoint.FORMAT)
        return tensor_files.digest(weights)
    files = [path for path in info.files if path.is_file()]
    return hashlib.sha256(files[0].read_bytes()).hexdigest() if files else None


def _of_source(target: str) -> str | None:
    """Of a definition and all that it uses from its own file, without comments.

    The rest of the file does not count: it may be the very script that starts a longer run.
    """
    made = user_code.find(target)
    try:
        statements = ast.parse(inspect.getsource(sys.modules[made.__module__])).body
    except (AttributeError, KeyError, OSError, SyntaxError, TypeError):  # As in a notebook.
        return None
    names = {getattr(made, "__name__", target.rpartition(".")[2])}
    source, known = "", 0
    while known < len(names):
        known = len(names)
        source = "\n".join(ast.unparse(each) for each in statements if _defined_by(each) & names)
        names |= _globals_in(symtable.symtable(source, target, "exec"))
    return of_text(source) if source else None


def _defined_by(statement: ast.stmt) -> set[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.Assign(targets=[target, *_]) | ast.AnnAssign(target=target):
            return {node.id for node in ast.walk(target) if isinstance(node, ast.Name)}
    return set()


def _globals_in(scope: symtable.SymbolTable) -> set[str]:
    own = {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global()}
    return own.union(*map(_globals_in, scope.get_children()))
