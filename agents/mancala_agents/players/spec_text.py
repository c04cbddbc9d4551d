"""The grammar of agent specs: a name or a file, then `:a=1,b=2`."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from mancala_agents.storage.files import user_path
from mancala_env.errors import InputError, one_of, suggestion, whole_number
from mancala_env.pairs import parse_pairs, typed

MOST_SECONDS = 86_400
_BEFORE_AN_OPTION = re.compile(r":(?=\s*\w+\s*=)")


@dataclass(frozen=True)
class Spec:
    text: str  # As it was typed.
    target: str  # The file or the code that it names, if any.
    options: dict[str, str]

    @property
    def path(self) -> Path:
        return user_path(self.target)

    def check_options(self, known: Collection[str]) -> None:
        for name in self.options:
            if name not in known:
                hint = suggestion(name, known) if known else "It takes none."
                raise InputError(f"unknown option {name!r} in the agent {self.text!r}. {hint}")

    def number(self, name: str, default: float) -> float:
        try:
            return float(self.options.get(name, default))
        except ValueError:
            given = self.options[name]
            raise InputError(f"{name} must be a number in {self.text!r}, not {given!r}") from None

    def whole(self, name: str, *, default: int, low: int, high: int) -> int:
        number = self.number(name, default)
        return whole_number(name, int(number) if number.is_integer() else number, low, high)

    def flag(self, name: str, default: bool = False) -> bool:
        value = self.arguments().get(name, default)
        one_of(name, value, True, False)
        return bool(value)

    def seconds(self) -> float | None:
        """The option `seconds`, or None if it is not given."""
        if "seconds" not in self.options:
            return None
        seconds = self.number("seconds", default=0)
        if not 0 < seconds <= MOST_SECONDS:
            raise InputError(f"seconds must be above 0 and at most 86,400, not {seconds:g}")
        return seconds

    def arguments(self) -> dict[str, object]:
        """The options as Python values: numbers, True, False and None, or else text."""
        return {name: typed(text) for name, text in self.options.items()}


def exists(text: str) -> bool:
    return os.path.exists(user_path(text))  # noqa: PTH110  (Path's raises for an overlong name)


def pairs(text: str) -> dict[str, str]:
    """Options are joined by commas, or by colons as when one is added to a spec."""
    return parse_pairs(_BEFORE_AN_OPTION.sub(",", text))


def file_and_options(text: str) -> tuple[str, dict[str, str]]:
    """A path may hold colons too, so the longest one that exists wins, or else the shortest."""
    possible_ends = [match.start() for match in _BEFORE_AN_OPTION.finditer(text)]
    possible_ends.append(len(text))
    existing = [end for end in possible_ends if end and exists(text[:end])]
    end = existing[-1] if existing else possible_ends[0]
    return text[:end], pairs(text[end + 1 :])
