"""What a game's file provides. docs/extending.md shows how to write one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol, TypeAlias

from mancala_env.compiled.jit import inlined
from mancala_env.compiled.sides import stones_on


class Packed(Protocol):
    """Rules as kernels take them. Each game has a NamedTuple class, so a Numba type, of its own."""

    @property
    def code(self) -> int:
        """The pits in the low four bits, and whatever else the game needs above them."""
        ...


Moved: TypeAlias = tuple[int, int, int, int, bool]
"""The sides as the next player sees them, both 0 if the game is over; what the mover's store and
the opponent's gained; and whether the mover goes again."""

Trace: TypeAlias = tuple[list[int], int, int]
"""Where each stone fell, as indices into the mover's view of the board; then the mover's side and
the opponent's after any capture, but before the leftovers are taken."""


@inlined
def pit_count(rules: Packed) -> int:
    return rules.code & 15


@inlined
def _own_rows(rules: Packed, own: int, other: int) -> tuple[int, int]:
    return stones_on(own), stones_on(other)


@inlined
def _no_outlook(rules: Packed, own: int, other: int, again: bool) -> float:
    return 0.0


@dataclass(frozen=True)
class Game:
    """Kernels take the packed rules, the mover's side and the opponent's side, in that order."""

    name: str
    packed_type: type[Packed]
    legal: Callable[[Packed, int, int], int]
    """A kernel: a side with one stone in each playable pit. 0 means that the game is over."""
    move: Callable[[Packed, int, int, int], Moved]
    """A kernel: play a legal action."""
    trace: Callable[[Packed, int, int, int], Trace]
    """The steps of a move, for telling and animating it."""
    leftovers: Callable[[Packed, int, int], tuple[int, int]] = _own_rows
    """A kernel: what each store gains if the game stops with these sides."""
    outlook: Callable[[Packed, int, int, bool], float] = _no_outlook
    """A kernel for `heuristic`: what the sides that `move` gave are worth to whoever moved."""
    options: Mapping[str, tuple[object, ...]] = field(default_factory=dict)
    """The choices for each field of `Rules` that applies, the default first."""
    code: Callable[..., int] = lambda pits: pits
    """Packs the pits, and the options by name."""
    can_cycle: Callable[[Packed], bool] = lambda rules: True
    on_repetition: Literal["play on", "take leftovers", "stop"] = "play on"
    """What happens when a position comes back with the same player to move."""
    stops_at_majority: bool = False
    """Whether the game ends once a store holds more than half of the stones."""
    unsolvable: str | None = None
    """Why positions have no exact value, if they have none."""
    stone: str = "stone"
    """The game's word for a playing piece."""
