"""What a run asks of a learning algorithm."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Protocol

from mancala_agents.network.forward import Network

Snapshot = dict[str, Any]
"""Nested dictionaries, with arrays or JSON values as leaves."""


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


class Learner(Protocol):
    @property
    def steps(self) -> int:
        """The moves learned from so far."""
        ...

    def advance(self) -> Mapping[str, float]:
        """Play a little and learn from it. Returns figures to log."""
        ...

    def network(self) -> Network: ...

    def snapshot(self) -> Snapshot:
        """Everything that decides what `advance` does next."""
        ...

    def restore(self, snapshot: Snapshot) -> None: ...


def decayed(learning_rate: float, half_life: int, steps: int) -> float:
    """A schedule that ignores the budget, so that a longer run continues a shorter one exactly."""
    return learning_rate / (1 + steps / half_life)
