"""Finding a user's own code by name, and blaming it for its exceptions."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mancala_env.errors import AgentError, InputError, suggestion


def find(target: str) -> Any:
    """Import what `MODULE.FACTORY` names. The current folder is searched first."""
    module_name, _, name = target.rpartition(".")
    if not name or not all(module_name.split(".")) or "/" in target or "\\" in target:
        raise InputError(f"expected MODULE.FACTORY, like my_file.MyClass, not {target!r}")
    if str(Path.cwd()) not in sys.path:  # As `python -m` would have it.
        sys.path.insert(0, str(Path.cwd()))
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


@contextmanager
def blamed(who: str) -> Iterator[None]:
    """Name whose code raised. The command line prints the traceback of the cause."""
    try:
        yield
    except Exception as error:
        raise AgentError(f"{who} raised {type(error).__name__}: {error}") from error
