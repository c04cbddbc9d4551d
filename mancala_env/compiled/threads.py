"""Running kernels on all cores. Kernels release the GIL, so plain threads are enough."""

import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache, partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from mancala_env.errors import InputError

Flag = NDArray[np.int64]
"""One number that long kernels poll. They give up when it is no longer 0."""

_VARIABLE = "MANCALA_THREADS"
_SECONDS_ASLEEP = 0.1  # An interrupt does not wake a waiting thread everywhere, as on Windows.


def count() -> int:
    """How many threads to use: `MANCALA_THREADS`, or else the cores that this process may use."""
    setting = os.environ.get(_VARIABLE)
    if setting:
        if not setting.isdecimal() or int(setting) < 1:
            raise InputError(f"{_VARIABLE} must be a whole number above 0, not {setting!r}")
        return int(setting)
    return _cores(os.getpid())


@cache
def _cores(_process: int) -> int:
    from loky import cpu_count  # It knows of affinity, and of a container's limit.

    return int(cpu_count())


@contextmanager
def limited(threads: int) -> Iterator[None]:
    """Use this many threads for a while, here and in processes started meanwhile."""
    before = os.environ.get(_VARIABLE)
    os.environ[_VARIABLE] = str(threads)
    try:
        yield
    finally:
        if before is None:
            del os.environ[_VARIABLE]
        else:
            os.environ[_VARIABLE] = before


@cache
def _pool(threads: int, _process: int) -> ThreadPoolExecutor:
    """Keyed by process, because a pool's threads do not survive a fork."""
    return ThreadPoolExecutor(threads, thread_name_prefix="mancala")


def new_flag() -> Flag:
    return np.zeros(1, np.int64)


def slices(size: int, parts: int) -> list[slice]:
    edges = [size * part // parts for part in range(parts + 1)]
    return [slice(start, stop) for start, stop in pairwise(edges) if stop > start]


def split(work: Callable[[slice], object], size: int, smallest: int) -> None:
    """Share short work on `size` rows among threads, giving each at least `smallest` rows."""
    if size < 2 * smallest:
        work(slice(0, size))
        return
    mine, *others = slices(size, min(count(), size // smallest))
    futures = [_pool(count(), os.getpid()).submit(work, rows) for rows in others]
    work(mine)
    for future in futures:
        future.result()


def run(jobs: Sequence[Callable[[], object]], stop: Flag, seconds: float | None = None) -> bool:
    """Run long jobs while this thread stays free to notice Ctrl-C and the time limit.

    Either one raises the flag. Returns whether all the jobs ended in time.
    """
    futures = [_pool(count(), os.getpid()).submit(job) for job in jobs]
    deadline = math.inf if seconds is None else time.monotonic() + seconds
    try:
        while True:
            left = deadline - time.monotonic()
            done, unfinished = wait(futures, min(left, _SECONDS_ASLEEP), FIRST_EXCEPTION)
            if not unfinished or left <= _SECONDS_ASLEEP or any(job.exception() for job in done):
                break
    finally:
        stop[0] = 1
        wait(futures)
    for future in futures:
        future.result()
    return not unfinished


def run_rows(work: Callable[[slice, Flag], object], size: int, *, brief: bool) -> None:
    """Share long, uneven work on `size` rows. `brief` work runs on this thread instead."""
    stop = new_flag()
    if brief:
        work(slice(0, size), stop)
    else:
        run([partial(work, rows, stop) for rows in slices(size, 4 * count())], stop)
