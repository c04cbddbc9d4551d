"""Errors that are the caller's mistake, and the checks that raise them."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral


class InputError(ValueError):
    """Bad input. The command line prints the message and exits with status 2."""


class IllegalMoveError(InputError):
    """A move from an empty pit, outside the board, or after the end of the game."""


class AgentError(InputError):
    """An agent raised or moved illegally."""


def suggestion(word: object, known: Iterable[str]) -> str:
    """The nearest known word as a question or, failing that, all of them."""
    words = list(known)
    nearest = get_close_matches(str(word), words, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(words)}."


def whole_number(name: str, value: object, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}")
    return int(value)


def one_of(name: str, value: object, *choices: object) -> None:
    if value not in choices:
        raise InputError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")
