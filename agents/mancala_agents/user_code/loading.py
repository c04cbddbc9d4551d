"""Finding a user's own code by name, and blaming it for its exceptions."""

import importlib
import sys
import sysconfig
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from mancala_agents.user_code.installed import is_installed
from mancala_env.errors import AgentError, InputError, suggestion

_file_folders: list[str] = []  # That of the latest file.
_known_before: set[str] = set()


def find(target: str) -> Any:
    """Import what `MODULE.FACTORY` names. The current folder is searched first."""
    module_name, _, name = target.rpartition(".")
    if not name or not all(module_name.split(".")) or "/" in target or "\\" in target:
        raise InputError(f"expected MODULE.FACTORY, like my_file.MyClass, not {target!r}")
    if str(Path.cwd()) not in sys.path:  # As `python -m` would have it.
        sys.path.insert(0, str(Path.cwd()))
    if _file_folders and _holds(Path.cwd(), module_name.partition(".")[0]):
        _search_first(Path.cwd())  # An agent's file may have brought a module of the same name.
    importlib.invalidate_caches()  # A notebook may have only just written the file.
    with blamed(f"importing {module_name!r}"):
        try:
            module = importlib.import_module(module_name)
        except ModuleNotFoundError as error:
            if not f"{module_name}.".startswith(f"{error.name}."):
                raise  # The module is there, and one of its own imports failed.
            module = None
    if module is None:
        raise AgentError(
            f"there is no module {module_name!r} for {target!r}, in {Path.cwd()} or installed"
        )
    if not hasattr(module, name):
        known = [each for each, value in vars(module).items() if callable(value)]
        raise AgentError(f"the module {module_name!r} has no {name!r}. {suggestion(name, known)}")
    return getattr(module, name)


def run_file(path: Path) -> ModuleType:
    """Import a file under a name of its own. It can import the files beside it, and no others'."""
    path = path.resolve()
    for folder in _file_folders:
        for name in modules_in(Path(folder)).keys() - _known_before:
            del sys.modules[name]
    _known_before.update(sys.modules)
    sys.path[:] = [each for each in sys.path if each not in _file_folders]
    _search_first(path.parent)
    _file_folders[:] = [str(path.parent)]
    importlib.invalidate_caches()
    name = f"_agent_{zlib.crc32(bytes(path)):08x}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    cloudpickle.register_pickle_by_value(module)  # No other process could import that name.
    with blamed(str(path)):
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module


def _search_first(folder: Path) -> None:
    """Have imports find this folder's modules, even where a user's namesake is imported already."""
    # The standard library comes first, so that one entrant's name cannot break another's import.
    first = [*(each for each in sys.path if each == sysconfig.get_path("stdlib")), str(folder)]
    sys.path[:] = first + [each for each in sys.path if each not in first]
    files = _imported_files()
    from_elsewhere = {
        name.partition(".")[0]: files[name] for name in files.keys() - modules_in(folder)
    }
    namesakes = {
        name
        for name, file in from_elsewhere.items()
        if _holds(folder, name) and not is_installed(file)
    }
    for name in list(sys.modules):
        if name != "__main__" and name.partition(".")[0] in namesakes:
            del sys.modules[name]


def _holds(folder: Path, module: str) -> bool:
    return (folder / f"{module}.py").is_file() or any((folder / module).glob("*.py"))


def modules_in(folder: Path) -> dict[str, Path]:
    """The modules that were imported from this folder as an entry of the path, with their files."""
    return {
        name: Path(file)
        for name, file in _imported_files().items()
        if file.startswith(str(folder / name.partition(".")[0]))
    }


def _imported_files() -> dict[str, str]:
    modules = {name: each for name, each in list(sys.modules.items()) if type(each) is ModuleType}
    return {name: file for name, each in modules.items() if (file := vars(each).get("__file__"))}


@contextmanager
def blamed(who: str) -> Iterator[None]:
    """Name whose code raised. The command line prints the traceback of the cause."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise AgentError(f"{who} raised {type(error).__name__}: {error}") from error
