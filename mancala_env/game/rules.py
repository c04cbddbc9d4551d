"""The rule options, and the ways in which users write them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, Literal, TypeAlias

from numpy.typing import ArrayLike

from mancala_env.arrays import Flags
from mancala_env.compiled.sides import MAX_PITS as MAX_PITS
from mancala_env.compiled.sides import MAX_STONES as MAX_STONES
from mancala_env.errors import InputError, one_of, shown, suggestion, whole_number
from mancala_env.game.board_checks import checked_boards, legal_masks
from mancala_env.game.catalogue import GAMES
from mancala_env.game.definition import Game
from mancala_env.game.kernels import Packed
from mancala_env.pairs import parse_pairs, typed

_COMMON = ("game", "pits", "stones")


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
        return legal_masks(packed(self), checked_boards(boards, self.pits))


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


def _typed(value: Any) -> Any:
    value = typed(value.strip().lower()) if isinstance(value, str) else value
    return int(value) if isinstance(value, float) and value.is_integer() else value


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
