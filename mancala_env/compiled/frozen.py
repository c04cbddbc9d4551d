"""Pinning down what a kernel does, wherever it was written: in a package, a script or a notebook.

Numba reads a kernel's globals only when it compiles. By then a notebook may have changed them. So
a user's kernel is copied with the values that it has now, and the digest is of that copy.

Only the kinds of value listed in `_pinned` can be vouched for. Anything else may stand for code
that we cannot see, as a function under Numba's `overload` does. A kernel that reaches such a value
has no digest, and nothing that comes of it may be cached.
"""

import builtins
import dis
import hashlib
import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, EnumType
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numba
import numpy as np

from mancala_env.compiled import dispatchers

_LIBRARIES = (builtins, math, operator, np, numba)  # Numba brings its own code for these.
_PLAIN_TYPES = (bool, int, float, complex, str, bytes, type(None))
_Path = tuple[str, ...]  # The attributes that code reads from a value, one after another.


class Pinned(NamedTuple):
    """A value that cannot change, with its digest. With no digest, it may stand for anything."""

    value: Any
    digest: str | None


def digest_of(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def is_ours(thing: object) -> bool:
    return str(getattr(thing, "__module__", "")).startswith("mancala_env.")


def frozen(kernel: Callable[..., Any], callers: tuple[object, ...] = ()) -> Pinned:
    """A kernel that cannot change, and a digest of its code with all that the code uses."""
    if kernel in callers:
        return Pinned(kernel, None)
    callers = (*callers, kernel)
    function = getattr(kernel, "py_func", kernel)
    code = function.__code__
    scope = function.__globals__
    paths = _paths_read(code)
    used = {name: _pinned(scope[name], paths[name], callers) for name in paths if name in scope}
    cells = [
        _pinned(cell.cell_contents, paths[name], callers)
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True)
    ]
    defaults = [_pinned(value, [()], callers) for value in function.__defaults__ or ()]
    digest = _combined([_text(code), list(used)], [*used.values(), *cells, *defaults])
    if is_ours(kernel) and kernel is not function:  # Our compiled functions never change.
        return Pinned(kernel, digest)
    if _libraries_are_extended():
        digest = None
    copy = FunctionType(
        code,
        {"__name__": function.__module__} | {name: each.value for name, each in used.items()},
        function.__name__,
        tuple(each.value for each in defaults),
        tuple(CellType(each.value) for each in cells),
    )
    copy.__qualname__ = f"{function.__name__}_{digest}"  # Part of the key in Numba's cache.
    return Pinned(dispatchers.dispatcher(copy, inline=True, cached=digest is not None), digest)


def _pinned(value: Any, paths: Sequence[_Path], callers: tuple[object, ...]) -> Pinned:
    """`paths` says what the code reads from the value. `callers` is for noticing recursion."""
    if type(value) in _PLAIN_TYPES or isinstance(value, np.dtype):
        return Pinned(value, repr(value))
    if isinstance(value, np.ndarray | np.generic):
        return Pinned(value.copy(), digest_of(value.dtype, value.shape, value.tobytes()))
    if isinstance(value, tuple):
        members = [_pinned(each, [()], callers) for each in value]
        make = getattr(value, "_make", tuple)
        digest = _combined(getattr(value, "_fields", None), members)
        return Pinned(make(each.value for each in members), digest)
    if isinstance(value, ModuleType):
        return _pinned_module(value, paths, callers)
    if numba.extending.is_jitted(value):
        return frozen(value, callers)
    if isinstance(value, Enum):
        return Pinned(value, _combined(value.name, [_pinned(type(value), [()], callers)]))
    if isinstance(value, EnumType):
        choices: dict[str, Enum] = dict(value.__members__)
        members = [_pinned(each.value, [()], callers) for each in choices.values()]
        return Pinned(value, _combined(list(choices), members))
    if isinstance(value, type) and hasattr(value, "_field_defaults"):  # A named tuple's class.
        defaults = [_pinned(each, [()], callers) for each in value._field_defaults.values()]
        return Pinned(value, _combined(value._fields, defaults))  # type: ignore[attr-defined]
    if _is_from_a_library(value) or (callable(value) and is_ours(value)):
        return Pinned(value, digest_of(getattr(value, "__module__", None), _name_of(value)))
    return Pinned(value, None)


def _pinned_module(
    module: ModuleType, paths: Sequence[_Path], callers: tuple[object, ...]
) -> Pinned:
    """A stand-in with just the attributes that the code reads."""
    if () in paths:  # The module itself is passed on, so any part of it may be read.
        return Pinned(module, None)
    members = {}
    for name in dict.fromkeys(path[0] for path in paths):
        if hasattr(module, name):
            further = [path[1:] for path in paths if path[0] == name]
            members[name] = _pinned(getattr(module, name), further, callers)
    stand_in = ModuleType(f"{module.__name__} (frozen)")  # Pickle would import the true name.
    vars(stand_in).update({name: each.value for name, each in members.items()})
    return Pinned(stand_in, _combined(list(members), list(members.values())))


def _combined(label: object, parts: Sequence[Pinned]) -> str | None:
    digests = [part.digest for part in parts]
    return None if None in digests else digest_of(label, digests)


def _name_of(value: object) -> str:
    return str(getattr(value, "__name__", value))


def _is_from_a_library(value: object) -> bool:
    name = _name_of(value)
    return any(vars(library).get(name) is value for library in _LIBRARIES)


def _libraries_are_extended() -> bool:
    """Whether other code has given Numba its own meaning for an operator, a method or the like."""
    return any(
        function is None or _is_from_a_library(function)
        for function in dispatchers.overloaded_by_others()
    )


def _paths_read(code: CodeType) -> dict[str, list[_Path]]:
    """How the code uses each name from outside. `a.b.c` gives `a` the path `("b", "c")`."""
    chains: list[list[str]] = []
    for part in _nested(code):
        chain: list[str] = []
        for step in dis.get_instructions(part):
            if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
                chain = [step.argval]
                chains.append(chain)
            elif step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                chain.append(step.argval)
            elif step.opname != "EXTENDED_ARG":
                chain = []
    paths = defaultdict(list)
    for name, *attributes in chains:
        paths[name].append(tuple(attributes))
    return paths


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _text(code: CodeType) -> str:
    """Comments, line numbers and file names play no part."""
    constants = [_text(each) if isinstance(each, CodeType) else each for each in code.co_consts]
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return digest_of(code.co_code, code.co_names, parameters, constants)
