"""Digests, by which stored work knows that its inputs are unchanged."""

import hashlib
from collections.abc import Iterable
from pathlib import Path


def of_parts(*parts: object) -> str:
    """Of values whose `repr` says all about them."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def of_files(files: Iterable[Path]) -> str:
    """Of what they hold, and not of their names or dates."""
    return of_parts(*map(_of_file, files))


def _of_file(path: Path) -> str | None:
    """None if it cannot be read. Whoever needs the file says what is wrong with it."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None
