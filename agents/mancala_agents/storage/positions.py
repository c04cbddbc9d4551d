"""Files of solved or estimated positions, and the sets that ship in the package."""

import json
import math
import os
import warnings
from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypedDict, get_args

import numpy as np
from numpy.typing import NDArray

from mancala_agents.storage import jsonl
from mancala_agents.storage.files import user_path, write_text
from mancala_env.arrays import Integers
from mancala_env.errors import InputError, one_of, whole_number
from mancala_env.game.catalogue import is_built_in
from mancala_env.game.fingerprint import play_digest
from mancala_env.game.rules import MAX_STONES, Rules, as_rules, source_digest
from mancala_env.game.state import State, mover_view, stones_in

FORMAT = "mancala-positions"
ESTIMATES_FORMAT = "mancala-estimates"  # Another name, so that no reader takes them for exact.
FORMAT_VERSION = 1
_LONGEST_HEADER = 1 << 16
_SHIPPED = Path(__file__).parent.parent / "positions"
SHIPPED_ESTIMATES = _SHIPPED / "estimates"

Use = Literal["test", "validation"]
Pits = tuple[int, ...]
"""A board without its stores: the mover's pits, then the opponent's."""


class Solved(TypedDict):
    board: list[int]  # As the mover sees it.
    values: list[int | None]  # The mover's final margin after each action; None if illegal.


def as_solved(board: Iterable[int], values: Iterable[float]) -> Solved:
    """From values with NaN for the illegal moves."""
    whole_values = [None if math.isnan(value) else int(value) for value in values]
    return {"board": list(board), "values": whole_values}


@dataclass
class PositionSet:
    """Solved positions, as `load_positions` gives them. See `boards` and `values`."""

    name: str
    rules: Rules
    positions: list[Solved] = field(default_factory=list)
    # How the set was made, so that it can be made larger:
    seed: int | None = None
    drawn: int = 0  # The candidates tried so far.
    limit: int | None = None  # The most stones in play that a candidate may have.
    part: Use | None = None
    estimated_by: str | None = None  # The search that gave the values, if they are not exact.

    @property
    def boards(self) -> Integers:
        """`(N, 2 * pits + 2)`: the mover's pits and store, then the opponent's."""
        return np.array([each["board"] for each in self.positions], np.int64)

    @property
    def values(self) -> NDArray[np.float64]:
        """`(N, pits)`: the mover's final margin after each action, or NaN where it is illegal."""
        return np.array([each["values"] for each in self.positions], np.float64)

    @property
    def arrangements(self) -> list[Pits]:
        """Each board without its stores."""
        return [pits_of(each["board"]) for each in self.positions]

    @property
    def max_stones(self) -> int:
        """The most stones in play in any of the positions."""
        return int(stones_in_play(self.boards).max()) if self.positions else 0

    def without(self, arrangements: Container[Pits]) -> "PositionSet":
        """The same set, less the positions with these pits."""
        kept = [each for each in self.positions if pits_of(each["board"]) not in arrangements]
        return replace(self, positions=kept)

    def save(self, path: Path) -> None:
        """Write the set as JSON Lines. See docs/formats.md."""
        header = {"format": FORMAT, "version": FORMAT_VERSION, "rules": str(self.rules)}
        header |= {"seed": self.seed, "drawn": self.drawn}
        if not is_built_in(self.rules.game):
            header |= {"play": play_digest(self.rules), "source": source_digest(self.rules)}
        header |= {"max_stones": self.limit, "part": self.part}
        if self.estimated_by:
            header |= {"format": ESTIMATES_FORMAT, "estimated_by": self.estimated_by}
        entries = [header, *map(dict, self.positions)]
        write_text(path, "".join(map(jsonl.as_line, entries)))


def read(
    path: Path, rules: Rules, *, allow_empty: bool = False, estimates: bool = False
) -> PositionSet:
    """Read a set for these rules. A file without a header is taken at the caller's word."""
    found = PositionSet(path.name, rules)
    has_header = False

    def take(entry: dict[str, Any]) -> None:
        nonlocal has_header
        if "format" not in entry:
            found.positions.append(_checked(entry, rules))
            return
        jsonl.check_format(entry, ESTIMATES_FORMAT if estimates else FORMAT, FORMAT_VERSION)
        if as_rules(entry["rules"]) != rules:
            raise InputError(f"these positions are solved for {entry['rules']}, not for {rules}")
        _check_edition(entry, rules, path)
        has_header = True
        found.estimated_by = entry["estimated_by"] if estimates else None
        found.seed = entry.get("seed")
        found.drawn = whole_number("drawn", entry.get("drawn", 0), 0, 10**12)
        if (limit := entry.get("max_stones")) is not None:
            found.limit = whole_number("max_stones", limit, 2, MAX_STONES)
        found.part = entry.get("part")
        one_of("part", found.part, None, "test", "validation")

    jsonl.read_lines(path, take)
    if not found.positions and not allow_empty:
        raise InputError(f"{path} holds no positions")
    is_plain_kalah = rules == Rules(rules.pits, rules.stones)
    if not has_header and not is_plain_kalah:
        warnings.warn(f"{path} does not state its rules; assuming {rules}", stacklevel=2)
    return found


def _check_edition(header: dict[str, Any], rules: Rules, path: Path) -> None:
    """A user's game may have been edited since the positions were solved."""
    if "play" not in header or header.get("source") == source_digest(rules):
        return
    if header["play"] != play_digest(rules):
        raise InputError(f"{rules.game} has been edited since these positions were solved")
    warnings.warn(
        f"the code of {rules.game} has changed since {path} was solved, though sample games "
        "play as before; if its rules changed, make the set again",
        stacklevel=2,
    )


def stated_rules(source: object) -> Rules | None:
    """The rules that `source` states, if any.

    It may be rules, a state, a list of states, or a file of positions or games.
    """
    if isinstance(source, Rules):
        return source
    if isinstance(source, list | tuple) and source:
        source = source[0]
    if isinstance(source, State):
        return source.rules
    if isinstance(source, str | os.PathLike):
        # A fault in the file is reported later, when all of it is read.
        with (
            suppress(OSError, ValueError, KeyError, TypeError, RecursionError),
            user_path(source).open(encoding="utf-8-sig") as file,
        ):
            header = json.loads(file.readline(_LONGEST_HEADER))
            return as_rules(header["rules"])
    return None


def _checked(entry: dict[str, Any], rules: Rules) -> Solved:
    board, values = entry["board"], entry["values"]
    if not (isinstance(board, list) and isinstance(values, list)):
        raise InputError("board and values must be lists")
    legal = State(rules, board).legal_actions()
    if not legal:
        raise InputError("the game is over on this board")
    valued = [action for action, value in enumerate(values) if value is not None]
    if len(values) != rules.pits or valued != legal:
        raise InputError(
            f"values must be {rules.pits} numbers, with null for just the illegal moves"
        )
    for action in legal:
        whole_number("a value", values[action], -stones_in(board), stones_in(board))
    return {"board": board, "values": values}


def shipped(rules: Rules, use: Use | Literal["hard"]) -> PositionSet | None:
    """Reports use the test set. Training sees only the validation set, which shares no position."""
    path = _SHIPPED / f"{set_name(rules, use)}.jsonl"
    return read(path, rules) if path.exists() else None


def ships(rules: Rules) -> bool:
    """Whether solved sets ship for these rules."""
    return (_SHIPPED / f"{set_name(rules, 'test')}.jsonl").exists()


def shipped_estimates(rules: Rules, use: Use) -> PositionSet | None:
    path = SHIPPED_ESTIMATES / f"{set_name(rules, use)}-estimates.jsonl"
    return read(path, rules, estimates=True) if path.exists() else None


def set_name(rules: Rules, use: Use | Literal["hard"]) -> str:
    """Like `6x4-no-empty-capture-test`: the board, and what differs from the default rules."""
    words = [f"{rules.pits}x{rules.stones}"]
    if rules.game != Rules().game:
        words.append(rules.game)
    for name, value in rules.options:
        if value is True:
            words.append(name)
        elif value is False:
            words.append(f"no-{name}")
        else:
            words.append(f"{name}-{value}")
    words.append(use)
    return "-".join(words).replace("_", "-")


def pits_of(board: list[int]) -> Pits:
    store = len(board) // 2 - 1
    return (*board[:store], *board[store + 1 : -1])


def stones_in_play(boards: Integers) -> Integers:
    """Of each board. A pit that reads below 0 is marked, and holds none."""
    store = boards.shape[1] // 2 - 1
    pits = np.delete(boards, [store, -1], axis=1)
    return np.asarray(pits.clip(min=0).sum(axis=1))


def arrangements(states: Iterable[State]) -> frozenset[Pits]:
    return frozenset(pits_of(list(mover_view(state))) for state in states)


def seen_by(agent: object) -> frozenset[Pits]:
    """What an agent's network was trained on or chosen by. A user's `seen` may be anything."""
    seen = getattr(agent, "seen", None)
    return seen if isinstance(seen, frozenset) else frozenset()


def held_out(rules: Rules, use: Use | None = None) -> frozenset[Pits]:
    """The pits of every shipped test, validation and hard position on a board of this size.

    That includes the other variants' sets, because one network may serve several. Of the sets with
    estimated values, only those of these very rules count.
    """
    found = _pits_in(f"{rules.pits}x*-{use or '*'}.jsonl")
    for each in [use] if use else get_args(Use):
        found |= _pits_in(f"{SHIPPED_ESTIMATES.name}/{set_name(rules, each)}-estimates.jsonl")
    return found


@cache
def _pits_in(pattern: str) -> frozenset[Pits]:
    found: set[Pits] = set()
    for path in _SHIPPED.glob(pattern):
        _header, *lines = path.read_bytes().splitlines()
        found.update(pits_of(json.loads(line)["board"]) for line in lines)
    return frozenset(found)
