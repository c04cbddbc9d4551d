"""Rules as kernels take them: a named tuple, whose class tells Numba which game to compile.

A class is named after the digest of its game's kernels. Numba's cache is keyed by the types of
the arguments, so an edited game never gets old machine code.
"""

from collections import namedtuple
from functools import cache
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from mancala_env.compiled.jit import inlined

if TYPE_CHECKING:
    from mancala_env.game.definition import Game

_PREFIX, _VECTORISES, _BETWEEN = "Packed_", "_simd", "__"

BY_TYPE: dict[type, "Game"] = {}


class Packed(Protocol):
    @property
    def code(self) -> int:
        """The pits in the low four bits, and whatever else the game needs above them."""
        ...

    def __hash__(self) -> int: ...


Moved: TypeAlias = tuple[int, int, int, int, bool]
"""The sides as the next player sees them, both 0 if the game is over; what the mover's store and
the opponent's gained; and whether the mover goes again."""


@inlined
def pit_count(rules: Packed) -> int:
    """The pits in a row."""
    return rules.code & 15


def packed_type(digest: str, vectorises: bool, options: list[str]) -> Any:
    return _named(_BETWEEN.join([_PREFIX + digest + _VECTORISES * vectorises, *options]))


@cache
def _named(name: str) -> Any:
    head, *options = name.split(_BETWEEN)
    fields = namedtuple(name, ["code", *options])  # type: ignore[misc]
    made: Any = fields
    made.VECTORISES = head.endswith(_VECTORISES)  # See `vectorise_loops_above`.
    return made


def __getattr__(name: str) -> Any:
    """Numba's cache lists every game that it has seen, so any process must unpickle any class."""
    if name.startswith(_PREFIX):
        return _named(name)
    raise AttributeError(name)
