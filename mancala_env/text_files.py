"""Reading users' text files, with each fault named by its line."""

import json
from collections.abc import Callable
from pathlib import Path

from mancala_env.errors import InputError

MOST_BYTES = 256 << 20
_LONGEST_LINE = 1 << 20


def read_text(path: Path, most_bytes: int) -> str:
    try:
        if path.stat().st_size > most_bytes:
            raise InputError(f"{path} is larger than the limit of {most_bytes:,} bytes")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def read_lines(path: Path, take: Callable[[str], None]) -> None:
    """Hand each line that is not blank to `take`, which raises for a bad one."""
    for number, line in enumerate(read_text(path, MOST_BYTES).split("\n"), 1):
        try:
            if len(line) > _LONGEST_LINE:
                raise InputError(f"longer than the limit of {_LONGEST_LINE:,} characters")
            # A byte-order mark shows where a second file was joined on, even in mid-line.
            for part in filter(None, map(str.strip, line.split("\ufeff"))):
                take(part)
        except json.JSONDecodeError as error:
            fault = f"{error.msg.removesuffix(' at')} at column {error.colno}"
            cause = f"not a whole JSON object ({fault}); if it was cut off, delete the line"
            raise InputError(f"{path}, line {number}: {cause}") from None
        except KeyError as error:
            raise InputError(f"{path}, line {number}: {error} is missing") from None
        except (ValueError, TypeError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: {error}") from None
