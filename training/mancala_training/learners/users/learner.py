"""Holding a user's learner to the interface, and naming it when it raises."""

import operator
from collections.abc import Mapping
from numbers import Integral
from typing import Any

from mancala_agents.tasks.metric_rows import MoveCounts
from mancala_agents.user_code import loading
from mancala_env.errors import InputError
from mancala_training.config.inputs import Inputs
from mancala_training.config.plain_data import plain
from mancala_training.config.schema import USERS, Config
from mancala_training.learners.interface import Learner, Snapshot
from mancala_training.learners.networks import Networks
from mancala_training.learners.stopwatch import Stopwatch
from mancala_training.learners.users.setup import Setup

_MOST_IDLE_CALLS = 1000


class UsersLearner:
    def __init__(self, config: Config, inputs: Inputs, device: str, stopwatch: Stopwatch) -> None:
        self._name = config.algorithm
        self._stopwatch = stopwatch
        self._idle_calls = 0  # Of `advance`, in a row, that added no step.
        networks = Networks(config, inputs)
        setup = Setup(
            rules=config.rules,
            reward=config.reward,
            starts=inputs.starts,
            seed=config.seed,
            device=device,
            new_network=lambda: networks.new_module().to(device),
        )
        make = loading.find(config.algorithm.removeprefix(USERS))
        with loading.blamed(self._name):
            self._inner = make(setup, **plain(config.learner))
        needed = [name for name in vars(Learner) if not name.startswith("_")]
        if missing := [name for name in needed if not hasattr(self._inner, name)]:
            raise InputError(f"{self._name} is not a Learner: it has no {', '.join(missing)}")

    @property
    def steps(self) -> int:
        steps = self._inner.steps
        if not isinstance(steps, Integral):
            raise InputError(f"{self._name}: steps must be a whole number, not {steps!r}")
        return int(steps)

    def move_counts(self) -> MoveCounts:
        if not callable(getattr(self._inner, "move_counts", None)):
            return MoveCounts(self.steps, self.steps)
        counts = self._call("move_counts")
        try:
            moves, simulated_moves = counts
            return MoveCounts(operator.index(moves), operator.index(simulated_moves))
        except (TypeError, ValueError):
            raise InputError(
                f"{self._name}: move_counts() must return two whole numbers, not {counts!r}"
            ) from None

    def advance(self) -> Mapping[str, float]:
        before = self.steps
        with self._stopwatch("learning"):
            figures = self._call("advance") or {}
        self._idle_calls = 0 if self.steps > before else self._idle_calls + 1
        if self._idle_calls == _MOST_IDLE_CALLS:
            raise InputError(f"{self._name}: advance() must add the moves that it plays to steps")
        try:
            return {str(name): float(value) for name, value in figures.items()}
        except (AttributeError, TypeError, ValueError, RuntimeError):
            raise InputError(
                f"{self._name}: advance() must return a dictionary of numbers, not {figures!r}"
            ) from None

    def network(self) -> Any:
        return self._call("network")

    def snapshot(self) -> Snapshot:
        snapshot: Snapshot = self._call("snapshot")
        return snapshot

    def restore(self, snapshot: Snapshot) -> None:
        self._call("restore", snapshot)

    def _call(self, method: str, *arguments: Any) -> Any:
        with loading.blamed(self._name):
            return getattr(self._inner, method)(*arguments)
