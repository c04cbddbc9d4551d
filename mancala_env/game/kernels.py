"""The rules of whichever game is being played. They work in kernels and in Python alike.

Each call is settled by the type of the packed rules while its caller compiles. So a game gets its
own machine code on first use, and pays nothing for the others. `Game` describes each kernel.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from mancala_env.arrays import Integers
from mancala_env.compiled.jit import compiled_as, inlined, track
from mancala_env.compiled.side_types import empty_for
from mancala_env.compiled.sides import Side, as_mask, cleared, read_side, stones_in_play
from mancala_env.game.packed import KERNELS_BY_TYPE, GameKernels, Moved
from mancala_env.game.packed import Packed as Packed
from mancala_env.game.packed import pit_count as pit_count

track(globals())
_Function = TypeVar("_Function", bound=Callable[..., Any])


def _by_game(choose: Callable[[GameKernels], Any]) -> Callable[[_Function], _Function]:
    """In Python the decorated function runs. In a kernel, what `choose` picks does."""
    return compiled_as(lambda rules, *_: choose(KERNELS_BY_TYPE[rules.instance_class]))


def _constant(value: bool) -> Callable[[Packed], bool]:
    return lambda rules: value


@inlined
def empty_side(rules: Packed) -> Side:
    """A side of the game's type, with no stones."""
    return empty_for(rules)


@compiled_as(lambda rules: _constant(rules.instance_class.CLOSES_PITS))
def closes_pits(rules: Packed) -> bool:
    return rules.CLOSES_PITS


@_by_game(lambda game: game.legal)
def playable(rules: Packed, own: Side, other: Side) -> Side:
    """The game's own `legal`: a side with one stone in each pit that may be played."""
    return KERNELS_BY_TYPE[type(rules)].legal(rules, own, other)


@inlined
def legal(rules: Packed, own: Side, other: Side) -> int:
    """The legal actions, as a mask. See `masks`."""
    return as_mask(playable(rules, own, other))


@_by_game(lambda game: game.move)
def move(rules: Packed, own: Side, other: Side, action: int) -> Moved:
    return KERNELS_BY_TYPE[type(rules)].move(rules, own, other, action)


@_by_game(lambda game: game.leftovers)
def leftovers(rules: Packed, own: Side, other: Side) -> tuple[int, int]:
    return KERNELS_BY_TYPE[type(rules)].leftovers(rules, own, other)


@_by_game(lambda game: game.outlook)
def outlook(rules: Packed, own: Side, other: Side, again: bool) -> float:
    return KERNELS_BY_TYPE[type(rules)].outlook(rules, own, other, again)


@_by_game(lambda game: _constant(game.stops_at_majority))
def stops_at_majority(rules: Packed) -> bool:
    return KERNELS_BY_TYPE[type(rules)].stops_at_majority


@_by_game(lambda game: _constant(game.repetition_takes_leftovers))
def repetition_takes_leftovers(rules: Packed) -> bool:
    return KERNELS_BY_TYPE[type(rules)].repetition_takes_leftovers


@inlined
def is_decided(rules: Packed, own: Side, other: Side, lead: int) -> bool:
    """Whether the stores end the game, which `legal` and `move` cannot see."""
    return stops_at_majority(rules) and abs(lead) > stones_in_play(own, other)


@inlined
def settle(
    rules: Packed, own: Side, other: Side, lead: int, repeated: bool
) -> tuple[Side, Side, int, int]:
    """Apply the endings that `move` cannot see: a majority in a store, and a repetition.

    Returns both sides, and what each store gains. The game is over if the mover's side is then
    empty, or if the position is `repeated`.
    """
    if is_decided(rules, own, other, lead) or (repeated and repetition_takes_leftovers(rules)):
        kept, given = leftovers(rules, own, other)
        return cleared(own), cleared(other), kept, given
    return own, other, 0, 0


@inlined
def read_board(rules: Packed, board: Integers) -> tuple[Side, Side, int]:
    """The mover's side, the opponent's side and the mover's lead, from a board as agents see it."""
    pits = pit_count(rules)
    own = read_side(empty_side(rules), board, 0, pits)
    other = read_side(empty_side(rules), board, pits + 1, pits)
    return own, other, board[pits] - board[-1]
