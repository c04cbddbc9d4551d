"""Rules as kernels take them: a named tuple, whose class tells Numba which game to compile.

A class is named after the digest of its game's kernels. Numba's cache is keyed by the types of
the arguments, so an edited game never gets old machine code.
"""

from collections import namedtuple
from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar, NamedTuple, Protocol, TypeAlias

from mancala_env.compiled.jit import inlined
from mancala_env.compiled.sides import NARROW, WIDE, Side, SideType

# A class's name holds all that is needed to make it: Packed_DIGEST_wide_simd__OPTION__OPTION.
_PREFIX = "Packed_"
_WIDE = "_wide"
_CLOSES_PITS = "_closing"
_VECTORISES = "_simd"
_BEFORE_OPTION = "__"


class Packed(Protocol):
    SIDE_TYPE: ClassVar[SideType]
    CLOSES_PITS: ClassVar[bool]

    @property
    def code(self) -> int:
        """The pits in the low four bits, and whatever else the game needs above them."""
        ...

    def __hash__(self) -> int: ...


Moved: TypeAlias = tuple[Side, Side, int, int, bool]
"""The sides as the next player sees them, both empty if the game is over; what the mover's store
and the opponent's gained; and whether the mover goes again."""


class GameKernels(NamedTuple):
    """The parts of a `Game` that compiled code uses."""

    legal: Callable[[Packed, Side, Side], Side]
    move: Callable[[Packed, Side, Side, int], Moved]
    leftovers: Callable[[Packed, Side, Side], tuple[int, int]]
    outlook: Callable[[Packed, Side, Side, bool], float]
    stops_at_majority: bool
    repetition_takes_leftovers: bool


KERNELS_BY_TYPE: dict[type, GameKernels] = {}


@inlined
def pit_count(rules: Packed) -> int:
    """The pits in a row."""
    return rules.code & 15


def lap_code(places: int) -> int:
    """The bits of `code` that `whole_laps` reads, for a lap of so many places."""
    return ((1 << 16) // places + 1) << 16


@inlined
def whole_laps(rules: Packed, steps: int) -> int:
    """`steps // places`, by a multiplication with the reciprocal, which is far quicker."""
    return (steps * ((rules.code >> 16) & 0x1FFFF)) >> 16


def packed_type(
    digest: str, options: list[str], *, wide: bool, closes_pits: bool, vectorises: bool
) -> Any:
    """The class for a game with this digest. It has a field for `code`, and one for each option."""
    head = _PREFIX + digest
    if wide:
        head += _WIDE
    if closes_pits:
        head += _CLOSES_PITS
    if vectorises:
        head += _VECTORISES
    return _type_named(_BEFORE_OPTION.join([head, *options]))


@cache
def _type_named(name: str) -> Any:
    head, *options = name.split(_BEFORE_OPTION)
    fields = namedtuple(name, ["code", *options])  # type: ignore[misc]
    made: Any = fields
    made.SIDE_TYPE = WIDE if _WIDE in head else NARROW
    made.CLOSES_PITS = _CLOSES_PITS in head
    made.VECTORISES = _VECTORISES in head  # See `vectorise_loops_above`.
    return made


def __getattr__(name: str) -> Any:
    """Numba's cache lists every game that it has seen, so any process must unpickle any class."""
    if name.startswith(_PREFIX):
        return _type_named(name)
    raise AttributeError(name)
