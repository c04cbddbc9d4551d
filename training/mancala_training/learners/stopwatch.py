"""Where a run's time goes."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager


class Stopwatch:
    """Seconds spent, by activity. Time in an inner activity is not counted for the outer one."""

    def __init__(self) -> None:
        self.seconds: defaultdict[str, float] = defaultdict(float)
        self._running: list[str] = []

    @contextmanager
    def __call__(self, activity: str) -> Iterator[None]:
        started = time.perf_counter()
        self._running.append(activity)
        try:
            yield
        finally:
            spent = time.perf_counter() - started
            self.seconds[self._running.pop()] += spent
            if self._running:
                self.seconds[self._running[-1]] -= spent
