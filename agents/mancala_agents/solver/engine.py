"""The solver's tables and threads. See docs/solver.md for the method."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import cache, partial
from threading import Lock
from typing import Any, TypeVar

import numpy as np

from mancala_agents.network import pretrained
from mancala_agents.network.estimator import Estimator
from mancala_agents.solver import book, distance, endgame, horizon, provers, transpositions
from mancala_agents.solver.bounds import Bounds, Prover, Unproved
from mancala_agents.solver.limits import (
    DEFAULT_MEMORY_MB,
    most_cycling_stones,
    require_solvable,
    require_table,
)
from mancala_agents.solver.ranking import position_count
from mancala_agents.solver.solution import Solution, best_action
from mancala_agents.terminal.progress import progress_bar
from mancala_env.arrays import Flags, Integers
from mancala_env.compiled import threads
from mancala_env.game.rules import Rules, can_cycle
from mancala_env.game.state import sides

_ENDGAME_SHARE = 0.42  # Of the stones in play: about where building and searching cost alike.
_NEAR = 2  # Stones beyond the largest table of a cycling game, from which search has a chance.
_Result = TypeVar("_Result")


class Engine:
    """The tables, grown to fit each job, and the threads that search them."""

    def __init__(
        self,
        rules: Rules,
        memory_mb: int = DEFAULT_MEMORY_MB,
        endgame_stones: int | None = None,
        *,
        use_book: bool = True,
        estimator: Estimator | None = None,
    ) -> None:
        """With `endgame_stones`, that table is loaded now, and no call ever waits for another.

        The `estimator` orders the moves. The default is the shipped one.
        """
        require_solvable(rules)
        self._rules, self._memory_mb, self._fixed = rules, memory_mb, endgame_stones
        self._cycles, self._growing = can_cycle(rules), Lock()
        self._book = book.for_rules(rules) if use_book else {}
        endgames = endgame.load(rules, endgame_stones or 0)
        estimator = estimator or pretrained.estimator_for(rules)
        self._memory = provers.new_memory(rules, endgames, 0, estimator)
        if endgame_stones is not None:
            self._compile()

    def __reduce__(self) -> tuple[Any, ...]:
        make = partial(Engine, use_book=bool(self._book), estimator=self._memory.estimator)
        return make, (self._rules, self._memory_mb, self._fixed)

    def prepare(self, stones: int, positions: int = 1, deadline: float | None = None) -> None:
        """Grow the tables for so many positions with so many stones in play."""
        rules, wanted = self._rules, self._table_stones(stones, positions)
        useful = 0 if self._cycles else transpositions.useful_bytes(stones - wanted) * positions
        useful = min(useful, position_count(rules.pits, stones) * positions // 256)
        entries = transpositions.entry_count(min(useful, self._memory_mb << 19))
        with self._growing:
            memory = self._memory
            if wanted > memory.endgame_stones:
                endgames = endgame.extend(rules, memory.endgames, wanted, deadline)
                covered = endgame.stones_within(rules.pits, len(endgames))
                memory = memory._replace(endgames=endgames, endgame_stones=covered)
            if entries > len(memory.entries):
                memory = memory._replace(entries=transpositions.new_table(entries))
            self._memory = memory

    def _table_stones(self, stones: int, positions: int) -> int:
        rules = self._rules
        if self._fixed is not None:
            return self._fixed
        if self._cycles:
            most = most_cycling_stones(rules, self._memory_mb)
            quick = endgame.stones_for_effort(rules, endgame.SMALL)
            return min(stones if stones <= most + _NEAR else quick, most)
        worthwhile = max(
            int(stones * _ENDGAME_SHARE + math.log10(positions)),
            endgame.stones_within(rules.pits, endgame.SMALL // 4),
        )
        return min(stones, worthwhile, endgame.stones_within(rules.pits, self._memory_mb << 17))

    def _compile(self) -> None:
        if self._cycles:
            horizon.Search(self._memory).prove_within(1, threads.new_flag(), 0, 0, 0)
            self._winning_moves(np.zeros((1, 2), np.int64))
        else:
            provers.alone(self._memory, threads.new_flag())(0, 0, 0)

    def _start(self, stones: int, seconds: float | None) -> float | None:
        """Get the tables ready in at most half of the time, and return the deadline."""
        if self._fixed is None:
            self._compile()  # Before the clock starts.
        now = time.monotonic()
        self.prepare(stones, deadline=None if seconds is None else now + seconds / 2)
        return None if seconds is None else now + seconds

    @contextmanager
    def team(self, about: Bounds, seconds: float | None = None) -> Iterator[Prover]:
        """A prover that uses all the threads. The block is left early if it has to give up."""

        @cache
        def searcher() -> Prover:  # Made on need, since the book's answers take no tables.
            deadline = self._start(about.stones, seconds)
            if self._cycles:
                return partial(horizon.Search(self._memory).prove, deadline)
            return partial(provers.together, self._memory, deadline)

        with suppress(Unproved):
            yield partial(book.ask, self._book, lambda *question: searcher()(*question))

    def solve(self, solution: Solution, seconds: float | None, *, line: bool = False) -> None:
        """Solve each move in place and, if asked, find a perfect line."""
        try:
            (self._solve_cycling if self._cycles else self._solve)(solution, seconds, line)
        finally:
            solution.share_bounds()

    def _solve(self, solution: Solution, seconds: float | None, line: bool) -> None:
        everything = [solution.value, *solution.actions.values()]
        with (
            self.team(solution.value, seconds) as prove,
            progress_bar("Solving", len(everything)) if line else nullcontext() as show,
        ):
            for _ in range(2 if seconds else 0):  # Have something to show for every move.
                for bounds in everything[1:]:
                    bounds.shave(prove)
            for done, bounds in enumerate(everything, 1):
                solution.share_bounds()
                bounds.solve(prove)
                if show:
                    show(done, f"value {solution.value.low:+d}")
            step = solution
            while line and step.actions:
                action = best_action(step.value, step.actions, prove)
                solution.line.append(action)
                step = Solution.of(step.state.play(action))

    def _solve_cycling(self, solution: Solution, seconds: float | None, line: bool) -> None:
        """The line needs the table. It stops where it comes back to a position."""
        deadline = self._start(solution.value.stones, seconds)
        wanted = list(solution.actions.values()) or [solution.value]
        horizon.Search(self._memory).narrow(wanted, deadline)
        state, seen = solution.state, set()
        while line and not state.is_over and state not in seen:
            if not (actions := self.best_moves(*sides(state))):
                break
            seen.add(state)
            solution.line.append(actions[0])
            state = state.play(actions[0])

    def best_moves(self, own: int, other: int) -> list[int] | None:
        """The moves that keep the value and make progress, or None beyond the table at hand."""
        if Bounds.of(own, other, 0).stones > self._memory.endgame_stones:
            return None
        return np.flatnonzero(self._winning_moves(np.array([[own, other]]))[0]).tolist()

    def all_best_moves(self, positions: Sequence[Bounds]) -> Flags:
        """`(N, pits)`: `best_moves` for each position, with the table grown to reach them all."""
        self._prepare_for_all(positions)
        return self._winning_moves(np.array([(each.own, each.other) for each in positions]))

    def _winning_moves(self, positions: Integers) -> Flags:
        return distance.best_moves(self._rules, self._memory.endgames, positions.reshape(-1, 2))

    def _prepare_for_all(self, positions: Sequence[Bounds]) -> None:
        stones = max((bounds.stones for bounds in positions), default=0)
        require_table(self._rules, stones, self._memory_mb)
        self.prepare(stones, max(len(positions), 1))

    def each(
        self, positions: Sequence[Bounds], work: Callable[[int, Prover], _Result]
    ) -> list[_Result]:
        """Call `work` with the index of each position, on all the threads.

        It is first tried with the book alone, so it may be called twice for one position.
        """
        stop, found = threads.new_flag(), {}

        def job(prove: Prover, index: int) -> None:
            with suppress(Unproved):
                found[index] = work(index, partial(book.ask, self._book, prove))

        for index, bounds in enumerate(positions):
            if (bounds.own, bounds.other) in self._book:
                job(provers.give_up, index)
        left = sorted(set(range(len(positions))) - set(found), key=lambda at: -positions[at].stones)
        if len(left) < threads.count() and not self._cycles:
            for index in left:
                with self.team(positions[index]) as prove:
                    found[index] = work(index, prove)
        else:
            self._prepare_for_all([positions[index] for index in left])
            memory = self._memory
            prove = provers.table(memory) if self._cycles else provers.alone(memory, stop)
            threads.run([partial(job, prove, index) for index in left], stop)  # The hardest first.
        return [found[index] for index in range(len(positions))]
