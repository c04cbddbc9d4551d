"""The options that all the environments share."""

import warnings
from dataclasses import dataclass, fields
from typing import Any, Literal

from mancala_env.errors import InputError, one_of, suggestion, whole_number
from mancala_env.game.rules import Rules, as_rules, is_rule
from mancala_env.game.starts import as_start, as_starts
from mancala_env.game.state import State

RENDER_MODES = ("ansi", "human", "rgb_array")
MAX_MOVES = 1000
_API_TEST_OPTION = ("options", 1)  # PettingZoo's `api_test` checks that `reset` takes this.
Seat = Literal[0, 1, "random"]


@dataclass(frozen=True)
class Options:
    rules: Rules
    on_illegal: Literal["forfeit", "raise"]
    encoding: Literal["counts", "planes"] = "counts"
    reward: Literal["win", "margin"] = "win"
    first_player: Seat = 0
    random_opening: int = 0
    max_moves: int = MAX_MOVES
    render_mode: str | None = None
    starts: tuple[State, ...] | None = None

    def __post_init__(self) -> None:
        one_of("on_illegal", self.on_illegal, "forfeit", "raise")
        one_of("encoding", self.encoding, "counts", "planes")
        one_of("reward", self.reward, "win", "margin")
        one_of("first_player", self.first_player, 0, 1, "random")
        one_of("render_mode", self.render_mode, None, *RENDER_MODES)
        whole_number("random_opening", self.random_opening, 0, 1000)
        whole_number("max_moves", self.max_moves, 1, 10**9)

    @classmethod
    def read(cls, given: dict[str, Any], *, on_illegal: str) -> "Options":
        """Check a user's keyword arguments. Each environment has its own `on_illegal` default."""
        names = [field.name for field in fields(cls)]
        for name in given:
            if name not in names:
                as_rule = f"Use rules='{name}={given[name]}'."
                hint = as_rule if is_rule(name) else suggestion(name, names)
                raise InputError(f"unknown option {name!r}. {hint}")
        read: dict[str, Any] = {"rules": as_rules(given.get("rules"))}
        if given.get("starts") is not None:
            read["starts"] = as_starts(given["starts"], read["rules"])
        return cls(**{"on_illegal": on_illegal, **given, **read})

    def start(self, reset_options: dict[str, Any] | None, *also_known: str) -> State | None:
        """The position that `reset` was asked for, if any."""
        given = reset_options or {}
        known = ("position", *also_known)
        for name in given:
            if name not in known and (name, given[name]) != _API_TEST_OPTION:
                if name in (field.name for field in fields(self)):
                    hint = "Give it when making the environment."
                else:
                    hint = suggestion(name, known)
                warnings.warn(f"reset ignores the option {name!r}. {hint}", stacklevel=3)
        position = given.get("position")
        return None if position is None else as_start(position, self.rules)
