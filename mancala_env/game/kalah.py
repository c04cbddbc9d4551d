"""Kalah, in all its variants. `own` is the mover's side and `other` the opponent's.

The options travel as bits of one integer, so every variant runs the same machine code.
"""

from itertools import cycle, islice
from typing import NamedTuple

from mancala_env.compiled.intrinsics import wrapping_add
from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.sides import occupied, one_each, stones_at, stones_on
from mancala_env.game.definition import Game, Moved, Packed, Trace, pit_count

_SOW_STORE, _EMPTY_CAPTURE, _CAPTURER_STAYS, _FINISHER_TAKES, _FREE_TURNS = range(4, 9)
_FREE_TURN_WORTH = 2  # Stones, on top of what the extra move gains at once.


class KalahRules(NamedTuple):
    code: int
    VECTORISES = True  # type: ignore[misc]  # See `vectorise_loops_above`.


def _code(
    pits: int,
    *,
    sow_store: bool,
    empty_capture: bool,
    capturer_stays: bool,
    leftovers: str,
    free_turns: bool,
) -> int:
    lap_reciprocal = (1 << 16) // (2 * pits + sow_store) + 1  # Spares each move a division.
    return (
        pits
        | sow_store << _SOW_STORE
        | empty_capture << _EMPTY_CAPTURE
        | capturer_stays << _CAPTURER_STAYS
        | (leftovers == "finisher") << _FINISHER_TAKES
        | (free_turns and sow_store) << _FREE_TURNS
        | lap_reciprocal << 16
    )


@inlined
def _legal(rules: Packed, own: int, other: int) -> int:
    return occupied(own) if other else 0


@inlined
def _sow(rules: Packed, own: int, other: int, action: int) -> tuple[int, int, int, int]:
    """Return both sides, the stones stored, and the last stone's place on the lap.

    Places count from the mover's pit 0, through their store if it is sown, to the other side.
    """
    pits = pit_count(rules)
    store = (rules.code >> _SOW_STORE) & 1
    # The two masks change nothing, but tell LLVM that narrow multiplications will do.
    reach = (action & 7) + stones_at(own, action)
    laps = (reach * ((rules.code >> 16) & 0xFFFF)) >> 16
    last = reach - laps * (2 * pits + store)
    # Sow from place 0 to the last place, less the places up to the pit that was lifted.
    full_laps = laps * one_each(pits)
    sown_here = full_laps + one_each(min(last + 1, pits)) - one_each(action + 1)
    sown_there = full_laps + one_each(max(last + 1 - pits - store, 0))
    own = wrapping_add(own & ~(255 << (8 * action)), sown_here)
    return own, wrapping_add(other, sown_there), -store & (laps + (last >= pits)), last


@inlined
def _capture(rules: Packed, own: int, other: int, last: int) -> tuple[int, int, int]:
    """Return both sides and the stones captured, after a sowing that ended on place `last`."""
    pits = pit_count(rules)
    pit = min(last, pits - 1)
    across = pits - 1 - pit
    facing = stones_at(other, across)
    allowed = (facing > 0) | ((rules.code >> _EMPTY_CAPTURE) & 1)
    # Arithmetic in place of branches, which random play would mispredict.
    captures = (last < pits) & (stones_at(own, pit) == 1) & allowed
    capturer = captures & ~(rules.code >> _CAPTURER_STAYS)
    taken = facing * captures
    return own ^ (capturer << (8 * pit)), other ^ (taken << (8 * across)), taken + capturer


@inlined
def _sweep(rules: Packed, own: int, other: int) -> tuple[int, int]:
    """Return the stones that go to each store once a side is empty."""
    left = stones_on(own | other)
    kept = left * ((own != 0) ^ ((rules.code >> _FINISHER_TAKES) & 1 == 1))
    return kept, left - kept


@inlined
def _move(rules: Packed, own: int, other: int, action: int) -> Moved:
    own, other, stored, last = _sow(rules, own, other, action)
    own, other, captured = _capture(rules, own, other, last)
    if own == 0 or other == 0:
        kept, given = _sweep(rules, own, other)
        return 0, 0, stored + captured + kept, given, False
    again = (last == pit_count(rules)) & ((rules.code >> _FREE_TURNS) & 1 == 1)
    return own if again else other, other if again else own, stored + captured, 0, again


def _trace(rules: Packed, own: int, other: int, action: int) -> Trace:
    pits = pit_count(rules)
    lap = [*range(pits + (rules.code >> _SOW_STORE & 1)), *range(pits + 1, 2 * pits + 1)]
    path = list(islice(cycle(lap), action + 1, action + 1 + stones_at(own, action)))
    own, other, _, last = _sow(rules, own, other, action)
    return path, *_capture(rules, own, other, last)[:2]


@kernel
def _outlook(rules: Packed, own: int, other: int, again: bool) -> float:
    """Chain free turns, and leave the opponent as few free turns and captures as can be."""
    worth = 0
    if again:
        own, other, more = _eager_turn(rules, own, other)
        worth = _FREE_TURN_WORTH + more
    return float(worth - _eager_turn(rules, own, other)[2])


@kernel
def _eager_turn(rules: Packed, own: int, other: int) -> tuple[int, int, int]:
    """Play out a turn: free turns from the store backwards, so that they chain, then the most gain.

    Returns the sides as the next player sees them, and the turn's worth.
    """
    worth, again = 0, True
    while again and own:
        best, choice = -10_000, 0
        for action in range(pit_count(rules)):
            if stones_at(own, action):
                _, _, gained, given, again = _move(rules, own, other, action)
                score = 1000 if again else gained - given
                if score >= best:
                    best, choice = score, action
        own, other, gained, given, again = _move(rules, own, other, choice)
        worth += gained - given + again * _FREE_TURN_WORTH
    return own, other, worth


KALAH = Game(
    "kalah",
    KalahRules,
    _legal,
    _move,
    _trace,
    leftovers=_sweep,
    outlook=_outlook,
    options={
        "empty_capture": (True, False),
        "capturer_stays": (False, True),
        "leftovers": ("owner", "finisher"),
        "free_turns": (True, False),
        "sow_store": (True, False),
    },
    code=_code,
    # A sown store is fed on every lap, so stones cannot go round for ever.
    can_cycle=lambda rules: not rules.code >> _SOW_STORE & 1,
)
