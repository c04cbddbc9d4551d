"""What a user's Python can read: what its source shows, and what it is seen to do as it runs.

This guards against stale results, and not against malice. Wherever it cannot tell, it says so.
"""

import ast
import os
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple

from mancala_agents.user_code.installed import is_installed

# Modules that open files only through Python, where `watch` sees it. Others, like torch, need not.
_TRANSPARENT = {"numpy", "numba", "scipy", "mancala_env", "mancala_agents"} | (
    sys.stdlib_module_names - {"ctypes", "dbm", "importlib", "runpy", "shelve", "sqlite3"}
)
# Code that uses one of these may depend on something that is no file.
_OPAQUE_NAMES = {"environ", "getenv", "expandvars", "__import__"}
_STARTS_A_PROGRAM = {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.fork"}
_USES_THE_NETWORK = {"socket.connect", "socket.sendto", "socket.bind"}
# What Python and Numba read by themselves while they import and compile.
_SYSTEM_FOLDERS = "/proc/", "/sys/", "/dev/"
_SYSTEM_FILES = ".pyc", ".nbi", ".nbc", "__pycache__", "entry_points.txt"


class Sources(NamedTuple):
    files: set[Path]
    opaque: str  # What in them could read something unseen; empty if nothing.


def sources(file: Path, folder: Path) -> Sources:
    """The file, and every file in `folder` that it may import, directly or not."""
    package = file.relative_to(folder).parts[0] if file.is_relative_to(folder) else file.name
    found = {file} | _files_of_module(folder, package)
    unread = list(found)
    reasons = []
    while unread:
        try:
            modules, names = _used_in(unread.pop())
        except (OSError, SyntaxError, ValueError, RecursionError):
            reasons.append("its source cannot be read")
            continue
        reasons += [f"it uses {name}" for name in names & _OPAQUE_NAMES]
        for module in modules:
            files = _files_of_module(folder, module)
            if not files and module not in _TRANSPARENT:
                reasons.append(f"it imports {module}, whose reading we cannot follow")
            unread += files - found
            found |= files
    # Any one reason will do, but it must be the same one each time.
    return Sources(found, opaque=min(reasons, default=""))


def _files_of_module(folder: Path, module: str) -> set[Path]:
    """The source of a top-level module or package in this folder, if it has one."""
    candidates = folder / f"{module}.py", *(folder / module).rglob("*.py")
    return {each for each in candidates if each.is_file() and not is_installed(each)}


def _used_in(file: Path) -> tuple[set[str], set[str]]:
    """The top-level modules that it imports, and all the names that it mentions."""
    modules: set[str] = set()
    names: set[str] = set()
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            modules |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {alias.name for alias in node.names}
            if node.module and not node.level:
                modules.add(node.module.partition(".")[0])
        elif isinstance(node, ast.Attribute):
            names.add(node.attr)
        elif isinstance(node, ast.Name):
            names.add(node.id)
    return modules, names


def watch(known: Collection[str], harmless: Path, tell: Callable[[str], object]) -> None:
    """From now on, call `tell` the first time that this process uses anything but `known` files.

    `known` holds real paths. The folder `harmless` holds only what can be made again, like a cache.
    """
    has_told = False
    ignored_folders = (*_SYSTEM_FOLDERS, os.path.realpath(harmless) + os.sep)

    def is_unknown(path: str) -> bool:
        if path.startswith(ignored_folders) or path.endswith(_SYSTEM_FILES) or path in sys.path:
            return False
        return path not in known and not is_installed(path)

    def describe(event: str, arguments: tuple[Any, ...]) -> str | None:
        if event in _STARTS_A_PROGRAM:
            return "it starts a program"
        if event in _USES_THE_NETWORK:
            return "it uses the network"
        if event == "open":
            path = _path_read(*arguments)
            if path and is_unknown(path):
                return f"it reads {path}"
        return None

    def audit_hook(event: str, arguments: tuple[Any, ...]) -> None:
        nonlocal has_told
        what = describe(event, arguments)
        if what and not has_told:
            has_told = True
            tell(what)

    sys.addaudithook(audit_hook)


def _path_read(file: Any, mode: object, flags: int) -> str | None:
    """From the arguments of an `open` event. None for a descriptor, or a file that is written."""
    if isinstance(file, int) or flags & (os.O_WRONLY | os.O_TRUNC):
        return None
    return os.path.realpath(os.fsdecode(file))
