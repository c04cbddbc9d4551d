"""The rules of the game. Everything that plays a move calls `move`.

A *side* is one int64 with a byte for each pit, pit 0 lowest. At most 255 stones are in play, so
no byte overflows. `own` is the mover's side and `other` the opponent's. The rules travel as one
integer, made by `pack_rules`, so every variant runs the same machine code.
"""

from mancala_env.compiled.intrinsics import wrapping_add
from mancala_env.compiled.jit import inlined
from mancala_env.compiled.sides import one_each, stones_at, stones_on

_SOW_STORE, _EMPTY_CAPTURE, _CAPTURER_STAYS, _FINISHER_TAKES, _FREE_TURNS = range(4, 9)


def pack_rules(
    pits: int,
    *,
    sow_store: bool,
    empty_capture: bool,
    capturer_stays: bool,
    finisher_takes: bool,
    free_turns: bool,
) -> int:
    lap_reciprocal = (1 << 16) // (2 * pits + sow_store) + 1  # Spares each move a division.
    return (
        pits
        | sow_store << _SOW_STORE
        | empty_capture << _EMPTY_CAPTURE
        | capturer_stays << _CAPTURER_STAYS
        | finisher_takes << _FINISHER_TAKES
        | (free_turns and sow_store) << _FREE_TURNS
        | lap_reciprocal << 16
    )


@inlined
def pit_count(rules: int) -> int:
    return rules & 15


@inlined
def sow(rules: int, own: int, other: int, action: int) -> tuple[int, int, int, int]:
    """Return both sides, the stones stored, and the last stone's place on the lap.

    Places count from the mover's pit 0, through their store if it is sown, to the other side.
    """
    pits = pit_count(rules)
    store = (rules >> _SOW_STORE) & 1
    # The two masks change nothing, but tell LLVM that narrow multiplications will do.
    reach = (action & 7) + stones_at(own, action)
    laps = (reach * ((rules >> 16) & 0xFFFF)) >> 16
    last = reach - laps * (2 * pits + store)
    # Sow from place 0 to the last place, less the places up to the pit that was lifted.
    full_laps = laps * one_each(pits)
    sown_here = full_laps + one_each(min(last + 1, pits)) - one_each(action + 1)
    sown_there = full_laps + one_each(max(last + 1 - pits - store, 0))
    own = wrapping_add(own & ~(255 << (8 * action)), sown_here)
    return own, wrapping_add(other, sown_there), -store & (laps + (last >= pits)), last


@inlined
def capture(rules: int, own: int, other: int, last: int) -> tuple[int, int, int]:
    """Return both sides and the stones captured, after a sowing that ended on place `last`."""
    pits = pit_count(rules)
    pit = min(last, pits - 1)
    across = pits - 1 - pit
    facing = stones_at(other, across)
    allowed = (facing > 0) | ((rules >> _EMPTY_CAPTURE) & 1)
    # Arithmetic in place of branches, which random play would mispredict.
    captures = (last < pits) & (stones_at(own, pit) == 1) & allowed
    capturer = captures & ~(rules >> _CAPTURER_STAYS)
    taken = facing * captures
    return own ^ (capturer << (8 * pit)), other ^ (taken << (8 * across)), taken + capturer


@inlined
def sweep(rules: int, own: int, other: int) -> tuple[int, int]:
    """Return the stones that go to each store once a side is empty."""
    left = stones_on(own | other)
    kept = left * ((own != 0) ^ ((rules >> _FINISHER_TAKES) & 1 == 1))
    return kept, left - kept


@inlined
def move(rules: int, own: int, other: int, action: int) -> tuple[int, int, int, int, bool]:
    """Play a legal action.

    Returns the sides as the *next* player sees them, what the mover's store and the opponent's
    gained, and whether the mover goes again. Both sides are 0 if the game is over.
    """
    own, other, stored, last = sow(rules, own, other, action)
    own, other, captured = capture(rules, own, other, last)
    if own == 0 or other == 0:
        kept, given = sweep(rules, own, other)
        return 0, 0, stored + captured + kept, given, False
    again = (last == pit_count(rules)) & ((rules >> _FREE_TURNS) & 1 == 1)
    return own if again else other, other if again else own, stored + captured, 0, again
