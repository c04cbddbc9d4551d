"""Search beyond the endgame table, where play can cycle.

One player, the *attacker*, tries to force a margin within so many moves. A line that is still open
at that horizon counts against them, so whatever they do force is true of the position itself,
however it was reached. A value is exact once each player has forced their side of it.

This file deepens the horizon step by step. `horizon_kernels.py` searches to one depth.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from numpy.typing import NDArray

from mancala_agents.solver import horizon_kernels, provers
from mancala_agents.solver.bounds import Bounds, Unproved
from mancala_agents.solver.deadlines import seconds_until
from mancala_agents.solver.horizon_kernels import MISSED, MOST_DEPTH, REACHED
from mancala_agents.solver.tables import SolverTables
from mancala_env.compiled import threads
from mancala_env.compiled.sides import Side

UNTIMED_NODES = 20_000_000
"""With no time limit, a search gives up after this many nodes, which take a few seconds."""


class HorizonSearch:
    """One job's search. It runs on one thread, and remembers its answers between questions."""

    def __init__(self, tables: SolverTables) -> None:
        self._tables = tables
        self._look_up = provers.endgames_only(tables)
        self._nodes_left = UNTIMED_NODES
        self._stack = horizon_kernels.new_stack()

    @cached_property
    def _results(self) -> NDArray[Any]:
        """Made on need, since the endgame table answers most jobs."""
        return horizon_kernels.new_transposition_table()

    def prove(self, deadline: float | None, own: Side, other: Side, goal: int) -> int:
        """With its deadline given, a `Prover` that looks ever deeper."""
        with suppress(Unproved):
            return self._look_up(own, other, goal)
        bounds = []

        def try_depth(depth: int, stop: threads.Flag) -> bool:
            with suppress(Unproved):
                bounds.append(self.prove_within(depth, stop, own, other, goal))
            return bool(bounds)

        self._deepen(try_depth, deadline)
        if not bounds:
            raise Unproved
        return bounds[0]

    def narrow(self, wanted: Sequence[Bounds], deadline: float | None) -> None:
        """Move both ends of all the bounds inwards, as far as each depth in turn allows."""
        for bounds in wanted:
            with suppress(Unproved):
                bounds.solve(self._look_up)

        def try_depth(depth: int, stop: threads.Flag) -> bool:
            prove = partial(self.prove_within, depth, stop)
            for bounds in wanted:
                with suppress(Unproved):
                    while not bounds.exact:
                        bounds.reaches(bounds.low + 1, prove)
                with suppress(Unproved):
                    while not bounds.exact:
                        bounds.reaches(bounds.high, prove)
            return all(bounds.exact for bounds in wanted)

        if not all(bounds.exact for bounds in wanted):
            self._deepen(try_depth, deadline)

    def prove_within(
        self, depth: int, stop: threads.Flag, own: Side, other: Side, goal: int
    ) -> int:
        """With its first two arguments given, a `Prover`. Each player attacks in turn."""

        def answer(*, mover_attacks: bool) -> int:
            question = own, other, goal, mover_attacks, depth
            found, nodes = horizon_kernels.search(
                self._tables, *question, self._results, self._stack, self._nodes_left, stop
            )
            self._nodes_left -= nodes
            return found

        if answer(mover_attacks=True) == REACHED:
            return goal
        if answer(mover_attacks=False) == MISSED:
            return goal - 1
        raise Unproved

    def _deepen(
        self, try_depth: Callable[[int, threads.Flag], bool], deadline: float | None
    ) -> None:
        """Until `try_depth` says that it is done, or the time or the nodes run out."""
        if deadline is not None:
            self._nodes_left = provers.NO_NODE_LIMIT
        stop = threads.new_flag()

        def job() -> None:
            for depth in range(2, MOST_DEPTH + 1, 2):
                if stop[0] or self._nodes_left <= 0 or try_depth(depth, stop):
                    return

        threads.run([job], stop, seconds_until(deadline))
