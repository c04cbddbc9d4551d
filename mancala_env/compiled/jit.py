"""The decorators behind every compiled function."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numpy as np
from numba.extending import overload

from mancala_env.compiled import dispatchers

_Function = TypeVar("_Function", bound=Callable[..., Any])

_digests: dict[str, str] = {}


as_variable = cast(Callable[[int], int], np.int64)
"""Makes a constant an ordinary int64. Numba would compile a callee again for each constant."""


def track(namespace: dict[str, Any]) -> str:
    """Digest all that a module's kernels compile in: its source, its constants and its imports."""
    name = namespace["__name__"]
    if name not in _digests:
        source = Path(namespace.get("__file__", ""))  # A notebook has no file.
        digest = hashlib.sha256(source.read_bytes() if source.is_file() else b"")
        for part in map(_fingerprint, namespace.values()):
            digest.update(part.encode())
        _digests[name] = digest.hexdigest()[:12]
    return _digests[name]


def _fingerprint(value: object) -> str:
    if isinstance(value, int | float | np.generic | np.dtype):
        return repr(value)
    if isinstance(value, np.ndarray):
        return value.tobytes().hex()
    if isinstance(value, tuple):
        return ",".join(map(_fingerprint, value))
    if isinstance(value, ModuleType):
        constants = (each for name, each in vars(value).items() if name.isupper())
        numbers = [each for each in constants if isinstance(each, int | float)]
        return _digests.get(value.__name__, repr(numbers))
    return _digests.get(getattr(value, "__module__", ""), "")


def _compile(function: _Function, *, inline: bool, keeps_gil: bool = False) -> _Function:
    # Numba's cache watches only a function's own file, but its key includes the qualified name.
    function.__qualname__ += "_" + track(function.__globals__)
    return cast(_Function, dispatchers.dispatcher(function, inline=inline, keeps_gil=keeps_gil))


def kernel(function: _Function) -> _Function:
    """Compile on first call. Kernels check no bounds, allocate nothing and must not recurse."""
    return _compile(function, inline=False)


def brief(function: _Function) -> _Function:
    """A kernel that is over within a microsecond, so that it is not worth releasing the GIL."""
    return _compile(function, inline=False, keeps_gil=True)


def inlined(function: _Function) -> _Function:
    """A small kernel that is always merged into the kernels that call it."""
    return _compile(function, inline=True)


def compiled_as(choose: Callable[..., Any]) -> Callable[[_Function], _Function]:
    """Let kernels call a Python function. `choose` picks its kernel from the arguments' types."""

    def pick(*types: Any) -> Any:
        chosen = choose(*types)
        return getattr(chosen, "py_func", chosen)

    def register(function: _Function) -> _Function:
        options = dispatchers.OPTIONS | {"forceinline": True}
        overload(function, jit_options=options, strict=False)(pick)
        return function

    return register


track(vars(dispatchers))
track(globals())
