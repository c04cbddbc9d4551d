"""Advice for `heuristic` that suits any game, since it knows only `legal` and `move`."""

from mancala_env.compiled.jit import kernel
from mancala_env.compiled.sides import MAX_STONES, stones_at
from mancala_env.game.kernels import legal, move
from mancala_env.game.packed import Packed, pit_count

_FREE_TURN_WORTH = 2  # Stones, on top of what the extra move gains at once.
_ABOVE_ANY_GAIN = 1000


@kernel
def two_turns(rules: Packed, own: int, other: int, again: bool) -> float:
    """Chain free turns, and leave the opponent as few free turns and captures as can be."""
    worth = 0
    if again:
        own, other, more = eager_turn(rules, own, other)
        worth = _FREE_TURN_WORTH + more
    _, _, reply = eager_turn(rules, own, other)
    return float(worth - reply)


@kernel
def eager_turn(rules: Packed, own: int, other: int) -> tuple[int, int, int]:
    """Play out a turn: free turns from the store backwards, so that they chain, then the most gain.

    Returns the sides as the next player sees them, and the turn's worth.
    """
    worth = moves = 0
    again = True
    while again and own and moves < MAX_STONES:  # Some game's free turns may never run out.
        playable = legal(rules, own, other)
        best = -_ABOVE_ANY_GAIN
        choice = 0
        for action in range(pit_count(rules)):
            if stones_at(playable, action):
                _, _, gained, given, again = move(rules, own, other, action)
                score = _ABOVE_ANY_GAIN if again else gained - given
                if score >= best:
                    best, choice = score, action
        own, other, gained, given, again = move(rules, own, other, choice)
        worth += gained - given
        if again:
            worth += _FREE_TURN_WORTH
        moves += 1
    return own, other, worth
