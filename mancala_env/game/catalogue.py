"""The table of games: ours, those that users register, and those that installed packages offer."""

import io
import pickle
import re
import secrets
import warnings
from dataclasses import replace
from functools import cache
from importlib.metadata import entry_points
from keyword import iskeyword
from pkgutil import resolve_name
from typing import Any, NamedTuple

from numba.extending import is_jitted

from mancala_env.compiled.dispatchers import UNCACHED
from mancala_env.compiled.frozen import digest_of, frozen, is_ours
from mancala_env.compiled.sides import MAX_PITS, MAX_STONES
from mancala_env.errors import InputError, one_of, shown, suggestion, whole_number
from mancala_env.game.definition import ClosedPits, Game
from mancala_env.game.kalah import KALAH
from mancala_env.game.oware import AWARI, OWARE
from mancala_env.game.packed import KERNELS_BY_TYPE, GameKernels, packed_type
from mancala_env.game.relay import AVALANCHE, CONGKAK
from mancala_env.game.toguz import BESTEMSHE, TOGUZ
from mancala_env.pairs import typed

ENTRY_POINTS = "mancala_env.games"
DEFAULT = KALAH
_OURS = {game.name: game for game in (KALAH, OWARE, AWARI, CONGKAK, AVALANCHE, TOGUZ, BESTEMSHE)}
_KERNELS = "legal", "move", "leftovers", "outlook"
_WORD = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
_RESERVED = "game", "pits", "stones", "options", "code", "parse", "action_masks", "encode", "self"


class Edition(NamedTuple):
    """A game as it was when it was registered."""

    game: Game
    digest: str  # Of all that decides how the game is played. See also `UNCACHED`.
    type_digest: str  # Of all that goes into its machine code.

    def packed_type(self, *, wide: bool, closes_pits: bool) -> Any:
        """The class of its packed rules, which kernels can be called with from now on."""
        game = self.game
        kind = packed_type(
            self.type_digest,
            [] if game.code else list(game.options),
            wide=wide,
            closes_pits=closes_pits,
            vectorises=game.vectorises,
        )
        KERNELS_BY_TYPE[kind] = GameKernels(
            game.legal,
            game.move,
            game.leftovers,
            game.outlook,
            stops_at_majority=game.stops_at_majority,
            repetition_takes_leftovers=game.on_repetition == "take leftovers",
        )
        return kind


_editions: dict[str, Edition] = {}
_received: set[str] = set()  # The names of the games that came from another process.
_tried: set[str] = set()  # The entry points that have been loaded, or have failed to load.


def register_game(game: Game) -> None:
    """Make `rules=game.name` mean this game. It replaces an earlier one of yours by that name.

    `check_game` tests whether it keeps the contract.
    """
    if not isinstance(game, Game):
        raise InputError(f"register_game takes a mancala_env.Game, not {shown(game)}")
    if game.name in _OURS:
        raise InputError(f"{game.name} is one of the package's own games; choose another name")
    _check_fields(game)
    _editions[game.name] = _edition(game)
    _received.discard(game.name)


def _check_fields(game: Game) -> None:
    for name in (game.name, *game.options):
        if not (isinstance(name, str) and _WORD.fullmatch(name) and typed(name) == name):
            raise InputError(f"a game or an option needs a name like my_name2, not {shown(name)}")
        if name in _RESERVED or iskeyword(name):
            raise InputError(f"a game or an option cannot be called {name!r}")
    for name, choices in game.options.items():
        if not (isinstance(choices, tuple | list) and _are_choices(choices)):
            raise InputError(
                f"the option {name} needs a tuple of truths, of whole numbers or of lower-case "
                f"words, with the default first, not {shown(choices)}"
            )
    for name in (*_KERNELS, "trace", "can_cycle"):
        if not callable(getattr(game, name)):
            raise InputError(f"{name} must be a function, not {shown(getattr(game, name))}")
    if not isinstance(game.closed_pits, ClosedPits | None):
        raise InputError(f"closed_pits must be a kit.ClosedPits, not {shown(game.closed_pits)}")
    whole_number("pits", game.pits, 1, MAX_PITS)
    whole_number("stones", game.stones, 1, MAX_STONES // (2 * game.pits))
    one_of("on_repetition", game.on_repetition, "play on", "take leftovers", "stop")


def _are_choices(choices: Any) -> bool:
    """They must survive being written in the rules' text."""
    kinds = set(map(type, choices))
    if kinds == {str}:
        return all(re.fullmatch(r"[a-z][a-z0-9_-]*", c) and typed(c) == c for c in choices)
    return kinds in ({bool}, {int})


def _edition(game: Game, earlier_digest: str = "") -> Edition:
    """`earlier_digest` is what the process that registered the game made of it."""
    pinned = {name: frozen(getattr(game, name)) for name in _KERNELS}
    copies: dict[str, Any] = {name: each.value for name, each in pinned.items()}
    game = replace(game, options=dict(game.options), **copies)
    if game.on_repetition == "take leftovers" and not game.unsolvable:
        game = replace(game, unsolvable="Its exact values depend on the game's history.")
    if game.stops_at_majority and not game.unsolvable:
        reason = "A majority ends the game, so its exact values depend on the stores."
        game = replace(game, unsolvable=reason)

    if all(each.digest is not None for each in pinned.values()):
        # The outlook changes the machine code, but no exact value. So cached tables outlive it.
        of_play = [pinned[name].digest for name in ("legal", "move", "leftovers")]
        digest = digest_of(of_play, game.on_repetition, game.stops_at_majority)
        type_digest = digest_of(digest, pinned["outlook"].digest)
    elif UNCACHED in earlier_digest:  # Rules that come back from a worker must equal our own.
        digest = type_digest = earlier_digest
    else:
        digest = type_digest = UNCACHED + secrets.token_hex(8)
    return Edition(game, digest, type_digest)


def edition_of(name: object) -> Edition:
    """Our own games are registered on first use, since digesting their code takes time."""
    if isinstance(name, str) and name in _OURS and name not in _editions:
        _editions[name] = _edition(_OURS[name])
    if not isinstance(name, str) or (name not in _editions and name not in games()):
        raise InputError(
            f"unknown game {shown(name)}. {suggestion(name, games())} A game of your own must be "
            "registered first; see docs/extending.md."
        )
    return _editions[name]


def games() -> dict[str, Game]:
    """Every game, by name."""
    _load_installed()
    return loaded_games()


def loaded_games() -> dict[str, Game]:
    """As `games`, but it imports no other package."""
    return _OURS | {name: edition.game for name, edition in _editions.items()}


def is_built_in(name: str) -> bool:
    return name in _OURS


def users_editions() -> tuple[Edition, ...]:
    """It changes whenever a user's game is registered or replaced."""
    return tuple(edition for name, edition in _editions.items() if name not in _OURS)


def _load_installed() -> None:
    for point in entry_points(group=ENTRY_POINTS):
        if point.value in _tried:
            continue
        _tried.add(point.value)  # Before loading, since the package may ask for games itself.
        try:
            game = point.load()
            registered = isinstance(game, Game) and game.name in _editions
            if not registered or is_built_in(game.name):
                register_game(game)
        except Exception as error:  # One broken package must not hide the other games.
            cause = f"{type(error).__name__}: {error}"
            warnings.warn(f"cannot load the game {point.value}: {cause}", stacklevel=2)


@cache
def pickled(game: Game) -> bytes:
    """A user's game with its code, for a process that has not registered it."""
    from cloudpickle import Pickler

    class KeepingOurKernels(Pickler):  # type: ignore[misc]
        def reducer_override(self, thing: Any) -> Any:
            if is_jitted(thing) and is_ours(thing):
                return resolve_name, (f"{thing.py_func.__module__}:{thing.py_func.__name__}",)
            return super().reducer_override(thing)

    file = io.BytesIO()
    KeepingOurKernels(file).dump(game)
    return file.getvalue()


def receive(data: bytes, earlier_digest: str) -> Edition:
    """What `pickled` gave. It takes the game's name, unless this process has registered that."""
    edition = _unpickled(data, earlier_digest)
    name = edition.game.name
    if name in _received or name not in _editions:
        _editions[name] = edition
        _received.add(name)
    return edition


@cache
def _unpickled(data: bytes, earlier_digest: str) -> Edition:
    return _edition(pickle.loads(data), earlier_digest)
