"""Finding a user's own code by name, and blaming it for its exceptions."""

import importlib
import inspect
import sys
import sysconfig
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from mancala_agents.user_code.installed import is_installed
from mancala_env.errors import AgentError, InputError, suggestion
from mancala_env.game.rules import Rules

_last_folder: Path | None = None  # That of the latest `run_file`.
_imported_before: set[str] = set()  # The modules that no `run_file` brought in.


def find(target: str) -> Any:
    """Import what `MODULE.FACTORY` names. The current folder is searched first."""
    module_name, _, name = target.rpartition(".")
    if not name or not all(module_name.split(".")) or "/" in target or "\\" in target:
        raise InputError(f"expected MODULE.FACTORY, like my_file.MyClass, not {target!r}")
    if str(Path.cwd()) not in sys.path:  # As `python -m` would have it.
        sys.path.insert(0, str(Path.cwd()))
    if _last_folder and _holds(Path.cwd(), _top_level(module_name)):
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


def given_the_rules(
    factory: Callable[..., Any], rules: Rules, arguments: dict[str, object]
) -> Callable[..., Any]:
    """Bind the rules to a parameter called `rules`, or else to a first one that lacks a value."""
    try:
        parameters = inspect.signature(factory).parameters
    except ValueError:  # Compiled code may not tell.
        return partial(factory, rules)
    first = next(iter(parameters.values()), None)
    if "rules" in parameters and first is not parameters["rules"]:
        return partial(factory, rules=rules)
    if first is None or first.kind is first.VAR_KEYWORD:
        return factory
    needs_a_value = first.default is first.empty and first.name not in arguments
    if first.name != "rules" and not needs_a_value:
        return factory
    if first.kind is first.KEYWORD_ONLY:
        return partial(factory, **{first.name: rules})
    return partial(factory, rules)


def run_file(path: Path) -> ModuleType:
    """Import a file under a name of its own.

    It can import the files beside it. Those beside an earlier file are forgotten first, since two
    agents may each have a `utils.py`.
    """
    global _last_folder
    path = path.resolve()
    if _last_folder:
        _forget(_last_folder)
    _imported_before.update(sys.modules)
    _search_first(path.parent)
    _last_folder = path.parent
    importlib.invalidate_caches()

    name = f"_agent_{zlib.crc32(bytes(path)):08x}"
    module = ModuleType(name)
    module.__file__ = str(path)
    sys.modules[name] = module
    cloudpickle.register_pickle_by_value(module)  # No other process could import that name.
    with blamed(str(path)):
        code = compile(path.read_bytes(), path, "exec", dont_inherit=True)
        exec(code, vars(module))
    return module


def _forget(folder: Path) -> None:
    for name in modules_in(folder).keys() - _imported_before:
        del sys.modules[name]
    sys.path[:] = [entry for entry in sys.path if entry != str(folder)]


def _search_first(folder: Path) -> None:
    """Have imports find this folder's modules, even where a user's namesake is imported already."""
    # The standard library comes first, so that one entrant's name cannot break another's import.
    first = [entry for entry in sys.path if entry == sysconfig.get_path("stdlib")]
    first.append(str(folder))
    sys.path[:] = first + [entry for entry in sys.path if entry not in first]

    files = _imported_files()
    from_elsewhere = {_top_level(name): files[name] for name in files.keys() - modules_in(folder)}
    namesakes = {
        name
        for name, file in from_elsewhere.items()
        if _holds(folder, name) and not is_installed(file)
    }
    for name in list(sys.modules):
        if name != "__main__" and _top_level(name) in namesakes:
            del sys.modules[name]


def _top_level(module_name: str) -> str:
    return module_name.partition(".")[0]


def _holds(folder: Path, module: str) -> bool:
    return (folder / f"{module}.py").is_file() or any((folder / module).glob("*.py"))


def modules_in(folder: Path) -> dict[str, Path]:
    """The modules that were imported from this folder as an entry of the path, with their files."""
    return {
        name: Path(file)
        for name, file in _imported_files().items()
        if file.startswith(str(folder / _top_level(name)))
    }


def _imported_files() -> dict[str, str]:
    """The file of each imported module. Lazy modules are left out, since a look would load them."""
    files = {}
    for name, module in list(sys.modules.items()):
        if type(module) is ModuleType and vars(module).get("__file__"):
            files[name] = vars(module)["__file__"]
    return files


@contextmanager
def blamed(who: str) -> Iterator[None]:
    """Name whose code raised. The command line prints the traceback of the cause."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise AgentError(f"{who} raised {type(error).__name__}: {error}") from error
