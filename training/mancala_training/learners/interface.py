"""What a run asks of a learning algorithm."""

from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

from mancala_agents.storage.positions import Pits
from mancala_agents.tasks.metric_rows import MoveCounts

Snapshot = dict[str, Any]
"""Nested dictionaries, lists and tuples, with tensors, arrays, numbers or text as leaves."""


class DivergedError(ArithmeticError):
    """The network's numbers have blown up."""


class Learner(Protocol):
    """A learning algorithm. The run around it validates, saves, resumes and reports.

    `algorithm: python:MODULE.FACTORY` makes one by `FACTORY(setup, **settings)`. `setup` is a
    `Setup`, and the settings are the keys under `learner:`. You need not inherit from this class.
    examples/q_learning.py is a whole one.

    If it searches or looks ahead, or `steps` leaves out a seat, add a method `move_counts()`. That
    returns the totals `(moves, simulated_moves)`. Without it, both are taken to be `steps`.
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


class CountingLearner(Learner, Protocol):
    """What the run holds. A user's learner is wrapped in one."""

    def move_counts(self) -> MoveCounts:
        """The run adds up what each `advance` adds to these, so no snapshot need hold them."""
        ...


@runtime_checkable
class Prover(Protocol):
    """What more a learner tells the run if it works towards a proof, with the solver's help."""

    proved: bool  # The run then ends.
    labelled: frozenset[Pits]  # No grade may count these positions.
