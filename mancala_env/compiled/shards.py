"""Sharing a batch of network work among threads."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController

from mancala_env.compiled import threads

_lock = Lock()


@cache
def _blas_libraries() -> Any:
    return ThreadpoolController().select(user_api="blas").lib_controllers


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """BLAS's own threads spin while idle, which starves ours. The first caller sets the limit."""
    if not _lock.acquire(blocking=False):
        yield
        return
    # threadpoolctl's own `limit` takes longer than a small batch does.
    counts = [(library, library.num_threads) for library in _blas_libraries()]
    threaded = [(library, count) for library, count in counts if count != 1]
    try:
        for library, _ in threaded:
            library.set_num_threads(1)
        yield
    finally:
        for library, count in threaded:
            library.set_num_threads(count)
        _lock.release()


def run(work: Callable[[slice, threads.Flag], object], size: int, fewest: int, most: int) -> None:
    """Call `work` on shards of `fewest` to `most` rows.

    BLAS may round differently for another shape, so the shards do not depend on the threads.
    """
    rows = min(max(math.ceil(size / 4), fewest), most)
    shards = threads.slices(size, max(math.ceil(size / rows), 1))
    stop = threads.new_flag()
    with single_threaded_blas():
        if len(shards) == 1:
            work(shards[0], stop)
        else:
            threads.run([partial(work, shard, stop) for shard in shards], stop)
