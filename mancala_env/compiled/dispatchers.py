"""Making Numba's dispatchers. With `intrinsics`, this is all that touches Numba's private parts."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock

# Without Numba's runtime kernels cannot allocate, and threads share no reference counts.
OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    """A cache only saves time, so a damaged or unwritable one just means compiling again."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            found = super().load_overload(signature, context)
        except Exception:  # Unpickling a damaged file can raise anything.
            with suppress(OSError):
                self.flush()
            return None
        # Two processes that save different games at once can each take the same file name.
        return found if found and found.signature.args == tuple(signature) else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # Saving reads the index too.
            super().save_overload(signature, compiled)


@contextmanager
def _jit_enabled() -> Iterator[None]:
    """`NUMBA_DISABLE_JIT` is for debugging one's own code. Ours cannot run as plain Python."""
    with global_compiler_lock:
        before, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, False
        try:
            yield
        finally:
            numba.config.DISABLE_JIT = before


def dispatcher(function: Callable[..., Any], *, inline: bool) -> Any:
    with _jit_enabled():
        compiled = numba.njit(forceinline=inline, **OPTIONS)(function)
    compiled.compile = _jit_enabled()(compiled.compile)
    with suppress(RuntimeError):  # No writable cache folder: compile in each process instead.
        compiled._cache = _ForgivingCache(function)
    return compiled


def direct(kernel: Any, *arguments: object) -> Callable[..., Any]:
    """A kernel's machine code for arguments like these.

    Calling it skips Numba's look at the arguments' types, which costs more than a move does. So
    the types must never differ. It cannot be pickled.
    """
    code: Callable[..., Any] = kernel.compile(tuple(map(numba.typeof, arguments)))
    return code
