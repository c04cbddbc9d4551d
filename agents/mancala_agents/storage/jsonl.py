"""Reading JSON Lines, with each fault named by its line."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mancala_agents.storage.files import read_text
from mancala_env.errors import InputError

MOST_BYTES = 256 << 20


def read_lines(path: Path, take: Callable[[dict[str, Any]], None]) -> None:
    """Hand each object to `take`, which raises `InputError` for a bad one."""
    for number, line in enumerate(read_text(path, MOST_BYTES).split("\n"), 1):
        if not line.strip():
            continue
        try:
            entry = json.loads(line)
            if not isinstance(entry, dict):
                raise InputError("expected a JSON object")
            take(entry)
        except json.JSONDecodeError as error:
            cause = f"not a whole JSON object ({error.msg})"
            raise InputError(f"{path}, line {number}: {cause}") from None
        except KeyError as error:
            raise InputError(f"{path}, line {number}: {error} is missing") from None
        except (ValueError, TypeError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: {error}") from None


def as_line(entry: dict[str, Any]) -> str:
    return json.dumps(entry, separators=(",", ":")) + "\n"


def check_format(entry: dict[str, Any], name: str, newest: int) -> None:
    if entry.get("format") != name:
        raise InputError(f"expected the format {name!r}, not {entry.get('format')!r}")
    if str(entry.get("version")) not in map(str, range(1, newest + 1)):
        raise InputError(
            f"format version {entry.get('version')} is unknown to this release, which reads up "
            f"to {newest}; upgrade mancala-env"
        )
