"""Keeping what an agent prints from a referee, which reads our output and never our errors."""

import atexit
import ctypes
import io
import os
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import TextIO

_POLL_SECONDS = 0.05
_PATIENCE_SECONDS = 0.5  # At exit, for a reader of standard error to take more of it.
_CHUNK_BYTES = 1 << 12
_ENDING_BYTES = 1 << 15  # Of the log: what is still passed on if nobody is reading.
_LARGE_PIPE_BYTES = 1 << 18


@contextmanager
def private_output() -> Iterator[TextIO]:
    """Standard output, with bare line feeds. Everything else printed goes to standard error."""
    output = sys.stdout
    if output is sys.__stdout__:
        yield _take_over_the_process()
        return
    # A program has called the command with streams of its own, and keeps its descriptors.
    if isinstance(output, io.TextIOWrapper):
        output.reconfigure(newline="\n")
    with redirect_stdout(sys.stderr):
        yield output


def private_input() -> TextIO:
    """Standard input, which an agent can no longer read. A thread may still wait on it at exit."""
    if sys.stdin is not sys.__stdin__:
        return sys.stdin
    lines = os.fdopen(os.dup(0), encoding="utf-8-sig", errors="replace")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    return lines


def _take_over_the_process() -> TextIO:
    """Send all that the process prints to a log, and return the real standard output.

    The descriptors themselves change, so as to catch C code and subprocesses. They are never put
    back, since those print at exit too.
    """
    output, errors = os.dup(1), os.dup(2)
    # A file, unlike a pipe, never makes its writer wait. It is deleted however the process ends.
    with tempfile.NamedTemporaryFile("ab") as log:
        flags = os.O_RDONLY | getattr(os, "O_TEMPORARY", 0)  # Windows shares it only so.
        relay = _Relay(io.FileIO(os.open(log.name, flags)), io.FileIO(errors, "w"))
        for descriptor in (1, 2):
            os.dup2(log.fileno(), descriptor)
    sys.stdout, sys.stderr = (
        io.TextIOWrapper(
            io.FileIO(descriptor, "w", closefd=False),
            sys.stderr.encoding,
            "backslashreplace",
            write_through=True,
        )
        for descriptor in (1, 2)
    )
    relay.start()
    atexit.register(relay.finish)
    return io.TextIOWrapper(io.FileIO(output, "w"), "ascii", newline="\n")


class _Relay(threading.Thread):
    """Copies the log to standard error. If nobody reads that, only this thread waits."""

    def __init__(self, log: io.FileIO, errors: io.FileIO) -> None:
        super().__init__(daemon=True)
        self._log = log
        self._errors = errors
        self._ending = threading.Event()

    def run(self) -> None:
        with suppress(OSError):  # The reader has hung up.
            while True:
                ending = self._ending.wait(_POLL_SECONDS)
                while chunk := self._log.read(_CHUNK_BYTES):
                    self._errors.write(chunk)
                if ending:
                    return

    def finish(self) -> None:
        """Flush Python's buffers and C's, and pass on as much of the log as will be read."""
        for stream in filter(None, (sys.__stdout__, sys.__stderr__)):
            with suppress(OSError, ValueError):
                stream.flush()
        ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)
        self._ending.set()
        size = os.fstat(self._log.fileno()).st_size
        self._wait_while_read(size)
        if self.is_alive() and sys.platform == "linux":
            import fcntl

            # Nobody is reading now. An error would be last in the log, so skip to its ending, and
            # enlarge the pipe to hold that until somebody does.
            self._log.seek(max(self._log.tell(), size - _ENDING_BYTES))
            with suppress(OSError):
                fcntl.fcntl(self._errors, fcntl.F_SETPIPE_SZ, _LARGE_PIPE_BYTES)
                self.join(_PATIENCE_SECONDS)

    def _wait_while_read(self, size: int) -> None:
        """Wait for as long as the copying advances.

        Only the first `size` bytes count, since an agent's subprocess may go on printing for ever.
        """
        copied_before = -1
        while self.is_alive():
            copied = min(self._log.tell(), size)
            if copied <= copied_before:
                return
            copied_before = copied
            self.join(_PATIENCE_SECONDS)
