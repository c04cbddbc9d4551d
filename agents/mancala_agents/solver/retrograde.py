"""Solving every position with a given number of stones in play, from those with fewer.

A move that scores leads to a position that is already solved. A *quiet* move scores nothing, and
stays among the positions being solved. They all start at 0, the value of endless play, and each
*sweep* gives every position the value of its best move. A value leaves 0 only once a player can
force a score, and then only moves further from 0, so the sweeps may run in any order and on
several threads. When a sweep changes nothing, the values are exact.

Sweeps are ordered so that a quiet move within the mover's own side finds its result ready. In a
game that has no other quiet moves, the first sweep is therefore the last.
"""

import time
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_agents.solver.ranking import position_count, rank, terms
from mancala_env.arrays import Integers
from mancala_env.compiled import threads
from mancala_env.compiled.intrinsics import load_shared
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.sides import stones_at
from mancala_env.game.kernels import Packed, leftovers, legal, move, pit_count
from mancala_env.game.rules import MAX_PITS, Rules, packed

Table = NDArray[np.int8]
"""For each position, by rank, the margin that the mover wins from the stones in play."""

MOST_STONES = 127  # A margin must fit in a signed byte.
_TILE = 128  # Sides at a time, so that the parts of the table in use stay in the processor's cache.
_BRIEF = 20_000  # Fewer positions are not worth a change of thread.


class _Work(NamedTuple):
    """A tile's positions and their moves. Each step is a loop of its own, with no branches."""

    own: Integers
    other: Integers
    playable: Integers
    best: Integers
    source: Integers  # From here on, an element for each move. This is 8 * position + action.
    next_own: Integers
    next_other: Integers
    gain: Integers
    sign: Integers


def level_of(rules: Rules, table: Table, stones: int) -> Table:
    """The part of the table with exactly this many stones."""
    return table[position_count(rules.pits, stones - 1) : position_count(rules.pits, stones)]


def solve_level(
    rules: Rules, table: Table, stones: int, deadline: float | None, show: Callable[[str], None]
) -> bool:
    """Fill in the positions with exactly `stones`. Returns False if the deadline came first."""
    level = level_of(rules, table, stones)
    level[:] = 0
    totals = range(stones // 2, -1, -1)  # On the emptier side. The largest job comes first.
    counts = np.zeros((len(totals), 2), np.int64)

    def sweep(few: int, stop: threads.Flag) -> None:
        sides = _sides(rules.pits, few), _sides(rules.pits, stones - few)
        work = _Work(*np.empty((len(_Work._fields), (_TILE + 1) * MAX_PITS), np.int64))
        counts[few] = _sweep(packed(rules), terms(rules.pits), table, *sides, work, stop)

    sweeps, settled = 0, False
    while not settled:
        sweeps, stop = sweeps + 1, threads.new_flag()
        show(f"{stones} stones, sweep {sweeps}")
        jobs = [partial(sweep, few, stop) for few in totals]
        if len(level) < _BRIEF:
            for job in jobs:
                job()
        elif not threads.run(jobs, stop, None if deadline is None else deadline - time.monotonic()):
            return False
        changed, out_of_order = counts.sum(axis=0)
        settled = changed == 0 or out_of_order == 0
    return True


@cache
def _sides(pits: int, stones: int) -> Integers:
    """Every side with this many stones. Moving stones onwards gives an earlier one."""
    if pits == 1:
        return np.array([stones], np.int64)
    last_pit = np.arange(stones + 1, dtype=np.int64) << (8 * (pits - 1))
    return np.concatenate(
        [_sides(pits - 1, before) | last_pit[stones - before] for before in range(stones + 1)]
    )


@kernel
def _sweep(
    rules: Packed,
    terms: Integers,
    table: Table,
    few: Integers,
    many: Integers,
    work: _Work,
    stop: threads.Flag,
) -> tuple[int, int]:
    """Update each pairing of the sides, for either mover.

    Returns how many values changed, and how many quiet moves were out of order.
    """
    alike, changed, out_of_order = few[0] == many[0], 0, 0
    for tile in range(0, len(many), _TILE):
        for index in range(len(few)):
            if load_shared(stop, 0):
                return changed, out_of_order
            sides = many[max(tile, index * alike) : tile + _TILE]
            for mover in range(2):
                for row in range(len(sides)):
                    work.own[row] = sides[row] if mover else few[index]
                    work.other[row] = few[index] if mover else sides[row]
                count = _list_moves(rules, work, len(sides))
                out_of_order += _play_moves(rules, work, count)
                changed += _keep_best(rules, terms, table, work, count, len(sides))
    return changed, out_of_order


@kernel
def _list_moves(rules: Packed, work: _Work, rows: int) -> int:
    for row in range(rows):
        own, other = work.own[row], work.other[row]
        work.playable[row] = playable = legal(rules, own, other)
        kept, given = leftovers(rules, own, other)
        work.best[row] = -MOST_STONES if playable else kept - given
    count = 0
    for action in range(pit_count(rules)):
        for row in range(rows):
            at = np.uint64(count)  # An illegal move is overwritten by the next.
            work.next_own[at], work.next_other[at] = work.own[row], work.other[row]
            work.source[at] = row << 3 | action
            count += stones_at(work.playable[row], action)
    return count


@kernel
def _play_moves(rules: Packed, work: _Work, count: int) -> int:
    owns, others = work.next_own, work.next_other
    out_of_order = 0
    for at in range(count):
        own, other = owns[at], others[at]
        next_own, next_other, gained, given, again = move(rules, own, other, work.source[at] & 7)
        owns[at], others[at] = next_own, next_other
        work.gain[at], work.sign[at] = gained - given, 2 * again - 1
        out_of_order += (gained + given == 0) & ((next_own != other) | (next_other <= own))
    return out_of_order


@kernel
def _keep_best(
    rules: Packed, terms: Integers, table: Table, work: _Work, count: int, rows: int
) -> int:
    pits, changed = pit_count(rules), 0
    for at in range(count):
        after = table[np.uint64(rank(terms, pits, work.next_own[at], work.next_other[at]))]
        source = np.uint64(work.source[at] >> 3)
        work.best[source] = max(work.best[source], work.gain[at] + work.sign[at] * after)
    for row in range(rows):
        place = np.uint64(rank(terms, pits, work.own[row], work.other[row]))
        changed += table[place] != work.best[row]
        table[place] = work.best[row]
    return changed
