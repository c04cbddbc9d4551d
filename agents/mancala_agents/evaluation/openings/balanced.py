"""Openings that are near even, so that the players decide the game.

Plain alpha-beta judges them. It counts whole stones and has no weights, so the list is the same on
every machine, and favours no network.
"""

import json
import math
from collections.abc import Iterator
from itertools import chain, islice, product
from os import PathLike
from pathlib import Path

import numpy as np

from mancala_agents.evaluation.openings.drawing import by_length_in_part
from mancala_agents.evaluation.openings.random_moves import Positions
from mancala_agents.search import alphabeta
from mancala_agents.storage import cache
from mancala_agents.terminal.progress import progress_bar
from mancala_env.arrays import Integers
from mancala_env.errors import InputError
from mancala_env.game.boards import pack
from mancala_env.game.rules import Rules, source_digest, total_stones
from mancala_env.game.starts import StartsLike, as_starts
from mancala_env.game.state import State

BALANCED = "balanced"
COUNT = 10_000

_RECIPE = 1  # In the names of cached lists. Raise it when the same rules give other openings.
_FEWEST = 5000  # Where the board allows.
_MOST_MOVES = 16
_BATCH = 2048  # Positions.
_MOST_BATCHES = 400
_MOST_LINES = 2_000_000  # In the whole tree of a search, most of which alpha-beta skips.
_DEEPEST = 12


class Balanced(tuple[State, ...]):
    """Starts that are the balanced openings, so that a result can call them that."""


def _names_balanced(starts: StartsLike) -> bool:
    """A file of that name comes first, as it does for the other named starts."""
    if not isinstance(starts, str | PathLike):
        return False
    return Path(starts) == Path(BALANCED) and not Path(starts).is_file()


def read_starts(starts: StartsLike, rules: Rules) -> tuple[State, ...]:
    """As `as_starts`, which cannot search and so does not know the balanced openings."""
    if isinstance(starts, Balanced):
        return starts
    if not _names_balanced(starts):
        return as_starts(starts, rules)
    if found := balanced_openings(rules):
        return found
    raise InputError(f"the rules {rules} have no balanced opening")


def balanced_openings(rules: Rules) -> Balanced:
    """The `COUNT` that are nearest to the start, or fewer on a small board. Made once."""
    name = f"openings-v{_RECIPE}-{rules.pits}x{rules.stones}-{source_digest(rules)}.bin"
    with cache.turn(name):
        if stored := cache.read(name):
            return Balanced(State(rules, board, player) for board, player in json.loads(stored))
        found = _search(rules)
        cache.write(name, json.dumps([(each.board, each.player) for each in found]).encode())
    return found


def _search(rules: Rules) -> Balanced:
    stones = total_stones(rules)
    half = math.ceil(stones / 2)
    found: list[State] = []
    batches = []
    with progress_bar("Finding balanced openings", COUNT) as show:
        # Step 1: positions with at least half of the stones in play, by the fewest moves.
        for batch in islice(_batches(rules), _MOST_BATCHES):
            batches.append(batch)
            found += _near_even(batch.take(_in_play(batch) >= half))
            if len(found) >= COUNT:
                return Balanced(found[:COUNT])
            show(len(found))

        # Step 2: a small board has too few of those. Emptier positions tell less about the players,
        # so it takes the fullest first, and only as many as it must.
        for in_play, batch in product(range(half - 1, stones // 4, -1), batches):
            if len(found) >= _FEWEST:
                break
            found += _near_even(batch.take(_in_play(batch) == in_play))
    return Balanced(found)


def _batches(rules: Rules) -> Iterator[Positions]:
    """None of these positions is an opening that validation plays."""
    lengths = by_length_in_part(rules, seed=0, starts=None, part="test")
    for positions in chain.from_iterable(islice(lengths, _MOST_MOVES + 1)):
        for first in range(0, positions.size, _BATCH):
            yield positions.take(slice(first, first + _BATCH))


def _in_play(positions: Positions) -> Integers:
    stored = positions.boards[:, positions.rules.pits] + positions.boards[:, -1]
    return total_stones(positions.rules) - stored


def _near_even(positions: Positions) -> Iterator[State]:
    """A shallower search comes first, which rules out most of them at a small part of the cost."""
    tolerance = max(total_stones(positions.rules) // 32, 1)
    depth = _depth(positions.rules)
    plausible = _within(positions, 2 * tolerance, depth - 2)
    return _within(plausible, tolerance, depth).states()


def _within(positions: Positions, tolerance: int, depth: int) -> Positions:
    """Those whose margin, by a search to this depth, is at most `tolerance` either way."""
    if not positions.size:
        return positions
    rules, boards = positions.rules, positions.boards
    leads = boards[:, rules.pits] - boards[:, -1]
    margins = leads + alphabeta.estimates(rules, pack(boards, rules), depth)
    return positions.take(np.abs(margins) <= tolerance)


def _depth(rules: Rules) -> int:
    """Even, so that where turns alternate both players have as many moves."""
    return max(depth for depth in range(2, _DEEPEST + 1, 2) if rules.pits**depth <= _MOST_LINES)
