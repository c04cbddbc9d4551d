"""The rule options, and the ways in which users write them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mancala_env.arrays import Flags, Integers
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.sides import read_side, stones_at
from mancala_env.errors import InputError, one_of, shown, suggestion, whole_number
from mancala_env.game.catalogue import GAMES
from mancala_env.game.definition import Game
from mancala_env.game.kernels import Packed, is_decided, legal, pit_count

MAX_PITS = 8
MAX_STONES = 255
_COMMON = ("game", "pits", "stones")
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True)
class Rules:
    """A game, a board size and a variant. See docs/rules.md.

    `game` is "kalah", "oware" or "awari". `pits` counts one side's, and `stones` one pit's at the
    start. The other fields are Kalah's options: each takes its default if it is not given, and is
    None in the other games.
    """

    pits: int = 6
    stones: int = 4
    empty_capture: bool | None = None
    capturer_stays: bool | None = None
    leftovers: Literal["owner", "finisher"] | None = None
    free_turns: bool | None = None
    sow_store: bool | None = None
    game: str = "kalah"

    def __post_init__(self) -> None:
        pits = whole_number("pits", self.pits, 1, MAX_PITS)
        name = f"stones (with {pits} pits, for at most {MAX_STONES} in all)"
        stones = whole_number(name, self.stones, 1, MAX_STONES // (2 * pits))
        vars(self).update(pits=pits, stones=stones)
        options = _game_named(self.game).options
        for name, value in vars(self).items():
            if choices := options.get(name):
                one_of(name, choices[0] if value is None else value, *choices)
                vars(self)[name] = choices[0 if value is None else choices.index(value)]
            elif name not in _COMMON and value is not None:
                raise InputError(
                    f"{name} is not an option of {self.game}, which has only "
                    f"{', '.join(['pits', 'stones', *options])}"
                )

    @classmethod
    def parse(cls, text: str) -> "Rules":
        """Read text like `oware`, `stones=3` or `game=awari,pits=4`. `str` is the inverse."""
        return as_rules(text)

    def __str__(self) -> str:
        """The board size and what differs from the default, as `rules=` takes them."""
        defaults = {name: choices[0] for name, choices in game_of(self).options.items()}
        return ",".join(
            f"{name}={str(value).lower()}"
            for name, value in rule_values(self).items()
            if value != (defaults | {"game": Rules.game}).get(name)
        )

    def action_masks(self, boards: ArrayLike) -> Flags:
        """`(N, pits)`: the legal actions, for boards `(N, 2 * pits + 2)` as `act` gets them.

        A finished board has none.
        """
        counts = checked_boards(boards, self.pits)
        masks = np.empty((len(counts), self.pits), np.bool_)
        _write_masks(packed(self), counts, masks)
        return masks


RulesLike: TypeAlias = Rules | Mapping[str, Any] | str | None


def as_rules(rules: RulesLike) -> Rules:
    """Read a `Rules`, a mapping, or text like `oware` or `stones=3,free_turns=false`."""
    if isinstance(rules, Rules):
        return rules
    if rules is None or isinstance(rules, str):
        rules = rule_pairs(rules or "")
    if not isinstance(rules, Mapping):
        raise InputError(
            f"rules must be a Rules, a mapping or text like 'stones=3', not {shown(rules)}"
        )
    names = [field.name for field in fields(Rules)]
    for name in rules:
        if name not in names:
            raise InputError(f"unknown rule {shown(name)}. {suggestion(name, names)}")
    given = {name: _typed(value) for name, value in rules.items()}
    for name, choices in _game_named(given.get("game", Rules.game)).options.items():
        one_of(name, given.get(name, choices[0]), *choices)  # A blank is a slip, not the default.
    return Rules(**given)


def rule_pairs(text: str) -> dict[str, str]:
    """Read `a=1,b=2`, in which a game's name may stand alone."""
    first, _, rest = text.partition(",")
    if "=" in first or not first.strip() or first.strip() in (each.name for each in fields(Rules)):
        return parse_pairs(text)
    return parse_pairs(f"game={first},{rest}")


def parse_pairs(text: str) -> dict[str, str]:
    """Read `a=1,b=2`."""
    pairs: dict[str, str] = {}
    for pair in filter(str.strip, text.split(",")):
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not equals:
            raise InputError(f"expected NAME=VALUE, not {shown(pair.strip())}")
        if name in pairs:
            raise InputError(f"{shown(name)} is given twice in {shown(text)}")
        pairs[name] = value
    return pairs


def _typed(value: Any) -> Any:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if not isinstance(value, str):
        return value
    word = value.strip().lower()
    return int(word) if word.isdecimal() and len(word) < 10 else _TRUTH.get(word, word)


def total_stones(rules: Rules) -> int:
    return 2 * rules.pits * rules.stones


def _game_named(name: object) -> Game:
    if not isinstance(name, str) or name not in GAMES:
        raise InputError(f"unknown game {shown(name)}. {suggestion(name, GAMES)}")
    return GAMES[name]


def game_of(rules: Rules) -> Game:
    return GAMES[rules.game]


def rule_values(rules: Rules) -> dict[str, Any]:
    """The fields that apply to the game."""
    return {name: getattr(rules, name) for name in (*_COMMON, *game_of(rules).options)}


def can_cycle(rules: Rules) -> bool:
    return game_of(rules).can_cycle(packed(rules))


@cache
def packed(rules: Rules) -> Packed:
    """The rules as kernels take them. The number of stones plays no part in a move."""
    game = game_of(rules)
    make: Any = game.packed_type
    made: Packed = make(
        game.code(rules.pits, **{name: getattr(rules, name) for name in game.options})
    )
    return made


def checked_boards(boards: ArrayLike, pits: int) -> Integers:
    """Boards as kernels may read them."""
    given = np.asarray(boards)
    if given.ndim != 2 or given.shape[1] != 2 * pits + 2:
        raise InputError(f"boards must have the shape (N, {2 * pits + 2}), not {given.shape}")
    whole = given.dtype.kind in "iu" or (given.dtype.kind == "f" and (given % 1 == 0).all())
    if not whole:
        raise InputError("boards must hold whole numbers of stones")
    counts = np.ascontiguousarray(given, np.int64)
    if (row := _first_impossible(counts)) >= 0:
        raise InputError(
            f"board {row}, {given[row].tolist()}, is impossible: no count may be negative, and "
            f"{MAX_STONES} stones are the most in all"
        )
    return counts


@kernel
def _first_impossible(boards: Integers) -> int:
    for row in range(len(boards)):
        total = bits = 0
        for count in boards[row]:
            total += count & 255
            bits |= count
        if bits >> 8 or total > MAX_STONES:
            return row
    return -1


@kernel
def _write_masks(rules: Packed, boards: Integers, masks: Flags) -> None:
    pits = pit_count(rules)
    for row in range(len(boards)):
        own, other = read_side(boards[row], 0, pits), read_side(boards[row], pits + 1, pits)
        decided = is_decided(rules, own, other, boards[row, pits] - boards[row, -1])
        playable = 0 if decided else legal(rules, own, other)
        for pit in range(pits):
            masks[row, pit] = stones_at(playable, pit)
