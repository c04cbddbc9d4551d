"""Finding the games in a record of any size, even one that was cut or joined to another.

play/static/records.js does the same, so that a game has one number in the terminal and the browser.
"""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

from mancala_env.errors import InputError

_LONGEST_LINE = 1 << 24
_PADDING = "\ufeff \t\r\n"  # Each of two joined files may begin with a byte-order mark.
# A game as we write it. Matching this is far quicker than parsing the JSON.
_AS_WRITTEN = re.compile(r'\{"format":"mancala-game",[^{]*\{[^{}]*\}(,"tournament":\{[^{}]*\})?\}')
_BEFORE_A_GAME = re.compile(r'(?=\{\s*"format"\s*:\s*"mancala-game")')


class GameLine(NamedTuple):
    number: int
    text: str


def scan(path: Path, on_damage: Callable[[str], None]) -> Iterator[GameLine]:
    """Each game, unplayed. At the end, `on_damage` is told once of any lines that held none."""
    damaged_lines = 0
    first_damaged_line = 0
    has_games = False
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            for number, line in enumerate(_lines(file), 1):
                if len(line) == _LONGEST_LINE and not has_games:
                    cause = f"a game's line has fewer than {_LONGEST_LINE:,} characters"
                    raise InputError(f"{path}, line {number}: {cause}")
                for text, is_game in _parts(line.strip(_PADDING)):
                    if is_game:
                        has_games = True
                        yield GameLine(number, text)
                    elif text:
                        if not damaged_lines:
                            first_damaged_line = number
                        damaged_lines += 1
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if damaged_lines:
        more = f" (and {damaged_lines - 1:,} more)" if damaged_lines > 1 else ""
        on_damage(f"{path}, line {first_damaged_line}{more}: not a whole game in UTF-8 JSON")


def _lines(file: TextIO) -> Iterator[str]:
    """The file's lines. One that is too long is cut short."""
    while line := file.readline(_LONGEST_LINE):
        yield line
        while line and not line.endswith("\n"):
            line = file.readline(_LONGEST_LINE)


def _parts(line: str) -> list[tuple[str, bool]]:
    """The pieces of a line, and whether each is a game.

    Two games share a line where a file with no last line end was joined to another.
    """
    if _is_game(line):
        return [(line, True)]
    texts = (part.strip(_PADDING) for part in _BEFORE_A_GAME.split(line))
    return [(text, _is_game(text)) for text in texts]


def _is_game(text: str) -> bool:
    if _AS_WRITTEN.fullmatch(text):
        return True
    try:
        entry = json.loads(text)
    except (ValueError, RecursionError):
        return False
    return isinstance(entry, dict) and entry.get("format") == "mancala-game"
