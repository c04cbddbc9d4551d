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

# These open files only through Python, where `watch` sees it. Others, such as torch, need not.
_TRANSPARENT = {"numpy", "numba", "scipy", "mancala_env", "mancala_agents"} | (
    sys.stdlib_module_names - {"ctypes", "dbm", "importlib", "runpy", "shelve", "sqlite3"}
)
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
    """The file, and all in `folder` that it may import, directly or not."""
    package = file.relative_to(folder).parts[0] if file.is_relative_to(folder) else file.name
    found = {file} | _files_of_module(folder, package)
    waiting = list(found)
    opaque = []
    while waiting:
        try:
            modules, names = _used_in(waiting.pop())
        except (OSError, SyntaxError, ValueError, RecursionError):
            opaque.append("its source cannot be read")
            continue
        opaque += [f"it uses {name}" for name in names & _OPAQUE_NAMES]
        for module in modules:
            own = _files_of_module(folder, module)
            if not own and module not in _TRANSPARENT:
                opaque.append(f"it imports {module}, whose reading we cannot follow")
            waiting += own - found
            found |= own
    return Sources(found, min(opaque, default=""))


def _files_of_module(folder: Path, module: str) -> set[Path]:
    """The source of a top-level module or package in this folder, if it has one."""
    candidates = folder / f"{module}.py", *(folder / module).rglob("*.py")
    return {each for each in candidates if each.is_file() and not is_installed(each)}


def _used_in(file: Path) -> tuple[set[str], set[str]]:
    """The top-level modules that it imports, and all the names that it mentions."""
    modules, names = set(), set()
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
    """From now on, `tell` of the first thing that this process takes from beyond the `known` files.

    Those are real paths. The folder `harmless` holds only what can be made again.
    """
    told = False
    ignored = (*_SYSTEM_FOLDERS, os.path.realpath(harmless) + os.sep)

    def is_unknown(path: str) -> bool:
        is_the_systems = (
            path.startswith(ignored) or path.endswith(_SYSTEM_FILES) or path in sys.path
        )
        return not (path in known or is_the_systems or is_installed(path))

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        nonlocal told
        what = ""
        if event in _STARTS_A_PROGRAM:
            what = "it starts a program"
        elif event in _USES_THE_NETWORK:
            what = "it uses the network"
        elif event == "open" and (path := _path_read(*arguments)) and is_unknown(path):
            what = f"it reads {path}"
        if what and not told:
            told = True
            tell(what)

    sys.addaudithook(hear)


def _path_read(file: Any, mode: object, flags: int) -> str | None:
    if isinstance(file, int) or flags & (os.O_WRONLY | os.O_TRUNC):
        return None
    return os.path.realpath(os.fsdecode(file))
