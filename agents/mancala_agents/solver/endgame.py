"""The endgame table: the exact value of every position with few stones in play.

A *level* is the positions with one number of stones. Each large level is a file in the cache, so
a table is read as far as a job needs it, and an interrupted build keeps its finished levels.
"""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from mancala_agents.solver import retrograde
from mancala_agents.solver.deadlines import seconds_until
from mancala_agents.solver.ranking import position_count, rank
from mancala_agents.solver.retrograde import MOST_STONES
from mancala_agents.solver.retrograde import EndgameTable as EndgameTable
from mancala_agents.storage import cache
from mancala_agents.terminal.progress import progress_bar
from mancala_env.arrays import Integers
from mancala_env.compiled.jit import inlined
from mancala_env.compiled.sides import Side
from mancala_env.game.kernels import Packed, pit_count
from mancala_env.game.rules import Rules, can_cycle, source_digest

FORMAT_VERSION = 2
SMALL = 1_000_000
"""So many positions are swept in a blink, which needs no file, progress bar or deadline."""

_USUAL_SWEEPS = 10  # Where play can cycle.


@inlined
def margin(rules: Packed, terms: Integers, table: EndgameTable, own: Side, other: Side) -> int:
    """The margin that the mover still wins from the stones in play. The table must reach them."""
    return int(table[rank(terms, pit_count(rules), own, other)])


@lru_cache(maxsize=256)
def stones_within(pits: int, positions: int) -> int:
    """The most stones whose table has no more than this many positions."""
    fitting = (n for n in range(MOST_STONES + 1) if position_count(pits, n) <= positions)
    return max(fitting, default=0)


def stones_for_effort(rules: Rules, positions: int) -> int:
    """The most stones whose table costs about as much as one sweep over so many positions."""
    return stones_within(rules.pits, positions // (_USUAL_SWEEPS if can_cycle(rules) else 1))


def level_name(rules: Rules, stones: int) -> str:
    """The level's file in the cache. The stones at the start of a game play no part in it."""
    return f"endgame-v{FORMAT_VERSION}-{rules.game}-{source_digest(rules)}-{stones}.bin"


def load(rules: Rules, stones: int, deadline: float | None = None) -> EndgameTable:
    """The table up to `stones`, or as far as it got by the deadline (of `time.monotonic`)."""
    return extend(rules, np.zeros(1, np.int8), stones, deadline)


def extend(
    rules: Rules, known: EndgameTable, stones: int, deadline: float | None = None
) -> EndgameTable:
    """As `load`, going on from a smaller table."""
    pits = rules.pits
    small = min(stones, stones_for_effort(rules, SMALL))
    if stones > MOST_STONES:
        raise ValueError(f"an endgame table holds at most {MOST_STONES} stones, not {stones}")
    if len(known) < position_count(pits, small):
        known = _small_table(rules, small)
    if len(known) >= position_count(pits, stones):
        return known
    table = np.empty(position_count(pits, stones), np.int8)
    table[: len(known)] = known
    with progress_bar(f"Solving endgames of up to {stones} stones", len(table)) as show:
        for level in range(stones_within(pits, len(known)) + 1, stones + 1):
            done = position_count(pits, level - 1)
            if not _fetch_level(rules, table, level, deadline, partial(show, done)):
                return _read_only(table[:done])
    return _read_only(table)


@lru_cache(maxsize=8)
def _small_table(rules: Rules, stones: int) -> EndgameTable:
    table = np.zeros(position_count(rules.pits, stones), np.int8)
    for level in range(1, stones + 1):
        retrograde.solve_level(rules, table, level, None, lambda note: None)
    return _read_only(table)


def _fetch_level(
    rules: Rules,
    table: EndgameTable,
    stones: int,
    deadline: float | None,
    show: Callable[[str], None],
) -> bool:
    """Read the level from the cache, or else solve it and keep it there. False if too late."""
    name = level_name(rules, stones)
    level = retrograde.level_of(rules, table, stones).data
    seconds = seconds_until(deadline)
    if seconds is not None and seconds <= 0:
        return False
    if cache.read_into(name, level):
        return True
    with cache.turn(name, seconds) as in_time:
        if not in_time:
            return False
        if cache.read_into(name, level):  # Whoever had the turn has built it.
            return True
        if not retrograde.solve_level(rules, table, stones, deadline, show):
            return False
        cache.write(name, level)
    return True


def _read_only(table: EndgameTable) -> EndgameTable:
    """Tables are shared. Making all alike also spares the searches a second compilation."""
    table.flags.writeable = False
    return table
