"""Game records: one game to a line of JSON. See docs/formats.md."""

import hashlib
import json
import tempfile
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock

from mancala_agents.storage import files, game_lines, jsonl
from mancala_env.errors import InputError
from mancala_env.game.state import State

FORMAT, FORMAT_VERSION = "mancala-game", 1


@dataclass(frozen=True)
class GameRecord:
    start: State
    players: tuple[str, str]  # A, then B.
    moves: tuple[int, ...]  # Actions.

    def states(self) -> list[State]:
        """The start, then the position after each move."""
        start = State(self.start.rules, self.start.board, self.start.player)  # With no history.
        return list(accumulate(self.moves, State.play, initial=start))

    def result(self) -> dict[str, Any]:
        """A game that was cut short counts each player's store and own side."""
        end = self.states()[-1]
        half = len(end.board) // 2
        first, second = (
            end.scores if end.is_over else (sum(end.board[:half]), sum(end.board[half:]))
        )
        winner = None if first == second else int(second > first)
        return {"scores": [first, second], "winner": winner, "finished": end.is_over}

    def as_entry(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "rules": str(self.start.rules),
            "start": str(self.start),
            "players": list(self.players),
            "moves": list(self.moves),
            "result": self.result(),
        }

    def as_line(self) -> str:
        return jsonl.as_line(self.as_entry())

    @classmethod
    def from_entry(cls, entry: dict[str, Any]) -> "GameRecord":
        """Check the moves and the result by playing the game through."""
        jsonl.check_format(entry, FORMAT, FORMAT_VERSION)
        players = entry["players"]
        if not isinstance(players, list) or len(players) != 2:
            raise InputError("players must be a list of two names")
        start = State.parse(entry["start"], entry["rules"])
        game = cls(start, (str(players[0]), str(players[1])), tuple(entry["moves"]))
        if game.result() != entry["result"]:
            raise InputError(f"the moves lead to {game.result()}, not to the recorded result")
        return game


def checked_file(
    path: files.PathLike | None, inputs: Iterable[files.PathLike | None] = ()
) -> Path | None:
    """Games are appended, so a file that is already there must be one of games."""
    if path is None:
        return None
    checked = files.checked_output(path, files.GAMES, inputs)
    if checked.exists():
        for _ in game_lines.scan(checked, _warn):
            pass
    return checked


def append(path: Path, games: Iterable[GameRecord]) -> None:
    """Add all of the games or, if the disk is full, none."""
    text = "".join(game.as_line() for game in games)
    with _lock(path):
        files.append_lines(path, text)


def replace(path: Path, old: GameRecord, new: GameRecord) -> None:
    """Put a game in the place of the last one like `old`, or else at the end."""
    with _lock(path):
        text = path.read_bytes() if path.exists() else b""
        before, found, after = text.rpartition(old.as_line().rstrip().encode())
        if not found:
            return files.append_lines(path, new.as_line())
        with files.atomic_write(path) as file:
            file.write(before + new.as_line().rstrip().encode() + after)


def _lock(path: Path) -> BaseFileLock:
    """Several commands may record to one file. The lock stays out of the user's folder."""
    digest = hashlib.sha256(bytes(path.resolve())).hexdigest()[:16]
    return FileLock(Path(tempfile.gettempdir(), f"mancala-record-{digest}.lock"))


def count(path: Path) -> int:
    """How many games the file holds, without playing them. The next one gets the next number."""
    return sum(1 for _ in game_lines.scan(path, lambda _: None)) if path.exists() else 0


def read(path: Path) -> list[GameRecord]:
    return [_played(path, line) for line in _lines(path)]


def read_one(path: Path, number: int) -> tuple[GameRecord, int]:
    """The game with this number, from 1, and how many there are. No other is played through."""
    chosen, total = None, 0
    for total, line in enumerate(_lines(path), 1):
        if total == number:
            chosen = line
    if chosen is None:
        raise InputError(f"there is no game {number} in {path}, which holds {total}")
    return _played(path, chosen), total


def _lines(path: Path) -> Iterator[game_lines.Line]:
    """Damage is an error only if it leaves no game."""
    damage: list[str] = []
    line = None
    for line in game_lines.scan(path, damage.append):
        yield line
    if damage and line is None:
        raise InputError(damage[0])
    if damage:
        _warn(damage[0])


def _warn(damage: str) -> None:
    warnings.warn(f"{damage}; the whole games are numbered without it", stacklevel=2)


def _played(path: Path, line: game_lines.Line) -> GameRecord:
    try:
        return GameRecord.from_entry(json.loads(line.text))
    except KeyError as error:
        raise InputError(f"{path}, line {line.number}: {error} is missing") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path}, line {line.number}: {error}") from None
