"""Reading JSON Lines, with each fault named by its line."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mancala_env import text_files
from mancala_env.errors import InputError


def read_lines(path: Path, take: Callable[[dict[str, Any]], None]) -> None:
    """Hand each object to `take`, which raises `InputError` for a bad one."""

    def take_line(line: str) -> None:
        entry = json.loads(line)
        if not isinstance(entry, dict):
            raise InputError("expected a JSON object")
        take(entry)

    text_files.read_lines(path, take_line)


def as_line(entry: dict[str, Any]) -> str:
    return json.dumps(entry, separators=(",", ":")) + "\n"


def check_format(entry: dict[str, Any], name: str, newest: int) -> None:
    if entry.get("format") != name:
        raise InputError(f"expected the format {name!r}, not {entry.get('format')!r}")
    check_version(entry.get("version"), newest)


def check_version(version: object, newest: int) -> None:
    """Some formats hold their version as a number, and some as text."""
    if str(version) not in map(str, range(1, newest + 1)):
        raise InputError(
            f"format version {version} is unknown to this release, which reads up "
            f"to {newest}; upgrade mancala-env"
        )
