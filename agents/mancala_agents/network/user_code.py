"""Finding a user's own code by its name, `MODULE.FACTORY`."""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mancala_env.errors import InputError


def find(name: str) -> Callable[..., Any]:
    """Import it. An exception inside the user's module keeps its own type and traceback."""
    module_name, _, attribute = name.rpartition(".")
    if not all(part.isidentifier() for part in name.split(".")) or not module_name:
        raise InputError(f"expected MODULE.FACTORY, such as my_file.make, not {name!r}")
    if str(Path.cwd()) not in sys.path:  # As `python -m` would have it.
        sys.path.insert(0, str(Path.cwd()))
    if module_name not in sys.modules:
        importlib.invalidate_caches()  # A notebook may have only just written the file.
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise
        raise InputError(
            f"cannot load {name}: there is no module {error.name!r} in the current folder or on "
            "Python's path"
        ) from None
    factory: Callable[..., Any] | None = getattr(module, attribute, None)
    if not callable(factory):
        raise InputError(f"cannot load {name}: {module_name} has no function or class {attribute}")
    return factory
