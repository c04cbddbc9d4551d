"""What a game provides. docs/extending.md shows how to write one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

from mancala_env.compiled.jit import inlined
from mancala_env.compiled.sides import Side, stones_on
from mancala_env.game.heuristics import two_turns
from mancala_env.game.packed import Packed
from mancala_env.game.trace import Event


class Variant(Protocol):
    """What a game's Python functions read from a `Rules`: the pits, and each option by its name."""

    @property
    def pits(self) -> int: ...

    def __getattr__(self, name: str) -> Any: ...


class ClosedPits(NamedTuple):
    """Says that a game takes pits out of play. Such a pit reads -1 in a board, and X in text."""

    name: str
    """The game's word for one, such as "tuzdyk"."""
    meaning: str
    """A sentence that says what one does, beyond that it cannot be played."""
    occur: Callable[[Any], bool] = lambda rules: True
    """Whether these `Rules` have them."""
    fault: Callable[[Any, Sequence[int]], str | None] = lambda rules, board: None
    """Given the `Rules` and a board with closed pits: why no game could have those, if so."""


@inlined
def _own_rows(rules: Packed, own: Side, other: Side) -> tuple[int, int]:
    return stones_on(own), stones_on(other)


def _may_cycle(rules: Variant) -> bool:
    """Assuming that a position can come back is safe in any game."""
    return True


@dataclass(frozen=True, eq=False)
class Game:
    """A game for `register_game`.

    Kernels take the packed rules, the mover's side and the opponent's side, in that order. The
    other functions are plain Python, and take a `Rules`.
    """

    name: str
    legal: Callable[[Any, Any, Any], Any]
    """A kernel: a side with one stone in each playable pit. 0 means that the game is over."""
    move: Callable[[Any, Any, Any, int], tuple[Any, Any, int, int, bool]]
    """A kernel: play a legal action."""
    trace: Callable[[Any, Sequence[int], int], Sequence[Event]]
    """The events of a move on a board as the mover sees it, up to the taking of any leftovers."""
    _: KW_ONLY
    pits: int = 6
    stones: int = 4
    """With `pits`, the usual board."""
    options: Mapping[str, tuple[object, ...]] = field(default_factory=dict)
    """The choices for each option, the default first. A kernel reads `rules.NAME`, which is the
    number or the truth chosen. Where the choices are words, it is the index of the one chosen."""
    leftovers: Callable[[Any, Any, Any], tuple[int, int]] = _own_rows
    """A kernel: what each store gains if the game stops with these sides."""
    outlook: Callable[[Any, Any, Any, bool], float] = two_turns
    """A kernel for `heuristic`: what the sides that `move` gave are worth to whoever moved."""
    words: Callable[[Any], Sequence[str]] | None = None
    """Sentences that tell the mover how a move goes and how the game ends."""
    can_cycle: Callable[[Any], bool] = _may_cycle
    """Whether a position can come back."""
    on_repetition: Literal["play on", "take leftovers", "stop"] = "play on"
    """What happens when a position comes back with the same player to move."""
    stops_at_majority: bool = False
    """Whether the game ends once a store holds more than half of the stones."""
    unsolvable: str | None = None
    """Why positions have no exact value, if they have none."""
    stone: str = "stone"
    """The game's word for a playing piece."""
    closed_pits: ClosedPits | None = None
    """For a game whose `move` can close a pit."""
    code: Callable[[Any], int] | None = None
    """For speed: packs the options into `rules.code`, above the pits in the low four bits.
    Kernels then get no field for each option."""
    vectorises: bool = False
    """Whether `legal` and `move` have no loops, so that several games can move at once."""
