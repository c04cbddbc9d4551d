"""Making Numba's dispatchers. With `intrinsics`, this is all that touches Numba's private parts."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.types import Type
from numba.core.typing.templates import builtin_registry

# Without Numba's runtime kernels cannot allocate, and threads share no reference counts.
OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}

UNCACHED = "uncached"
"""In the digest of a game whose code we cannot see all of, and so in the names of its types and
files. Neither Numba's cache nor ours reads or writes anything that is named so."""


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    """A cache only saves time, so a damaged or unwritable one just means compiling again."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        if UNCACHED in str(signature):
            return None
        try:
            found = super().load_overload(signature, context)
        except Exception:  # Unpickling a damaged file can raise anything.
            with suppress(OSError):
                self.flush()
            return None
        # Two processes that save different games at once can each take the same file name.
        if found and found.signature.args == tuple(signature):
            return found
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if UNCACHED in str(signature):
            return
        with suppress(Exception):  # Saving reads the index too.
            super().save_overload(signature, compiled)


@contextmanager
def _jit_enabled() -> Iterator[None]:
    """`NUMBA_DISABLE_JIT` is for debugging one's own code. Ours cannot run as plain Python."""
    with global_compiler_lock:
        before = numba.config.DISABLE_JIT
        numba.config.DISABLE_JIT = False
        try:
            yield
        finally:
            numba.config.DISABLE_JIT = before


def dispatcher(
    function: Callable[..., Any], *, inline: bool, cached: bool = True, keeps_gil: bool = False
) -> Any:
    options = OPTIONS | {"forceinline": inline, "nogil": not keeps_gil}
    with _jit_enabled():
        compiled = numba.njit(**options)(function)
    compiled.compile = _jit_enabled()(compiled.compile)
    if cached:
        with suppress(RuntimeError):  # No writable cache folder: compile in each process instead.
            compiled._cache = _ForgivingCache(function)
    return compiled


def overloaded_by_others() -> Iterator[object]:
    """The functions that code outside Numba has overloaded. None stands for a method."""
    numbas_folder = f"{Path(numba.__file__).parent}{os.sep}"
    for template in (*builtin_registry.functions, *builtin_registry.attributes):
        code = getattr(getattr(template, "_overload_func", None), "__code__", None)
        if code and not code.co_filename.startswith(numbas_folder):
            yield None if hasattr(template, "_attr") else template.key


def direct(kernel: Any, *arguments: object) -> Callable[..., Any]:
    """A kernel's machine code for arguments like these, or of these Numba types.

    Calling it skips Numba's look at the arguments' types, which costs more than a move does. So
    the types must never differ. It cannot be pickled.
    """
    types = (each if isinstance(each, Type) else numba.typeof(each) for each in arguments)
    code: Callable[..., Any] = kernel.compile(tuple(types))
    return code


class Bound(partial[Any]):
    """`direct` with its first arguments given. Unlike that, it can be copied and pickled."""

    recipe: tuple[str, tuple[object, ...], tuple[object, ...]]

    def __reduce__(self) -> tuple[Any, ...]:
        return _bind_by_name, self.recipe


def bind(kernel: Any, given: tuple[object, ...], examples: tuple[object, ...]) -> Bound:
    """`examples` have the types of the arguments that each call will add."""
    bound = Bound(direct(kernel, *given, *examples), *given)
    bound.recipe = f"{kernel.__module__}:{kernel.__name__}", given, examples
    return bound


def _bind_by_name(name: str, given: tuple[object, ...], examples: tuple[object, ...]) -> Bound:
    return bind(resolve_name(name), given, examples)
