"""What a game of your own is written with. docs/extending.md has an example.

A *side* is a player's pits packed into an integer, with a byte for each pit and pit 0 lowest.
"""

from mancala_env.compiled.intrinsics import wrapping_add
from mancala_env.compiled.jit import inlined
from mancala_env.compiled.sides import occupied, stones_at, stones_on
from mancala_env.game.packed import pit_count
from mancala_env.game.trace import Event, Hand

__all__ = [
    "Event",
    "Hand",
    "added",
    "emptied",
    "inlined",
    "occupied",
    "pit_count",
    "stones_at",
    "stones_on",
]


@inlined
def added(side: int, pit: int, stones: int) -> int:
    """The side with more stones in one pit, or with fewer if `stones` is negative."""
    more: int = wrapping_add(side, stones << (8 * pit))
    return more


@inlined
def emptied(side: int, pit: int) -> int:
    """The side with no stones in one pit."""
    return side & ~(255 << (8 * pit))
