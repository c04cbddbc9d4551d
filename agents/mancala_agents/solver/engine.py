"""Running the solver's searches on its tables. See docs/solver.md for the method."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import cache, partial
from threading import Lock
from typing import Any, TypeVar

import numpy as np

from mancala_agents.network import pretrained
from mancala_agents.network.estimator import Estimator
from mancala_agents.solver import book, distance, endgame, provers, transpositions
from mancala_agents.solver.bounds import Bounds, Prover, Unproved
from mancala_agents.solver.horizon import HorizonSearch
from mancala_agents.solver.limits import DEFAULT_MEMORY_MB, require_solvable, require_table
from mancala_agents.solver.solution import Solution, best_action
from mancala_agents.solver.tables import endgame_stones_for, new_tables, transposition_bytes_for
from mancala_agents.terminal.progress import progress_bar
from mancala_env.arrays import Flags
from mancala_env.compiled import threads
from mancala_env.compiled.sides import EMPTY_NARROW, Side, count_in_play
from mancala_env.game.rules import Rules, can_cycle
from mancala_env.game.state import sides

_SHAVING_ROUNDS = 2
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
        self._rules = rules
        self._memory_mb = memory_mb
        self._fixed_endgame_stones = endgame_stones
        self._can_cycle = can_cycle(rules)
        self._book = book.for_rules(rules) if use_book else {}
        if estimator is None:
            estimator = pretrained.estimator_for(rules)
        endgames = endgame.load(rules, endgame_stones or 0)
        self._tables = new_tables(rules, endgames, estimator=estimator)
        self._growth_lock = Lock()
        if endgame_stones is not None:
            self._compile()

    def __reduce__(self) -> tuple[Any, ...]:
        make = partial(Engine, use_book=bool(self._book), estimator=self._tables.estimator)
        return make, (self._rules, self._memory_mb, self._fixed_endgame_stones)

    def prepare(self, stones: int, positions: int = 1, deadline: float | None = None) -> None:
        """Grow the tables for so many positions with so many stones in play."""
        rules, memory_mb = self._rules, self._memory_mb
        endgame_stones = self._fixed_endgame_stones
        if endgame_stones is None:
            endgame_stones = endgame_stones_for(rules, stones, positions, memory_mb)
        entries = transpositions.entry_count(
            transposition_bytes_for(rules, stones, endgame_stones, positions, memory_mb)
        )
        with self._growth_lock:
            tables = self._tables
            if endgame_stones > tables.endgame_stones:
                endgames = endgame.extend(rules, tables.endgames, endgame_stones, deadline)
                reached = endgame.stones_within(rules.pits, len(endgames))
                tables = tables._replace(endgames=endgames, endgame_stones=reached)
            if entries > len(tables.transpositions):
                tables = tables._replace(transpositions=transpositions.new_table(entries))
            self._tables = tables

    def _compile(self) -> None:
        """Ask about the empty board, so that no later question waits for the compiler."""
        stop = threads.new_flag()
        if self._can_cycle:
            HorizonSearch(self._tables).prove_within(1, stop, EMPTY_NARROW, EMPTY_NARROW, goal=0)
            self._best_moves_by_table([(EMPTY_NARROW, EMPTY_NARROW)])
        else:
            provers.alone(self._tables, stop)(EMPTY_NARROW, EMPTY_NARROW, 0)

    def _start_clock(self, stones: int, seconds: float | None) -> float | None:
        """Get the tables ready in at most half of the time, and return the deadline."""
        if self._fixed_endgame_stones is None:
            self._compile()
        if seconds is None:
            self.prepare(stones)
            return None
        now = time.monotonic()
        self.prepare(stones, deadline=now + seconds / 2)
        return now + seconds

    @contextmanager
    def team(self, about: Bounds, seconds: float | None = None) -> Iterator[Prover]:
        """A prover that uses all the threads. The block is left early if it has to give up."""

        @cache
        def searching_prover() -> Prover:  # Made on need, since the book's answers take no tables.
            deadline = self._start_clock(about.stones, seconds)
            if self._can_cycle:
                return partial(HorizonSearch(self._tables).prove, deadline)
            return partial(provers.together, self._tables, deadline)

        def search(own: Side, other: Side, goal: int) -> int:
            return searching_prover()(own, other, goal)

        with suppress(Unproved):
            yield partial(book.ask, self._book, search)

    def solve(self, solution: Solution, seconds: float | None, *, line: bool = False) -> None:
        """Solve each move in place and, if asked, find a perfect line."""
        try:
            if self._can_cycle:
                self._solve_cycling(solution, seconds, line)
            else:
                self._solve_by_proof(solution, seconds, line)
        finally:
            solution.share_bounds()

    def _solve_by_proof(self, solution: Solution, seconds: float | None, line: bool) -> None:
        moves = list(solution.actions.values())
        progress = progress_bar("Solving", 1 + len(moves)) if line else nullcontext()
        with self.team(solution.value, seconds) as prove, progress as show:
            if seconds:  # Have something to show for every move, should the time run out.
                for bounds in moves * _SHAVING_ROUNDS:
                    bounds.shave(prove)
            for done, bounds in enumerate([solution.value, *moves], 1):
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
        deadline = self._start_clock(solution.value.stones, seconds)
        wanted = list(solution.actions.values()) if solution.actions else [solution.value]
        HorizonSearch(self._tables).narrow(wanted, deadline)
        state = solution.state
        seen = set()
        while line and not state.is_over and state not in seen:
            actions = self.best_moves(*sides(state))
            if not actions:
                break
            seen.add(state)
            solution.line.append(actions[0])
            state = state.play(actions[0])

    def best_moves(self, own: Side, other: Side) -> list[int] | None:
        """The moves that keep the value and make progress, or None beyond the table at hand."""
        if count_in_play(own, other) > self._tables.endgame_stones:
            return None
        (is_best,) = self._best_moves_by_table([(own, other)])
        return np.flatnonzero(is_best).tolist()

    def all_best_moves(self, positions: Sequence[Bounds]) -> Flags:
        """`(N, pits)`: `best_moves` for each position, with the table grown to reach them all."""
        self._prepare_for_all(positions)
        return self._best_moves_by_table([(bounds.own, bounds.other) for bounds in positions])

    def _best_moves_by_table(self, both_sides: list[tuple[Side, Side]]) -> Flags:
        positions = np.array(both_sides, distance.BOTH_SIDES)
        return distance.best_moves(self._rules, self._tables.endgames, positions)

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
        results = {}

        def attempt(prove: Prover, index: int) -> None:
            with suppress(Unproved):
                results[index] = work(index, partial(book.ask, self._book, prove))

        for index, bounds in enumerate(positions):
            if (bounds.own, bounds.other) in self._book:
                attempt(provers.give_up, index)

        unsolved = [index for index in range(len(positions)) if index not in results]
        unsolved.sort(key=lambda index: -positions[index].stones)  # The hardest first.
        if len(unsolved) < threads.count() and not self._can_cycle:
            for index in unsolved:  # Too few for one on each thread, so all threads share each.
                with self.team(positions[index]) as prove:
                    results[index] = work(index, prove)
        else:
            self._prepare_for_all([positions[index] for index in unsolved])
            stop = threads.new_flag()
            if self._can_cycle:
                prove = provers.endgames_only(self._tables)
            else:
                prove = provers.alone(self._tables, stop)
            threads.run([partial(attempt, prove, index) for index in unsolved], stop)
        return [results[index] for index in range(len(positions))]
