"""Game records to and from OGN files."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mancala_agents.storage import files
from mancala_agents.storage.records import GameRecord
from mancala_env.errors import InputError
from mancala_env.game import ogn, oware_notation
from mancala_env.game.state import State
from mancala_env.text_files import MOST_BYTES, read_text

# Only files with this mark are replaced. Aualé's own may hold comments, which we would lose.
_MARK = '[Generator "mancala-env"]\n'
_OURS = files.Kind("an OGN file that mancala wrote", rb'\[Generator "mancala-env"\]')
_ANYBODYS = files.Kind("an OGN file", rb'(\xef\xbb\xbf)?\s*\[\s*\w+\s+"')


def read_one(path: Path, number: int) -> tuple[GameRecord, int]:
    """As `records.read_one` does."""
    return in_text(read_text(path, MOST_BYTES), str(path), number)


def in_text(text: str, name: str, number: int) -> tuple[GameRecord, int]:
    """The game with this number, from 1, and how many there are. `name` is for messages."""
    found = None
    total = 0
    with _reading(name):
        for total, game in enumerate(ogn.games_in(text), 1):
            if total == number:
                start, moves = game.played()
                found = GameRecord(start, game.players, moves)
    if found is None:
        raise InputError(f"there is no game {number} in {name}, which holds {total}")
    return found, total


def labels(text: str, name: str) -> list[str]:
    """Each game's players and result, for a list to choose from."""
    with _reading(name):
        games = ogn.games_in(text)
        return [f"{' v '.join(game.players)}, {game.tags.get('result', '*')}" for game in games]


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}, {error}") from None


def as_text(game: GameRecord) -> str:
    ending = "; ".join(
        f"{oware_notation.SIDES[each.seat]} forfeits: {each.kind}" for each in game.forfeits
    )
    return _MARK + ogn.as_text(game.start, game.players, game.moves, ending)


def write(path: Path, game: GameRecord, source: Path) -> None:
    files.write_text(files.checked_output(path, _OURS, [source]), as_text(game))


def checked_file(path: Path, start: State, inputs: Iterable[Path]) -> Path:
    """Fail now if a game from this start could not be appended."""
    ogn.as_text(start, oware_notation.SIDES, ())  # Raises for a start that OGN cannot hold.
    return files.checked_output(path, _ANYBODYS, inputs)


def append(path: Path, game: GameRecord) -> None:
    files.append_lines(path, as_text(game) + "\n")
