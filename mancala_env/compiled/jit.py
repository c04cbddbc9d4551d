"""The decorators behind every compiled function."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])

_digests: dict[str, str] = {}


def track(namespace: dict[str, Any]) -> str:
    """Digest a module's source together with that of every kernel module that it imports."""
    name = namespace["__name__"]
    if name not in _digests:
        imported = {
            value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
            for value in namespace.values()
        }
        digest = hashlib.sha256(Path(namespace["__file__"]).read_bytes())
        for module in sorted(imported & _digests.keys()):
            digest.update(_digests[module].encode())
        _digests[name] = digest.hexdigest()[:12]
    return _digests[name]


def _compile(function: _Function, *, inline: bool) -> _Function:
    # Numba's cache watches only a function's own file, but its key includes the qualified name.
    function.__qualname__ += "_" + track(function.__globals__)
    # Without Numba's runtime kernels cannot allocate, and threads share no reference counts.
    compiled = numba.njit(
        nogil=True, error_model="numpy", forceinline=inline, no_cfunc_wrapper=True, _nrt=False
    )(function)
    with suppress(RuntimeError):  # No writable cache folder: compile in each process instead.
        compiled.enable_caching()
    return cast(_Function, compiled)


def kernel(function: _Function) -> _Function:
    """Compile on first call. Kernels check no bounds, allocate nothing and must not recurse."""
    return _compile(function, inline=False)


def inlined(function: _Function) -> _Function:
    """A small kernel that is always merged into the kernels that call it."""
    return _compile(function, inline=True)


track(globals())
