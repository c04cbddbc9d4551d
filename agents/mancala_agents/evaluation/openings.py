"""Where a match's games begin, so that agents which never vary do not replay one game."""

from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from mancala_agents.evaluation.candidates import in_part
from mancala_agents.storage.positions import Use, pits_of
from mancala_env.game.rules import Rules
from mancala_env.game.state import State, mover_view

OPENING_MOVES = 3
_VALIDATION_MOVES = 6
_NARROWEST = 256  # Positions that are played on from, at each length.


class Opening(NamedTuple):
    state: State
    moves: int  # The random ones that led to it.


def draw(
    rules: Rules,
    count: int,
    seed: int,
    moves: int = OPENING_MOVES,
    starts: Sequence[State] | None = None,
    part: Use | None = "test",
) -> list[Opening]:
    """Distinct positions `moves` moves into the game, or past `starts`, in a seeded order.

    When those run out, longer openings follow, then shorter ones. Only a tiny board gives fewer
    than `count`. Positions that the user asked for, by `starts` or by no moves, repeat instead.
    """
    chosen: list[Opening] = []
    shorter: list[Opening] = []
    for length, level in enumerate(_levels(rules, starts, max(count, _NARROWEST), seed)):
        found = [
            Opening(each, length) for each in _of_part(level, length, None if starts else part)
        ]
        if length < moves:
            shorter = found + shorter
        else:
            chosen += found
        if len(chosen) >= count or not moves:
            break
    distinct = chosen + shorter
    return list(islice(cycle(distinct) if starts or not moves else distinct, count))


def validation_openings(rules: Rules, count: int, seed: int) -> list[State]:
    """None of them is ever evaluated on. A game of a few moves has only its start to offer."""
    found = draw(rules, count, seed, _VALIDATION_MOVES, part="validation")
    return [each.state for each in found] or [State.initial(rules)]


def describe(played: Sequence[Opening], starts: Sequence[State] | None) -> str:
    fewest, most = min(each.moves for each in played), max(each.moves for each in played)
    origin = "the start"
    if starts:
        given = len({mover_view(each) for each in starts})
        used = given if most else len({each.state for each in played})
        origin = f"the given positions ({f'{used:,} of ' * (used < given)}{given:,})"
    length = f"{fewest} to {most}" if fewest < most else str(most)
    return f"{length} random move{'s' * (length != '1')} from {origin}" if most else origin


def _levels(
    rules: Rules, starts: Sequence[State] | None, width: int, seed: int
) -> Iterator[list[State]]:
    """Up to `width` of the positions that are first reached by no moves, by one, and so on."""
    rng = np.random.default_rng([seed, 0])
    fresh = {mover_view(state): state for state in starts or [State.initial(rules)]}
    seen: set[tuple[int, ...]] = set()
    while level := [state for view, state in fresh.items() if view not in seen]:
        seen.update(fresh)
        yield (level := [level[index] for index in rng.permutation(len(level))[:width]])
        following = (state.play(action) for state in level for action in state.legal_actions())
        fresh = {mover_view(state): state for state in following if not state.is_over}


def _of_part(level: list[State], length: int, part: Use | None) -> list[State]:
    """The usual openings are all for tests. Longer ones are divided as solved positions are."""
    if length <= OPENING_MOVES:
        return [] if part == "validation" else level
    wanted = in_part(np.array([pits_of(list(mover_view(state))) for state in level]), part)
    return [state for state, keep in zip(level, wanted, strict=True) if keep]
