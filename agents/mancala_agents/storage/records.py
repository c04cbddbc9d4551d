"""Game records: one game to a line of JSON. See docs/formats.md."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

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

    def as_line(self) -> str:
        return jsonl.as_line(
            {
                "format": FORMAT,
                "version": FORMAT_VERSION,
                "rules": str(self.start.rules),
                "start": str(self.start),
                "players": self.players,
                "moves": self.moves,
                "result": self.result(),
            }
        )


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
    files.append_lines(path, "".join(game.as_line() for game in games))


def read(path: Path) -> list[GameRecord]:
    """Read every game, checking its moves and its result by playing it through."""
    games = []

    def take(entry: dict[str, Any]) -> None:
        jsonl.check_format(entry, FORMAT, FORMAT_VERSION)
        players = entry["players"]
        if not isinstance(players, list) or len(players) != 2:
            raise InputError("players must be a list of two names")
        start = State.parse(entry["start"], entry["rules"])
        game = GameRecord(start, (str(players[0]), str(players[1])), tuple(entry["moves"]))
        if game.result() != entry["result"]:
            raise InputError(f"the moves lead to {game.result()}, not to the recorded result")
        games.append(game)

    jsonl.read_lines(path, take)
    return games
