"""Solving every position with a given number of stones in play, from those with fewer.

A move that scores leads to a position that is already solved. A *quiet* move scores nothing, and
stays among the positions being solved. They all start index 0, the value of endless play, and each
*sweep* gives every position the value of its best move. A value leaves 0 only once a player can
force a score, and then only moves further from 0, so the sweeps may run in any order and on
several threads. When a sweep changes nothing, the values are exact.

Sweeps are ordered so that a quiet move within the mover's own side finds its result ready. In a
game that has no other quiet moves, the first sweep is therefore the last.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_agents.solver.deadlines import seconds_until
from mancala_agents.solver.ranking import position_count, rank, terms
from mancala_env.arrays import Integers
from mancala_env.compiled import threads
from mancala_env.compiled.intrinsics import load_shared
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.masks import has_action
from mancala_env.compiled.sides import NARROW_PITS, Sides, all_sides, is_further_on
from mancala_env.game.kernels import Packed, leftovers, legal, move, pit_count
from mancala_env.game.rules import Rules, packed

EndgameTable = NDArray[np.int8]
"""For each position, by rank, the margin that the mover wins from the stones in play."""

MOST_STONES = 127  # A margin must fit in a signed byte.
_TILE = 128  # Sides at a time, so that the parts of the table in use stay in the processor's cache.
_BRIEF_POSITIONS = 20_000  # Fewer positions are not worth a change of thread.
_ACTION_BITS = (NARROW_PITS - 1).bit_length()
_ACTION_MASK = (1 << _ACTION_BITS) - 1


class _Scratch(NamedTuple):
    """A tile's positions and their moves.

    Each step over them is a loop of its own, and is free of branches on purpose.
    """

    # An element for each position:
    own: Sides
    other: Sides
    playable: Integers
    best: Integers
    # An element for each move:
    source: Integers  # The position's row, with the action in the lowest bits.
    next_own: Sides
    next_other: Sides
    gain: Integers
    sign: Integers  # 1 if the mover goes again, else -1.


def level_of(rules: Rules, table: EndgameTable, stones: int) -> EndgameTable:
    """The part of the table with exactly this many stones."""
    return table[position_count(rules.pits, stones - 1) : position_count(rules.pits, stones)]


def solve_level(
    rules: Rules,
    table: EndgameTable,
    stones: int,
    deadline: float | None,
    show: Callable[[str], None],
) -> bool:
    """Fill in the positions with exactly `stones`. Returns False if the deadline came first."""
    level = level_of(rules, table, stones)
    level[:] = 0
    # A job has the positions with so many stones on the emptier side. The largest comes first.
    splits = range(stones // 2, -1, -1)
    changed = np.zeros(len(splits), np.int64)
    out_of_order = np.zeros(len(splits), np.int64)

    def sweep(fewer: int, stop: threads.Flag) -> None:
        emptier, fuller = all_sides(rules.pits, fewer), all_sides(rules.pits, stones - fewer)
        scratch = _Scratch(*np.empty((len(_Scratch._fields), (_TILE + 1) * NARROW_PITS), np.int64))
        changed[fewer], out_of_order[fewer] = _sweep(
            packed(rules), terms(rules.pits), table, emptier, fuller, scratch, stop
        )

    sweeps = 0
    while True:
        sweeps += 1
        show(f"{stones} stones, sweep {sweeps}")
        stop = threads.new_flag()
        jobs = [partial(sweep, fewer, stop) for fewer in splits]
        if len(level) < _BRIEF_POSITIONS:
            for job in jobs:
                job()
        elif not threads.run(jobs, stop, seconds_until(deadline)):
            return False
        if not changed.any() or not out_of_order.any():
            return True


@kernel
def _sweep(
    rules: Packed,
    terms: Integers,
    table: EndgameTable,
    emptier: Sides,
    fuller: Sides,
    scratch: _Scratch,
    stop: threads.Flag,
) -> tuple[int, int]:
    """Update each pairing of an emptier side with a fuller one, for either mover.

    Returns how many values changed, and how many quiet moves were out of order.
    """
    same_lists = emptier[0] == fuller[0]
    changed = out_of_order = 0
    for tile in range(0, len(fuller), _TILE):
        for index in range(len(emptier)):
            if load_shared(stop, 0):
                return changed, out_of_order
            # Where the two lists are one, each pairing would otherwise come twice.
            first = max(tile, index) if same_lists else tile
            sides = fuller[first : tile + _TILE]
            for fuller_moves in range(2):
                for row in range(len(sides)):
                    scratch.own[row] = sides[row] if fuller_moves else emptier[index]
                    scratch.other[row] = emptier[index] if fuller_moves else sides[row]
                move_count = _list_moves(rules, scratch, len(sides))
                out_of_order += _play_moves(rules, scratch, move_count)
                changed += _keep_best(rules, terms, table, scratch, move_count, len(sides))
    return changed, out_of_order


@kernel
def _list_moves(rules: Packed, scratch: _Scratch, rows: int) -> int:
    """Returns how many there are. A position with none gets its final value here."""
    for row in range(rows):
        own, other = scratch.own[row], scratch.other[row]
        scratch.playable[row] = playable = legal(rules, own, other)
        kept, given = leftovers(rules, own, other)
        scratch.best[row] = -MOST_STONES if playable else kept - given
    count = 0
    for action in range(pit_count(rules)):
        for row in range(rows):
            index = np.uint64(count)  # An illegal move is overwritten by the next.
            own, other = scratch.own[row], scratch.other[row]
            scratch.next_own[index], scratch.next_other[index] = own, other
            scratch.source[index] = row << _ACTION_BITS | action
            count += has_action(scratch.playable[row], action)
    return count


@kernel
def _play_moves(rules: Packed, scratch: _Scratch, count: int) -> int:
    """Returns how many quiet moves lead to a position that this sweep may not have reached yet."""
    owns, others = scratch.next_own, scratch.next_other
    out_of_order = 0
    for index in range(count):
        own, other = owns[index], others[index]
        action = scratch.source[index] & _ACTION_MASK
        next_own, next_other, gained, given, again = move(rules, own, other, action)
        owns[index], others[index] = next_own, next_other
        scratch.gain[index] = gained - given
        scratch.sign[index] = 2 * again - 1
        is_quiet = gained + given == 0
        only_moved_onwards = (next_own == other) & is_further_on(next_other, own)
        out_of_order += is_quiet & (not only_moved_onwards)
    return out_of_order


@kernel
def _keep_best(
    rules: Packed, terms: Integers, table: EndgameTable, scratch: _Scratch, count: int, rows: int
) -> int:
    """Give each position the value of its best move. Returns how many values that changed."""
    pits = pit_count(rules)
    for index in range(count):
        next_rank = rank(terms, pits, scratch.next_own[index], scratch.next_other[index])
        value = scratch.gain[index] + scratch.sign[index] * table[np.uint64(next_rank)]
        source = np.uint64(scratch.source[index] >> _ACTION_BITS)
        scratch.best[source] = max(scratch.best[source], value)
    changed = 0
    for row in range(rows):
        place = np.uint64(rank(terms, pits, scratch.own[row], scratch.other[row]))
        changed += table[place] != scratch.best[row]
        table[place] = scratch.best[row]
    return changed
