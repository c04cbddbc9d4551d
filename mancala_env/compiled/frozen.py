"""Pinning down what a kernel does, wherever it was written: in a package, a script or a notebook.

Numba reads a kernel's globals only when it compiles. By then a notebook may have changed them. So
a user's kernel is copied with the values that it has now, and the digest is of that copy.
"""

import hashlib
from collections.abc import Callable, Iterator
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from mancala_env.compiled import dispatchers


def digest_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def is_ours(kernel: Any) -> bool:
    return hasattr(kernel, "py_func") and kernel.py_func.__module__.startswith("mancala_env.")


def frozen(kernel: Callable[..., Any]) -> tuple[Callable[..., Any], str]:
    """A kernel that cannot change, and a digest of its code with all that the code uses."""
    function = getattr(kernel, "py_func", kernel)
    code, scope = function.__code__, function.__globals__
    names = sorted({name for each in _nested(code) for name in each.co_names})
    used = {name: _pinned(scope[name], names) for name in names if name in scope}
    cells = [_pinned(cell.cell_contents, names) for cell in function.__closure__ or ()]
    defaults = [_pinned(value, names) for value in function.__defaults__ or ()]
    digest = digest_of(_text(code), [text for _, text in (*used.values(), *cells, *defaults)])
    if is_ours(kernel):
        return kernel, digest
    copy = FunctionType(
        code,
        {"__name__": function.__module__} | {name: value for name, (value, _) in used.items()},
        function.__name__,
        tuple(value for value, _ in defaults),
        tuple(CellType(value) for value, _ in cells),
    )
    copy.__qualname__ = f"{function.__name__}_{digest}"  # Part of the key in Numba's cache.
    return dispatchers.dispatcher(copy, inline=True), digest


def _pinned(value: Any, names: list[str]) -> tuple[Any, str]:
    if isinstance(value, ModuleType | type):  # Only what the code may read from it counts.
        members = vars(value)
        read = [name for name in names if name in members]
        parts = [_pinned(members[name], [n for n in names if n != name])[1] for name in read]
        return value, digest_of(value.__name__, parts)
    if hasattr(value, "py_func"):
        return frozen(value)
    if isinstance(value, FunctionType):
        return value, _text(value.__code__)
    if isinstance(value, np.ndarray):
        return value.copy(), digest_of(value.dtype, value.shape, value.tobytes())
    if isinstance(value, tuple):
        return value, digest_of([_pinned(each, names)[1] for each in value])
    return value, getattr(value, "__name__", None) or repr(value)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _text(code: CodeType) -> str:
    """Comments, line numbers and file names play no part."""
    constants = [_text(each) if isinstance(each, CodeType) else each for each in code.co_consts]
    return digest_of(code.co_code, code.co_names, constants)
