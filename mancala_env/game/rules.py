"""The rule options, and the ways in which users write them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any, Literal, TypeAlias

from mancala_env.errors import InputError, one_of, suggestion, whole_number
from mancala_env.game import kernels

MAX_PITS = 8
MAX_STONES = 255
_SWITCHES = ("empty_capture", "capturer_stays", "free_turns", "sow_store")
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True)
class Rules:
    """A board size and a rule variant. See docs/rules.md."""

    pits: int = 6
    stones: int = 4
    empty_capture: bool = True
    capturer_stays: bool = False
    leftovers: Literal["owner", "finisher"] = "owner"
    free_turns: bool = True
    sow_store: bool = True

    def __post_init__(self) -> None:
        pits = whole_number("pits", self.pits, 1, MAX_PITS)
        name = f"stones (with {pits} pits, for at most {MAX_STONES} in all)"
        stones = whole_number(name, self.stones, 1, MAX_STONES // (2 * pits))
        object.__setattr__(self, "pits", pits)
        object.__setattr__(self, "stones", stones)
        one_of("leftovers", self.leftovers, "owner", "finisher")
        for switch in _SWITCHES:
            one_of(switch, getattr(self, switch), True, False)
            object.__setattr__(self, switch, bool(getattr(self, switch)))

    def __str__(self) -> str:
        """The board size and the options that differ from the default, as `rules=` takes them."""
        return ",".join(
            f"{name}={str(value).lower()}"
            for name, value in asdict(self).items()
            if name in ("pits", "stones") or value != getattr(Rules, name)
        )


RulesLike: TypeAlias = Rules | Mapping[str, Any] | str | None


def as_rules(rules: RulesLike) -> Rules:
    """Read a `Rules`, a mapping, or text like `stones=3,free_turns=false`."""
    if isinstance(rules, Rules):
        return rules
    if rules is None or isinstance(rules, str):
        rules = parse_pairs(rules or "")
    if not isinstance(rules, Mapping):
        raise InputError(f"rules must be a Rules, a mapping or text like 'stones=3', not {rules!r}")
    names = asdict(Rules())
    for name in rules:
        if name not in names:
            raise InputError(f"unknown rule {name!r}. {suggestion(name, names)}")
    return Rules(**{name: _typed(value) for name, value in rules.items()})


def parse_pairs(text: str) -> dict[str, str]:
    """Read `a=1,b=2`."""
    pairs: dict[str, str] = {}
    for pair in filter(str.strip, text.split(",")):
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not equals:
            raise InputError(f"expected NAME=VALUE, not {pair.strip()!r}")
        if name in pairs:
            raise InputError(f"{name!r} is given twice in {text!r}")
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


@cache
def packed(rules: Rules) -> int:
    """The rules as kernels take them. The number of stones plays no part in a move."""
    return kernels.pack_rules(
        rules.pits,
        sow_store=rules.sow_store,
        empty_capture=rules.empty_capture,
        capturer_stays=rules.capturer_stays,
        finisher_takes=rules.leftovers == "finisher",
        free_turns=rules.free_turns,
    )
