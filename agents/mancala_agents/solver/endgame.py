"""The endgame table: for each position, by rank, the stones in play that the mover can secure.

Tables nest, so a cached one is cut down or extended to whatever size a job needs.
"""

import os
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray
from platformdirs import user_cache_path

from mancala_agents.progress import progress_bar
from mancala_agents.solver.ranking import position_count, rank, terms
from mancala_agents.storage.files import atomic_write
from mancala_env.arrays import Integers
from mancala_env.compiled import threads
from mancala_env.compiled.intrinsics import load_shared
from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.sides import stones_at, stones_on
from mancala_env.game.kernels import Packed, legal, move, pit_count
from mancala_env.game.rules import Rules, packed

FORMAT_VERSION = 1
SMALL = 1_000_000
"""A table of this many positions is built in a blink, with no file and no progress bar."""

Table = NDArray[np.uint8]


def cache_path(rules: Rules) -> Path:
    folder = os.environ.get("MANCALA_CACHE") or user_cache_path("mancala-env", appauthor=False)
    options = f"{rules.game}-{packed(rules).code:x}"
    return Path(folder) / f"endgame-v{FORMAT_VERSION}-{options}.npy"


def stones_within(pits: int, positions: int) -> int:
    """The most stones whose table has no more than this many positions."""
    return max((n for n in range(256) if position_count(pits, n) <= positions), default=0)


def load(rules: Rules, stones: int, deadline: float | None = None) -> Table:
    """The table up to `stones`, or as far as it got by the deadline (of `time.monotonic`)."""
    size = position_count(rules.pits, stones)
    if size <= SMALL:
        return _extend(rules, _NOTHING, stones, deadline, lambda _: None)
    path = cache_path(rules)
    table = _cached(path, rules.pits)
    if len(table) >= size:
        return table[:size]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        wait = -1 if deadline is None else max(deadline - time.monotonic(), 0)
        with FileLock(path.with_suffix(".lock"), timeout=wait):
            table = _cached(path, rules.pits)  # Whoever held the lock may have built it.
            if len(table) < size:
                before, table = len(table), _extend_visibly(rules, table, stones, deadline)
                if len(table) > before:
                    with atomic_write(path) as file:
                        np.save(file, table)
                    table = _cached(path, rules.pits)
    except Timeout:
        pass
    except OSError as error:
        warnings.warn(f"the endgame table cannot be kept for next time: {error}", stacklevel=2)
        if len(table) < size:
            table = _extend_visibly(rules, table, stones, deadline)
    return table[:size]


@inlined
def margin(rules: Packed, terms: Integers, table: Table, own: int, other: int) -> int:
    """The margin that the mover still wins from the stones in play. The table must reach them."""
    secured = int(table[rank(terms, pit_count(rules), own, other)])
    return 2 * secured - stones_on(own) - stones_on(other)


def _read_only(table: Table) -> Table:
    """Mapped tables are read-only. Making all alike spares the search a second compilation."""
    table.flags.writeable = False
    return table


_NOTHING = _read_only(np.zeros(1, np.uint8))


def _cached(path: Path, pits: int) -> Table:
    with suppress(OSError, ValueError, EOFError):  # Missing or cut off.
        table = np.asarray(np.load(path, mmap_mode="r"))
        whole = position_count(pits, stones_within(pits, table.size))
        if table.dtype == np.uint8 and table.shape == (whole,):
            return table
    return _NOTHING


def _extend_visibly(rules: Rules, known: Table, stones: int, deadline: float | None) -> Table:
    size = position_count(rules.pits, stones)
    with progress_bar(f"Solving endgames of up to {stones} stones", size) as show:
        return _extend(rules, known, stones, deadline, show)


def _extend(
    rules: Rules, known: Table, stones: int, deadline: float | None, show: Callable[[int], None]
) -> Table:
    pits = rules.pits
    table = np.empty(position_count(pits, stones), np.uint8)
    table[: len(known)] = known
    for total in range(stones_within(pits, len(known)) + 1, stones + 1):
        stop = threads.new_flag()
        # A move that scores nothing keeps both sides' totals, so each pair of totals is a job.
        jobs = [
            partial(_fill, packed(rules), terms(pits), table, _sides(pits, few), many, stop)
            for few in range(total // 2, -1, -1)
            for many in [_sides(pits, total - few)]
        ]
        timed = deadline is not None and position_count(pits, total) > SMALL
        if not threads.run(jobs, stop, deadline - time.monotonic() if timed and deadline else None):
            return _read_only(table[: position_count(pits, total - 1)])
        show(position_count(pits, total))
    return _read_only(table)


@cache
def _sides(pits: int, stones: int) -> Integers:
    """Every side with this many stones, in order of rank."""
    if pits == 1:
        return np.array([stones], np.int64)
    last_pit = np.arange(stones + 1, dtype=np.int64) << (8 * (pits - 1))
    return np.concatenate(
        [_sides(pits - 1, before) | last_pit[stones - before] for before in range(stones + 1)]
    )


@kernel
def _fill(
    rules: Packed, terms: Integers, table: Table, few: Integers, many: Integers, stop: threads.Flag
) -> None:
    """Solve each pairing of the sides, for either mover.

    A move that scores nothing only shifts stones towards the store, which lowers that side's rank.
    So everything that a pairing depends on is in place by the time that it is reached.
    """
    alike = few[0] == many[0]
    for index in range(len(few)):
        if load_shared(stop, 0):
            return
        for other in range(index + 1 if alike else len(many)):
            _solve(rules, terms, table, many[other], few[index])
            _solve(rules, terms, table, few[index], many[other])


@inlined
def _solve(rules: Packed, terms: Integers, table: Table, own: int, other: int) -> None:
    pits, stones = pit_count(rules), stones_on(own) + stones_on(other)
    best, playable = 0, legal(rules, own, other)
    if playable:  # Finished positions are looked up only as the empty board.
        for action in range(pits):
            if stones_at(playable, action):
                next_own, next_other, gained, given, again = move(rules, own, other, action)
                after = int(table[rank(terms, pits, next_own, next_other)])
                best = max(best, gained + after if again else stones - given - after)
    table[rank(terms, pits, own, other)] = best
