"""Positions for games to start from, as users list them or keep them in a file."""

import json
import re
from collections.abc import Iterable
from itertools import accumulate
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from mancala_env.errors import InputError, shown
from mancala_env.game import ogn
from mancala_env.game.rules import Rules, as_rules, total_stones
from mancala_env.game.state import CLOSED_MARK, State, stones_in
from mancala_env.text_files import MOST_BYTES, read_lines, read_text

StartsLike: TypeAlias = Iterable[State | str] | State | str | PathLike[str]

_FAIRKALAH = "fairkalah"

# Such as #REF!, #DIV/0!, #NAME? and #N/A, which spreadsheets also translate.
_BROKEN_CELL = re.compile(r'#(N/[ABD]|NV|[¡¿]?[A-ZÀ-Þ][A-ZÀ-Þ/0_]+[!?])(?=\s*([,;\t"/]|$))')
_HEADING = re.compile(r"[^\d/]{1,200}")


def as_start(position: State | str, rules: Rules) -> State:
    """A position that a game can begin from. It counts as its own first occurrence."""
    state = position if isinstance(position, State) else State.parse(position, rules)
    if state.rules != rules:
        raise InputError(f"the position has the rules {state.rules}, not {rules}")
    if state.is_over:
        raise InputError(f"cannot start from {state}: the game is over")
    if stones_in(state.board) > total_stones(rules):
        raise InputError(
            f"the position has {stones_in(state.board)} stones, but observations under these "
            f"rules hold at most {total_stones(rules)}; raise the rules' stones"
        )
    return State(rules, state.board, state.player)


def as_starts(given: StartsLike, rules: Rules) -> tuple[State, ...]:
    """Read a list of positions, or a file of positions, solved positions or game records.

    "fairkalah" names the shipped fair starts, unless it is the name of a file.
    """
    if isinstance(given, State) or (isinstance(given, str) and _looks_like_a_position(given)):
        given = [given]
    if isinstance(given, str | PathLike):
        return _read(_file(Path(given).expanduser(), rules), rules)
    if not isinstance(given, Iterable):
        raise InputError(f"starts must be a list of positions or a file's path, not {shown(given)}")
    starts = []
    for number, position in enumerate(given, 1):
        try:
            starts.append(as_start(position, rules))
        except InputError as error:
            raise InputError(f"starts, position {number}: {error}") from None
    if not starts:
        raise InputError("starts holds no positions")
    return tuple(starts)


def _file(path: Path, rules: Rules) -> Path:
    if path != Path(_FAIRKALAH) or path.is_file():
        return path
    if rules != Rules():
        raise InputError(
            f"the {_FAIRKALAH} starts are draws under the rules {Rules()}, not under {rules}; "
            "`mancala fair-starts` finds them for other rules"
        )
    return Path(__file__).with_name(f"{_FAIRKALAH}.txt")


def _looks_like_a_position(text: str) -> bool:
    first = text.partition(",")[0].strip()
    return text.count("/") == 2 and (first.isdecimal() or first.upper() == CLOSED_MARK)


def _read(path: Path, rules: Rules) -> tuple[State, ...]:
    starts: list[State] = []

    def take(line: str) -> None:
        if line.startswith("{"):
            starts.extend(as_start(state, rules) for state in _in_entry(json.loads(line), rules))
            return
        text = _in_row(line)
        is_heading = not starts and _HEADING.fullmatch(text)
        if text and not is_heading:
            starts.append(as_start(text, rules))

    if ogn.is_ogn(path):
        starts = _in_ogn(path, rules)
    else:
        read_lines(path, take)
    if not starts:
        raise InputError(f"{path} holds no positions")
    return tuple(starts)


def _in_ogn(path: Path, rules: Rules) -> list[State]:
    text = read_text(path, MOST_BYTES)
    starts = []
    try:
        for game in ogn.games_in(text):
            start, moves = game.played()
            starts += [as_start(state, rules) for state in _unfinished_states(start, moves)]
    except InputError as error:
        raise InputError(f"{path}, {error}") from None
    return starts


def _unfinished_states(start: State, moves: Iterable[int]) -> list[State]:
    return [state for state in accumulate(moves, State.play, initial=start) if not state.is_over]


def _in_row(line: str) -> str:
    """A line without its comment, and without the quotes and empty cells of a spreadsheet."""
    text = line.partition("#")[0]
    broken = _BROKEN_CELL.match(line, len(text))
    if broken:
        raise InputError(f"{broken[0]} is a spreadsheet's error; mend that cell, or delete the row")
    text = re.sub(r"(?<=\d)\.0+\b", "", text)  # pandas writes 4.0 in a column with an empty cell.
    return ",".join(cell.strip().strip('"') for cell in re.split(r"[,;]\s*|\t", text)).strip(", ")


def _in_entry(entry: dict[str, Any], rules: Rules) -> list[State]:
    """The positions in one line of a position set or of a file of games. See docs/formats.md."""
    if "format" not in entry:
        return [State(rules, entry["board"])]
    if as_rules(entry["rules"]) != rules:
        raise InputError(f"this is for the rules {entry['rules']}, not for {rules}")
    if "moves" not in entry:
        return []
    return _unfinished_states(State.parse(entry["start"], rules), entry["moves"])
