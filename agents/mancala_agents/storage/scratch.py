"""A locked temporary file: one process at a time may hold it, and it is deleted on release."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


class BusyError(Exception):
    """Somebody else holds the file."""


if sys.platform == "win32":
    from filelock import FileLock, Timeout

    @contextmanager
    def held(path: Path, *, wait: bool) -> Iterator[BinaryIO]:
        """Windows cannot rename an open file, so the lock is on another."""
        try:
            lock = FileLock(f"{path}.lock").acquire(timeout=-1 if wait else 0)
        except Timeout:
            raise BusyError from None
        with lock:
            try:
                with path.open("wb") as file:
                    yield file
            finally:
                path.unlink(missing_ok=True)

else:
    import fcntl

    @contextmanager
    def held(path: Path, *, wait: bool) -> Iterator[BinaryIO]:
        """An empty file, which the holder may close and rename. One left by a kill is used again.

        The lock is on the file itself, so it holds across the machines that share a folder.
        """
        while True:
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o666), "wb") as locked:
                _lock(locked, wait)
                if not _is_at(locked, path):
                    continue  # The holder before us has renamed or deleted it.
                try:
                    locked.truncate(0)
                    with os.fdopen(os.dup(locked.fileno()), "wb") as file:  # Shares the lock.
                        yield file
                finally:
                    if _is_at(locked, path):
                        path.unlink()
                return

    def _lock(file: BinaryIO, wait: bool) -> None:
        with suppress(OSError):  # A file system without locks must still take our output.
            try:
                fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            except BlockingIOError:
                raise BusyError from None

    def _is_at(file: BinaryIO, path: Path) -> bool:
        with suppress(FileNotFoundError):
            return os.path.samestat(os.fstat(file.fileno()), path.stat())
        return False
