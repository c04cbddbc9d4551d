"""Errors that are the caller's mistake, and the checks that raise them."""

import re
import reprlib
from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral

# Our own messages, with their paths, stay under these two lengths.
_LONGEST_LINE = 700
_LONGEST_MESSAGE = 2000
_MOST_LINES = 30
_LONG_WORD = re.compile(r"\S{250,}")
_BRIEF = reprlib.Repr()
_BRIEF.maxlevel = 2
_BRIEF.maxstring = _BRIEF.maxother = 100


def shown(value: object) -> str:
    """A `repr` of at most a line, which does not read all of a huge text or list."""
    return _ends(_BRIEF.repr(value), 80, 40)


def shortened(message: str) -> str:
    """A message without the middle of any long input in it. Its place and cause are at the ends."""
    lines = []
    room = _LONGEST_MESSAGE
    for line in message.split("\n", _MOST_LINES)[:_MOST_LINES]:
        brief = _ends(line, 5000, 5000)  # So that the search for long words is quick.
        brief = _LONG_WORD.sub(lambda word: _ends(word[0], 60, 60), brief)
        if len(brief) > _LONGEST_LINE:
            brief = _ends(brief, 260, 160)
        lines.append(brief)
        room -= len(brief)
        if room < 0:
            break
    left_out = message.count("\n") + 1 - len(lines)
    if left_out:
        lines[-1] = f"... and {left_out + 1:,} more lines"
    return "\n".join(lines)


def _ends(text: str, first: int, last: int) -> str:
    return text if len(text) <= first + last + 3 else f"{text[:first]}...{text[-last:]}"


class InputError(ValueError):
    """Bad input. The command line prints the message and exits with status 2."""

    def __init__(self, message: object = "") -> None:
        super().__init__(shortened(str(message)))


class IllegalMoveError(InputError):
    """A move from an empty pit, outside the board, or after the end of the game."""


class AgentError(InputError):
    """An agent raised or moved illegally."""


class Fault(AgentError):
    """What can cost an agent a game. Its `kind` is "error", "illegal" or "late"."""

    def __init__(self, message: object = "", kind: str = "error") -> None:
        super().__init__(message)
        self.kind = kind


def suggestion(word: object, known: Iterable[str]) -> str:
    """The nearest known word as a question or, failing that, all of them."""
    words = list(known)
    nearest = get_close_matches(str(word)[:100], words, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(words)}."


def whole_number(name: str, value: object, low: int, high: int) -> int:
    if type(value) is int and low <= value <= high:  # Asking for `Integral` is slow.
        return value
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(
            f"{name} must be a whole number from {low} to {high:,}, not {shown(value)}"
        )
    return int(value)


def one_of(name: str, value: object, *choices: object) -> None:
    if value not in choices:
        raise InputError(f"{name} must be {' or '.join(map(repr, choices))}, not {shown(value)}")
