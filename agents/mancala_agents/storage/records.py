"""Game records: one game to a line of JSON. See docs/formats.md."""

import hashlib
import json
import tempfile
import warnings
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock

from mancala_agents.storage import files, game_lines, jsonl
from mancala_env.envs.options import MAX_MOVES
from mancala_env.errors import InputError, one_of
from mancala_env.game import ogn
from mancala_env.game.state import State, stones_in

FORMAT = "mancala-game"
FORMAT_VERSION = 2

FAULTS = "error", "illegal", "late"


@dataclass(frozen=True)
class Forfeit:
    """A fault that lost a game. Its `kind` is one of `FAULTS`."""

    seat: int
    kind: str
    position: str
    message: str
    traceback: str


@dataclass(frozen=True)
class GameRecord:
    start: State
    players: tuple[str, str]  # A, then B.
    moves: tuple[int, ...]  # Actions.
    forfeits: tuple[Forfeit, ...] = ()  # Both players', if neither could begin.
    tournament: dict[str, Any] | None = None  # What a tournament needs to go on from this game.

    def states(self) -> list[State]:
        """The start, then the position after each move."""
        start = State(self.start.rules, self.start.board, self.start.player)  # With no history.
        return list(accumulate(self.moves, State.play, initial=start))

    def result(self) -> dict[str, Any]:
        """A forfeit loses every stone. A game cut short counts each player's store and own side."""
        end = self.states()[-1]
        if self.forfeits:
            at_fault = [forfeit.seat for forfeit in self.forfeits]
            scores = [0 if seat in at_fault else stones_in(end.board) for seat in (0, 1)]
        elif end.is_over:
            scores = list(end.scores)
        else:
            half = len(end.board) // 2
            scores = [stones_in(end.board[:half]), stones_in(end.board[half:])]
        result: dict[str, Any] = {
            "scores": scores,
            "winner": None if scores[0] == scores[1] else scores.index(max(scores)),
            "finished": end.is_over or bool(self.forfeits),
        }
        if self.forfeits:
            result["forfeits"] = [asdict(forfeit) for forfeit in self.forfeits]
        return result

    def as_entry(self) -> dict[str, Any]:
        result = self.result()
        entry: dict[str, Any] = {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "rules": str(self.start.rules),
            "start": str(self.start),
            "players": list(self.players),
            "moves": list(self.moves),
            "ending": self._ending(result["finished"]),
            "result": result,
        }
        if self.tournament:
            entry["tournament"] = dict(self.tournament)
            entry["tournament"]["check"] = _checksum(entry)
        return entry

    def _ending(self, finished: bool) -> str:
        if self.forfeits:
            return self.forfeits[0].kind
        if finished:
            return "rules"
        return "move limit" if len(self.moves) >= MAX_MOVES else "unfinished"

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
        forfeits = tuple(Forfeit(**each) for each in dict(entry["result"]).get("forfeits", ()))
        for each in forfeits:
            one_of("a forfeit's seat", each.seat, 0, 1)
            one_of("a forfeit's kind", each.kind, *FAULTS)
        names = str(players[0]), str(players[1])
        game = cls(start, names, tuple(entry["moves"]), forfeits)
        result = game.result()
        if result != entry["result"]:
            first, second = result["scores"]
            state = "ends" if result["finished"] else "is left unfinished at"
            raise InputError(
                f"by its moves the game {state} {first} to {second}, unlike its recorded result"
            )
        return game


def checked_file(
    path: files.PathLike | None, inputs: Iterable[files.PathLike | None] = ()
) -> Path | None:
    """Games are appended, so a file that is already there must be one of games."""
    if path is None:
        return None
    if ogn.is_ogn(Path(path)):
        raise InputError(
            f"cannot record to {path}: use a FILE.jsonl, and then "
            f"`mancala replay FILE.jsonl --ogn {path}`"
        )
    checked = files.checked_output(path, files.GAMES, inputs)
    if checked.exists():
        for _ in game_lines.scan(checked, _warn):  # To warn of any damage before the work.
            pass
    return checked


def append(path: Path, games: Iterable[GameRecord]) -> None:
    """Add all of the games or, if the disk is full, none."""
    text = "".join(game.as_line() for game in games)
    with lock(path):
        files.append_lines(path, text)


def replace(path: Path, old: GameRecord, new: GameRecord) -> None:
    """Put a game in the place of the last one like `old`, or else at the end."""
    with lock(path):
        text = path.read_bytes() if path.exists() else b""
        before, found, after = text.rpartition(old.as_line().rstrip().encode())
        if not found:
            return files.append_lines(path, new.as_line())
        with files.atomic_write(path) as file:
            file.write(before + new.as_line().rstrip().encode() + after)


def lock(path: Path) -> BaseFileLock:
    """Several commands may record to one file. The lock stays out of the user's folder."""
    digest = hashlib.sha256(bytes(path.resolve())).hexdigest()[:16]
    return FileLock(Path(tempfile.gettempdir(), f"mancala-record-{digest}.lock"))


def count(path: Path) -> int:
    """How many games the file holds, without playing them. The next one gets the next number."""
    return sum(1 for _ in _lines_if_any(path))


def _lines_if_any(path: Path) -> Iterator[game_lines.GameLine]:
    """With no complaint of damage, or of a missing file."""
    if path.exists():
        yield from game_lines.scan(path, on_damage=lambda _: None)


def read(path: Path) -> list[GameRecord]:
    return [_parsed(path, line) for line in _lines(path)]


def of_tournaments(path: Path) -> Iterator[dict[str, Any]]:
    """The entries that tournaments wrote. Their moves are not checked: see `is_as_written`."""
    for line in _lines_if_any(path):
        if '"tournament"' not in line.text:
            continue
        with suppress(ValueError, KeyError, TypeError):
            entry = json.loads(line.text)
            if isinstance(entry["tournament"]["pairing"], str) and len(entry["players"]) == 2:
                yield entry


def is_as_written(entry: dict[str, Any]) -> bool:
    """Whether a tournament's game is unedited. This is far quicker than playing it through."""
    return bool(entry["tournament"].get("check") == _checksum(entry))


def _checksum(entry: dict[str, Any]) -> int:
    about = {key: value for key, value in entry["tournament"].items() if key != "check"}
    game = [entry.get(key) for key in ("start", "players", "moves", "result")]
    return zlib.crc32(ascii((game, about)).encode())


def read_one(path: Path, number: int) -> tuple[GameRecord, int]:
    """The game with this number, from 1, and how many there are. No other is played through."""
    chosen = None
    total = 0
    for total, line in enumerate(_lines(path), 1):
        if total == number:
            chosen = line
    if chosen is None:
        raise InputError(f"there is no game {number} in {path}, which holds {total}")
    return _parsed(path, chosen), total


def _lines(path: Path) -> Iterator[game_lines.GameLine]:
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


def _parsed(path: Path, line: game_lines.GameLine) -> GameRecord:
    try:
        return GameRecord.from_entry(json.loads(line.text))
    except KeyError as error:
        raise InputError(f"{path}, line {line.number}: {error} is missing") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path}, line {line.number}: {error}") from None
