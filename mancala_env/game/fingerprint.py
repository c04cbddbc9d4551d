"""Telling from a stored file whether a user's game has been edited since."""

from functools import cache
from random import Random

from mancala_env.compiled.frozen import digest_of
from mancala_env.game.rules import Rules
from mancala_env.game.state import State

_GAMES = 40
_MOST_MOVES = 100


@cache
def play_digest(rules: Rules) -> str:
    """A digest of every move in some fixed games. It can miss an edit that matters only rarely.

    Unlike `source_digest`, it changes only if the game does, and not with Python or this package.
    """
    rng = Random(0)
    seen: list[int | str] = []
    for _ in range(_GAMES):
        state = State.initial(rules)
        for _ in range(_MOST_MOVES):
            if state.is_over:
                break
            children = [state.play(action) for action in state.legal_actions()]
            seen += [*state.legal_actions(), *map(str, children)]
            state = children[int(rng.random() * len(children))]
    return digest_of(seen)
