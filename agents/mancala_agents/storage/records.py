"""Game records: one game to a line of JSON. See docs/formats.md."""

import hashlib
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock

from mancala_agents.storage import files, jsonl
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
    """Games are appended, so a file that is already there must be a sound one of games."""
    if path is None:
        return None
    checked = files.checked_output(path, files.GAMES, inputs)
    if checked.exists():
        read(checked)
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
    """How many games a sound file holds, without playing them."""
    lines = path.read_text("utf-8-sig").split("\n") if path.exists() else []
    return sum(bool(line.strip()) for line in lines)


def read(path: Path) -> list[GameRecord]:
    games: list[GameRecord] = []
    jsonl.read_lines(path, lambda entry: games.append(GameRecord.from_entry(entry)))
    return games
