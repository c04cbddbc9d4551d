"""Advice for `heuristic` that suits any game, since it knows only `legal` and `move`."""

from mancala_env.compiled.jit import kernel
from mancala_env.compiled.masks import first_action, without_action
from mancala_env.compiled.sides import MAX_STONES, Side, is_empty
from mancala_env.game.kernels import legal, move
from mancala_env.game.packed import Packed

_FREE_TURN_WORTH = 2  # Stones, on top of what the extra move gains at once.
_ABOVE_ANY_GAIN = 1000


@kernel
def two_turns(rules: Packed, own: Side, other: Side, again: bool) -> float:
    """Chain free turns, and leave the opponent as few free turns and captures as can be."""
    worth = 0
    if again:
        own, other, more = eager_turn(rules, own, other)
        worth = _FREE_TURN_WORTH + more
    _, _, reply = eager_turn(rules, own, other)
    return float(worth - reply)


@kernel
def eager_turn(rules: Packed, own: Side, other: Side) -> tuple[Side, Side, int]:
    """Play out a turn: free turns from the store backwards, so that they chain, then the most gain.

    Returns the sides as the next player sees them, and the turn's worth.
    """
    worth = moves = 0
    again = True
    while again and not is_empty(own) and moves < MAX_STONES:  # Free turns may never run out.
        untried = legal(rules, own, other)
        best = -_ABOVE_ANY_GAIN
        choice = 0
        while untried:
            action = first_action(untried)
            untried = without_action(untried, action)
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
