"""The rule options, and the ways in which users write them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mancala_env.arrays import Flags, Floats, Integers
from mancala_env.compiled.dispatchers import UNCACHED
from mancala_env.compiled.frozen import digest_of
from mancala_env.compiled.sides import MAX_PITS as MAX_PITS
from mancala_env.compiled.sides import MAX_STONES as MAX_STONES
from mancala_env.compiled.sides import NARROW_PITS, WIDE, SideType
from mancala_env.errors import InputError, one_of, shown, suggestion, whole_number
from mancala_env.game import catalogue
from mancala_env.game.board_checks import checked_boards, legal_masks
from mancala_env.game.definition import ClosedPits, Game
from mancala_env.game.kernels import Packed
from mancala_env.game.wide_kernels import require_wide_kernels
from mancala_env.pairs import parse_pairs, typed

_COMMON = ("game", "pits", "stones")
_AFTER_STONES = "empty_capture", "capturer_stays", "leftovers", "free_turns", "sow_store", "game"
"""What may be given by position, after `pits` and `stones`."""


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Rules:
    """A game, a board size and a variant. See docs/rules.md.

    `pits` counts one side's, and `stones` one pit's at the start. Both default to the game's usual
    board. Give the game's options by name, as in `Rules(empty_capture=False)`, and read them as
    attributes. Another game's option reads as None.
    """

    pits: int
    stones: int
    game: str
    options: tuple[tuple[str, Any], ...]  # Those that differ from the default.

    def __init__(
        self,
        pits: int | None = None,
        stones: int | None = None,
        *more: Any,
        game: str = catalogue.DEFAULT.name,
        options: Iterable[tuple[str, Any]] = (),
        **named: Any,
    ) -> None:
        by_position = dict(zip(_AFTER_STONES[: len(more)], more, strict=True))
        given = dict(options) | by_position | named
        edition = catalogue.edition_of(given.pop("game", game))
        self._set_up(edition, pits, stones, given)

    def _set_up(
        self,
        edition: catalogue.Edition,
        pits: int | None,
        stones: int | None,
        given: dict[str, Any],
    ) -> None:
        game = edition.game
        pits, stones = _checked_size(game, pits, stones)
        chosen = _checked_options(game, given)
        options = tuple(
            (name, value) for name, value in chosen.items() if value != game.options[name][0]
        )

        set_field = partial(object.__setattr__, self)  # The dataclass is frozen.
        set_field("pits", pits)
        set_field("stones", stones)
        set_field("game", game.name)
        set_field("options", options)
        set_field("_option_values", dict.fromkeys(_option_names()) | chosen)
        set_field("_edition", edition)
        set_field("_packed", _pack(self))
        # With the packed rules' type, an edited game's rules differ from the old ones. So nothing
        # that was remembered for those is used.
        identity = game.name, pits, stones, options, type(self._packed), self._packed
        set_field("_identity", (*identity, game.can_cycle(self)))

    def __getattr__(self, name: str) -> Any:
        """The value of an option. That of another game is None."""
        if not name.startswith("_") and name in self._option_values:
            return self._option_values[name]
        raise AttributeError(f"'Rules' object has no attribute {name!r}")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rules) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Rules":
        return self

    def __getstate__(self) -> dict[str, Any]:
        """A user's game travels with its rules, so that worker processes can play it."""
        if catalogue.is_built_in(self.game):
            return rule_values(self)
        game = {"game": catalogue.pickled(game_of(self)), "_digest": self._edition.digest}
        return rule_values(self) | game

    def __setstate__(self, state: dict[str, Any]) -> None:
        given = dict(state)
        game = given.pop("game")
        if isinstance(game, bytes):
            edition = catalogue.receive(game, given.pop("_digest", ""))
        else:
            edition = catalogue.edition_of(game)
        pits = given.pop("pits")
        stones = given.pop("stones")
        self._set_up(edition, pits, stones, given)

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={value!r}" for name, value in rule_values(self).items())
        return f"Rules({values})"

    @classmethod
    def parse(cls, text: str) -> "Rules":
        """Read text like `oware`, `stones=3` or `game=awari,pits=4`. `str` is the inverse."""
        return as_rules(text)

    def __str__(self) -> str:
        """The board size and what differs from the default, as `rules=` takes them."""
        pairs = [("pits", self.pits), ("stones", self.stones), *self.options]
        if self.game != catalogue.DEFAULT.name:
            pairs.insert(0, ("game", self.game))
        return ",".join(f"{name}={str(value).lower()}" for name, value in pairs)

    def action_masks(self, boards: ArrayLike) -> Flags:
        """`(N, pits)`: the legal actions, for boards `(N, 2 * pits + 2)` as `act` gets them.

        A finished board has none.
        """
        return legal_masks(packed(self), valid_boards(boards, self))

    def encode(self, boards: ArrayLike, encoding: str = "counts") -> Floats:
        """The environments' observations, from boards as `act` gets them."""
        one_of("encoding", encoding, "counts", "planes")
        counts = valid_boards(boards, self)
        if encoding == "counts":
            return counts.astype(np.float32)
        most = total_stones(self)
        if counts.max(initial=0) > most:
            raise InputError(f"planes count up to {most} under {self}, not to {counts.max()}")
        return planes(counts, self)


RulesLike: TypeAlias = Rules | Mapping[str, Any] | str | None


def _checked_size(game: Game, pits: int | None, stones: int | None) -> tuple[int, int]:
    """None stands for the game's usual size."""
    pits = whole_number("pits", game.pits if pits is None else pits, 1, MAX_PITS)
    name = f"stones (with {pits} pits, for at most {MAX_STONES} in all)"
    most = MAX_STONES // (2 * pits)
    return pits, whole_number(name, game.stones if stones is None else stones, 1, most)


def _checked_options(game: Game, given: dict[str, Any]) -> dict[str, Any]:
    """A value for each of the game's options. None stands for the default."""
    for name, value in given.items():
        is_blank = value is None and is_rule(name)  # Another game's option, left unset.
        if name not in game.options and not is_blank:
            raise _no_such_option(name, game)
    chosen = {}
    for name, choices in game.options.items():
        value = choices[0] if given.get(name) is None else given[name]
        one_of(name, value, *choices)
        chosen[name] = choices[choices.index(value)]  # The game's own True, if 1 was given.
    return chosen


def _pack(rules: Rules) -> Packed:
    game = game_of(rules)
    if game.code:
        numbers = [game.code(rules)]
    else:
        numbers = [rules.pits]
        for name, choices in game.options.items():
            value = getattr(rules, name)
            numbers.append(choices.index(value) if isinstance(value, str) else int(value))
    closes = game.closed_pits is not None and bool(game.closed_pits.occur(rules))
    # Only a wide side has room to mark closed pits. No option changes the side's type, so that a
    # network fits every variant of its game.
    wide = game.closed_pits is not None or rules.pits > NARROW_PITS
    made: Packed = rules._edition.packed_type(wide=wide, closes_pits=closes)(*numbers)
    if wide and not catalogue.is_built_in(game.name):
        require_wide_kernels(game, made)
    return made


def as_rules(rules: RulesLike) -> Rules:
    """Read a `Rules`, a mapping, or text like `oware` or `stones=3,free_turns=false`."""
    if isinstance(rules, Rules):
        return rules
    if rules is None or isinstance(rules, str):
        return _from_text(rules or "", catalogue.users_editions())
    if not isinstance(rules, Mapping):
        raise InputError(
            f"rules must be a Rules, a mapping or text like 'stones=3', not {shown(rules)}"
        )
    given = {name: _typed(value) for name, value in _flat(rules).items()}
    game = catalogue.edition_of(given.get("game", catalogue.DEFAULT.name)).game
    for name, value in given.items():
        if name in game.options:
            # A value left empty in a config is a mistake, so None does not mean the default here.
            one_of(name, value, *game.options[name])
        elif value is None and name in _COMMON:
            raise InputError(f"{name} must be a whole number, not None")
        elif not is_rule(name):
            raise _no_such_option(name, game)
    return Rules(**given)


@lru_cache(maxsize=256)
def _from_text(text: str, _editions: tuple[catalogue.Edition, ...]) -> Rules:
    """Reading takes as long as playing a game, so it is cached until the known games change."""
    return as_rules(rule_pairs(text))


def _flat(values: Mapping[str, Any]) -> dict[str, Any]:
    """`dataclasses.asdict` keeps the options in a field of their own."""
    rest = dict(values)
    try:
        return dict(rest.pop("options", ())) | rest
    except (TypeError, ValueError):
        raise InputError("give each of the game's options by its own name") from None


def is_rule(name: object) -> bool:
    """Whether this names a size, or an option of any game."""
    return name in _COMMON or name in _option_names()


def _option_names() -> list[str]:
    return [name for game in catalogue.loaded_games().values() for name in game.options]


def _no_such_option(name: str, game: Game) -> InputError:
    if not is_rule(name):
        known = [*_COMMON, *game.options]
        return InputError(f"unknown rule {shown(name)}. {suggestion(name, known)}")
    known = ["pits", "stones", *game.options]
    return InputError(f"{name} is not an option of {game.name}, which has only {', '.join(known)}")


def rule_pairs(text: str) -> dict[str, str]:
    """Read `a=1,b=2`, in which a game's name may stand alone."""
    first, _, rest = text.partition(",")
    name = first.strip()
    lacks_its_value = is_rule(name) and name not in catalogue.games()
    if "=" in name or not name or lacks_its_value:
        return parse_pairs(text)
    return parse_pairs(f"game={first},{rest}")


def _typed(value: Any) -> Any:
    if isinstance(value, str):
        value = typed(value.strip().lower())
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def total_stones(rules: Rules) -> int:
    return 2 * rules.pits * rules.stones


def planes(counts: NDArray[Any], rules: Rules) -> Floats:
    """A one-hot row for each count, with any leading dimensions. `CLOSED` has the last place."""
    return _identity(plane_count(rules)).take(counts.astype(np.intp), axis=0)


def plane_count(rules: Rules) -> int:
    counts = total_stones(rules) + 1
    return counts + 1 if closed_pits_of(rules) else counts


@cache
def _identity(size: int) -> Floats:
    return np.eye(size, dtype=np.float32)


def game_of(rules: Rules) -> Game:
    game: Game = rules._edition.game
    return game


def rule_values(rules: Rules) -> dict[str, Any]:
    """The game's name, the board's size and each of the game's options."""
    return {name: getattr(rules, name) for name in (*_COMMON, *game_of(rules).options)}


def can_cycle(rules: Rules) -> bool:
    return game_of(rules).can_cycle(rules)


def packed(rules: Rules) -> Packed:
    """The rules as kernels take them. The number of stones plays no part in a move."""
    made: Packed = rules._packed
    return made


def side_type(rules: Rules) -> SideType:
    """The type for a side in an array or a record."""
    return packed(rules).SIDE_TYPE


def has_wide_sides(rules: Rules) -> bool:
    return side_type(rules) == WIDE


def closed_pits_of(rules: Rules) -> ClosedPits | None:
    """What the game says of its closed pits, if it has them under these rules."""
    return game_of(rules).closed_pits if packed(rules).CLOSES_PITS else None


def valid_boards(boards: ArrayLike, rules: Rules) -> Integers:
    """Boards as the game's kernels may read them."""
    return checked_boards(boards, rules.pits, closed_pits=packed(rules).CLOSES_PITS)


def source_digest(rules: Rules) -> str:
    """Of the game's code and its options, for the names of cached files. Not of `stones`."""
    code = rules._edition.digest
    digest = digest_of(code, rules._packed._asdict(), bool(can_cycle(rules)))
    return UNCACHED + digest if UNCACHED in code else digest


def in_words(rules: Rules) -> list[str]:
    """The rules in force as short sentences, spoken to the player who is to move."""
    game = game_of(rules)
    row = "1 pit" if rules.pits == 1 else f"{rules.pits} pits"
    return [
        f"Each player has a store and a row of {row}, numbered from 1 in the direction of sowing.",
        f"Your pit N faces the opponent's pit {rules.pits + 1} minus N.",
        *(game.words(rules) if game.words else _words_by_default(rules)),
        f"The player with more {game.stone}s in their store at the end wins.",
    ]


def _words_by_default(rules: Rules) -> list[str]:
    """For a game that does not state its rules."""
    game = game_of(rules)
    variant = game.name
    if game.options:
        variant += ", with " + ", ".join(f"{name}={getattr(rules, name)}" for name in game.options)
    return [
        f"A move sows the {game.stone}s from one of your pits.",
        f"How they are sown and captured is as in the game {variant}.",
    ]
