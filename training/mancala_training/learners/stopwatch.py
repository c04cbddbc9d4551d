"""Where a run's time goes."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Stopwatch:
    """Seconds spent, by activity. Time in an inner activity is not counted for the outer one."""

    def __init__(self, now: Callable[[], float] = time.perf_counter) -> None:
        self._now = now
        self.seconds: defaultdict[str, float] = defaultdict(float)
        self._running: list[str] = []

    @contextmanager
    def __call__(self, activity: str) -> Iterator[None]:
        started = self._now()
        self._running.append(activity)
        try:
            yield
        finally:
            spent = self._now() - started
            self.seconds[self._running.pop()] += spent
            if self._running:
                self.seconds[self._running[-1]] -= spent
