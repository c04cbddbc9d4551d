"""Sharing a batch of network work among threads."""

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
    # threadpoolctl's own `limit` describes each library first, which outlasts a small batch.
    threaded = [(each, count) for each in _blas_libraries() if (count := each.num_threads) != 1]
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
    rows = min(max(-(-size // 4), fewest), most)
    shards, stop = threads.slices(size, max(-(-size // rows), 1)), threads.new_flag()
    with single_threaded_blas():
        if len(shards) == 1:
            work(shards[0], stop)
        else:
            threads.run([partial(work, shard, stop) for shard in shards], stop)
