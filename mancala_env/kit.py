"""What a game of your own is written with. docs/extending.md has an example.

A *side* is a player's pits packed into an integer, with a byte for each pit and pit 0 lowest.
"""

from collections.abc import Callable
from typing import Any

from mancala_env.compiled import dispatchers, jit
from mancala_env.compiled.intrinsics import wrapping_add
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


def inlined(function: Callable[..., Any]) -> Any:
    """Marks a helper that your kernels call."""
    # Only a registered game's copy of it is cached, under a digest of all that it uses.
    return dispatchers.dispatcher(function, inline=True, cached=False)


@jit.inlined
def added(side: int, pit: int, stones: int) -> int:
    """The side with more stones in one pit, or with fewer if `stones` is negative."""
    more: int = wrapping_add(side, stones << (8 * pit))
    return more


@jit.inlined
def emptied(side: int, pit: int) -> int:
    """The side with no stones in one pit."""
    return side & ~(255 << (8 * pit))
