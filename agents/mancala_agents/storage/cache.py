"""Files that only save time: each can be made again, and a damaged one counts as missing.

A file is its contents and then a SHA-256 digest of its name and contents. Names include the digest
of a game's code. That is `UNCACHED` if we cannot see the code, and such a file is never written.
"""

import hashlib
import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from mancala_agents.storage.files import atomic_write
from mancala_env.compiled.dispatchers import UNCACHED

_DIGEST_BYTES = 32


def folder() -> Path:
    given = os.environ.get("MANCALA_CACHE")
    return Path(given).expanduser() if given else user_cache_path("mancala-env", appauthor=False)


def read_into(name: str, contents: memoryview) -> bool:
    """Fill `contents` from the file, and say whether that was whole and of just this size."""
    with suppress(OSError), (folder() / name).open("rb") as file:
        file.readinto(contents)
        return file.read(_DIGEST_BYTES + 1) == _digest(name, contents)
    return False


def read(name: str) -> bytes | None:
    try:
        stored = (folder() / name).read_bytes()
    except OSError:
        return None
    contents, digest = stored[:-_DIGEST_BYTES], stored[-_DIGEST_BYTES:]
    return contents if digest == _digest(name, contents) else None


def write(name: str, contents: bytes | memoryview) -> None:
    """Call this while holding the name's `turn`. Failure costs only time, so it is a warning."""
    if UNCACHED in name:
        return
    try:
        with atomic_write(folder() / name) as file:
            file.write(contents)
            file.write(_digest(name, contents))
    except OSError as error:
        message = f"solved positions cannot be kept for next time in {folder()}: {error.strerror}"
        warnings.warn(message, stacklevel=1)


@contextmanager
def turn(name: str, seconds: float | None = None) -> Iterator[bool]:
    """Lock this file against other processes. Gives False if one holds it for over `seconds`."""
    if UNCACHED in name:
        yield True
        return
    with ExitStack() as held:
        in_time = True
        try:
            folder().mkdir(parents=True, exist_ok=True)
            wait = -1 if seconds is None else max(seconds, 0)
            held.enter_context(FileLock(folder() / f"{name}.lock", timeout=wait))
        except Timeout:
            in_time = False
        except OSError:
            pass  # The work goes on without a cache, and `write` says so.
        yield in_time


def _digest(name: str, contents: bytes | memoryview) -> bytes:
    digest = hashlib.sha256(name.encode())
    digest.update(contents)
    return digest.digest()
