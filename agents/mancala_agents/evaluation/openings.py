"""Distinct starting positions, so that deterministic agents do not replay one game."""

from collections.abc import Sequence

import numpy as np

from mancala_env.game.rules import Rules
from mancala_env.game.state import State, mover_view

OPENING_MOVES = 3


def openings(
    rules: Rules,
    count: int,
    seed: int,
    moves: int = OPENING_MOVES,
    starts: Sequence[State] | None = None,
) -> list[State]:
    """Positions `moves` moves into the game, in a seeded order.

    When those run out, longer openings follow, then shorter ones. Only a tiny board gives fewer
    than `count`. With `starts` the moves are played from those, and with no moves they are the
    only openings.
    """
    rng = np.random.default_rng([seed, 0])
    distinct = {mover_view(state): state for state in starts or [State.initial(rules)]}
    level, seen = list(distinct.values()), set(distinct)
    chosen: list[State] = []
    shorter: list[State] = []
    depth = 0
    while level:
        level = [level[index] for index in rng.permutation(len(level))[: max(count, 256)]]
        if depth < moves:
            shorter = level + shorter
        else:
            chosen += level
        if len(chosen) >= count or (starts and not moves):
            break
        following = (state.play(action) for state in level for action in state.legal_actions())
        fresh = {mover_view(state): state for state in following if not state.is_over}
        level = [state for view, state in fresh.items() if view not in seen]
        seen.update(fresh)
        depth += 1
    return (chosen + shorter)[:count]
