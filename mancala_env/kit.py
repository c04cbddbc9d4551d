"""What a game of your own is written with. docs/extending.md has an example.

A *side* is one player's pits, packed. A game that touches sides only through these functions,
`==`, and 0 for an empty one, can have up to 12 pits. With up to 8, a side is an integer with a byte
for each pit and pit 0 lowest.
"""

from collections.abc import Callable
from typing import Any

from mancala_env.compiled import dispatchers
from mancala_env.compiled.sides import (
    added,
    blank,
    closed,
    emptied,
    is_closed,
    occupied,
    stones_at,
    stones_on,
)
from mancala_env.game.definition import ClosedPits
from mancala_env.game.packed import pit_count
from mancala_env.game.trace import Event, Hand

__all__ = [
    "ClosedPits",
    "Event",
    "Hand",
    "added",
    "blank",
    "closed",
    "emptied",
    "inlined",
    "is_closed",
    "occupied",
    "pit_count",
    "stones_at",
    "stones_on",
]


def inlined(function: Callable[..., Any]) -> Any:
    """Marks a helper that your kernels call."""
    # Only a registered game's copy of it is cached, under a digest of all that it uses.
    return dispatchers.dispatcher(function, inline=True, cached=False)
