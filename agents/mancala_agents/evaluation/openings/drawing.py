"""Where a match's games begin, so that agents which never vary do not replay one game."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, cycle, islice
from typing import NamedTuple

import numpy as np

from mancala_agents.evaluation.openings.random_moves import Positions, by_length
from mancala_agents.evaluation.positions.candidates import in_part
from mancala_agents.storage.positions import Use
from mancala_env.game.rules import Rules
from mancala_env.game.state import State, mover_view

OPENING_MOVES = 3
MOST_MOVES = 100
ENOUGH = 100  # Openings for a match of the default length.
_VALIDATION_MOVES = 6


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
    at_least: int = 0,
) -> list[Opening]:
    """Up to `count` distinct positions, `moves` moves into the game or past `starts`.

    They are a random sample of one fixed list, so a larger sample holds a smaller one. If that list
    would be shorter than `at_least`, whole other lengths join it: longer first, and then shorter.
    """
    pool: list[Opening] = []
    for openings in _nearest_lengths(rules, seed, moves, starts, part):
        if pool:
            pool += openings
        else:
            pool = list(islice(openings, max(count, at_least)))
        if len(pool) >= at_least:
            break
    if pool and pool[0].moves != pool[-1].moves:  # Mix the lengths, so that any sample is fair.
        order = np.random.default_rng([seed, 6]).permutation(len(pool))
        pool = [pool[index] for index in order]
    return pool[:count]


def draw_for_data(
    rules: Rules, count: int, seed: int, moves: int, starts: Sequence[State] | None
) -> list[Opening]:
    """As `draw`, where variety matters more than a fair sample: they lengthen as they run out.

    Positions that the user asked for, by `starts` or by no moves, then repeat.
    """
    lengths = _nearest_lengths(rules, seed, moves, starts, part=None)
    openings: Iterator[Opening] = chain.from_iterable(lengths) if moves else next(lengths)
    if starts or moves == 0:
        openings = cycle(openings)
    return list(islice(openings, count))


def validation_openings(rules: Rules, count: int, seed: int) -> list[State]:
    """None of them is ever evaluated on. A game of a few moves has only its start to offer."""
    found = draw(rules, count, seed, _VALIDATION_MOVES, part="validation", at_least=ENOUGH)
    if not found:
        return [State.initial(rules)]
    return [opening.state for opening in found]


def length_with(rules: Rules, count: int, starts: Sequence[State] | None) -> tuple[int, int]:
    """The fewest moves that give `count` openings, or else the most openings; and how many."""
    best_length = 0
    most = 0
    for length, batches in enumerate(by_length_in_part(rules, 0, starts, "test")):
        found = 0
        for batch in batches:
            found += batch.size
            if found >= count:
                return length, count
        if found > most:
            best_length, most = length, found
        elif found < most / 2:  # Games are ending, so it only falls from here.
            break
    return best_length, most


def describe(played: Sequence[Opening], starts: Sequence[State] | None, starts_name: str) -> str:
    """Like "3 random moves from the start"."""
    fewest = min(opening.moves for opening in played)
    most = max(opening.moves for opening in played)
    origin = "the start"
    if starts:
        given = len({mover_view(each) for each in starts})
        used = given if most else len({each.state for each in played})
        share = f"{used:,} of {given:,}" if used < given else f"{given:,}"
        origin = f"{starts_name} ({share})"
    if most == 0:
        return origin
    length = f"{fewest} to {most}" if fewest < most else str(most)
    return f"{length} random {'move' if length == '1' else 'moves'} from {origin}"


def _nearest_lengths(
    rules: Rules, seed: int, moves: int, starts: Sequence[State] | None, part: Use | None
) -> Iterator[Iterator[Opening]]:
    """The openings of each length: from `moves` upwards, and then downwards."""
    shorter = []
    for length, batches in enumerate(by_length_in_part(rules, seed, starts, part)):
        if length < moves:
            shorter.append(_openings(batches, length))
        else:
            yield _openings(batches, length)
    yield from reversed(shorter)


def _openings(batches: Iterable[Positions], length: int) -> Iterator[Opening]:
    return (Opening(state, length) for batch in batches for state in batch.states())


def by_length_in_part(
    rules: Rules, seed: int, starts: Sequence[State] | None, part: Use | None
) -> Iterator[Iterable[Positions]]:
    """As `by_length`, but only the positions of `part`, so that validation meets no test opening.

    Openings of up to the usual length are all for tests. Longer ones are divided by `in_part`.
    """
    lengths = by_length(starts or [State.initial(rules)], seed)
    for length, batches in enumerate(islice(lengths, MOST_MOVES + 1)):
        if starts or part is None:
            yield batches
        elif length <= OPENING_MOVES:
            yield batches if part == "test" else []
        else:
            yield (_of_part(batch, part) for batch in batches)


def _of_part(positions: Positions, part: Use) -> Positions:
    pits = np.delete(positions.boards, [positions.rules.pits, -1], axis=1)
    return positions.take(in_part(pits, part))
