"""What a run asks of a learning algorithm."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Protocol

Snapshot = dict[str, Any]
"""Nested dictionaries, lists and tuples, with tensors, arrays, numbers or text as leaves."""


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


class DivergedError(ArithmeticError):
    """The network's numbers have blown up."""


class Learner(Protocol):
    """A learning algorithm. The run around it validates, saves, resumes and reports.

    `algorithm: python:MODULE.FACTORY` makes one by `FACTORY(setup, **settings)`. `setup` is a
    `Setup`, and the settings are the keys under `learner:`. You need not inherit from this class.
    examples/q_learning.py is a whole one.
    """

    @property
    def steps(self) -> int:
        """The moves played so far, by which budgets and validations go. An attribute will do."""
        ...

    def advance(self) -> Mapping[str, float]:
        """Play a little and learn from it, in a second or so. Return any figures to log.

        A figure with "loss" in its name must stay finite, or the run stops as diverged.
        """
        ...

    def network(self) -> Any:
        """The torch module to validate and save: one that `Setup.new_network` made."""
        ...

    def snapshot(self) -> Snapshot:
        """Everything that decides what `advance` does next, such as `state_dict`s.

        The run itself saves the global generators of torch, NumPy and Python.
        """
        ...

    def restore(self, snapshot: Snapshot) -> None:
        """Go on from a snapshot. Its tensors come back on the CPU."""
        ...


def decayed(learning_rate: float, half_life: int, steps: int) -> float:
    """A schedule that ignores the budget, so that a longer run continues a shorter one exactly."""
    return learning_rate / (1 + steps / half_life)


def run_down(learning_rate: float, decay_steps: int, steps: int) -> float:
    """A straight line down to a hundredth, for a run whose length is known."""
    return learning_rate * max(1 - steps / decay_steps, 0.01)
