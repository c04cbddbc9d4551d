"""Exact values of positions. See docs/solver.md for the method."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from threading import Lock, local
from typing import Any, TypeVar

import numpy as np

from mancala_agents.progress import progress_bar
from mancala_agents.solver import endgame, proof, transpositions
from mancala_agents.solver.bounds import Bounds, Prover
from mancala_agents.solver.ranking import position_count, terms
from mancala_env.compiled import threads
from mancala_env.errors import InputError, whole_number
from mancala_env.game.rules import Rules, RulesLike, as_rules, can_cycle, game_of, packed
from mancala_env.game.state import State, sides

DEFAULT_MEMORY_MB = 2048
_ENDGAME_SHARE = 0.42  # Of the stones in play: about where building and searching cost alike.
_Result = TypeVar("_Result")
_per_thread = local()


class SolverTimeout(TimeoutError):
    """The time ran out. `bounds` is what was proved: `(low, high)`, or that for each action."""

    def __init__(self, bounds: tuple[int, int] | dict[int, tuple[int, int]]) -> None:
        super().__init__(bounds)
        self.bounds = bounds

    def __str__(self) -> str:
        return f"the solver ran out of time, having proved the bounds {self.bounds}"


class _Stopped(Exception):
    pass


@dataclass
class Analysis:
    """What is known of a position so far. It stays true whenever the work is interrupted."""

    state: State
    value: Bounds
    actions: dict[int, Bounds]
    line: list[int]

    @classmethod
    def of(cls, state: State) -> "Analysis":
        scores = state.scores
        lead = scores[state.player] - scores[1 - state.player]
        if state.is_over:
            return cls(state, Bounds.of(0, 0, lead), {}, [])
        actions = Bounds.by_action(packed(state.rules), *sides(state), lead)
        return cls(state, Bounds.of(*sides(state), lead), actions, [])

    def share_bounds(self) -> None:
        """A position is worth exactly as much as its best move."""
        if self.actions:
            self.value.low = max(self.value.low, *(each.low for each in self.actions.values()))
            self.value.high = min(self.value.high, max(each.high for each in self.actions.values()))
        for each in self.actions.values():
            each.high = min(each.high, self.value.high)


def require_solvable(rules: Rules) -> None:
    if reason := unsolvable(rules):
        raise InputError(f"the rules {rules} cannot be solved. {reason}")


def unsolvable(rules: Rules) -> str | None:
    """Why the solver refuses these rules, if it does."""
    cycles = "Play can go round for ever." if can_cycle(rules) else None
    return game_of(rules).unsolvable or cycles


def check_seconds(seconds: float | None) -> None:
    if seconds is not None and not 0 < seconds < 1e9:
        raise InputError(f"seconds must be above 0 and below 1e9, not {seconds!r}")


class Solver:
    """Final margins under perfect play, for the player to move, stores included.

    `memory_mb` caps the tables. With `seconds`, a call that runs longer raises `SolverTimeout`.
    """

    def __init__(
        self,
        rules: RulesLike = None,
        *,
        memory_mb: int = DEFAULT_MEMORY_MB,
        seconds: float | None = None,
    ) -> None:
        self.rules = as_rules(rules)
        require_solvable(self.rules)
        check_seconds(seconds)
        self._settings = whole_number("memory_mb", memory_mb, 1, 1 << 20), seconds
        self._engine = Engine(self.rules, memory_mb)

    def __reduce__(self) -> tuple[Any, ...]:
        memory_mb, seconds = self._settings
        return partial(Solver, memory_mb=memory_mb, seconds=seconds), (self.rules,)

    def value(self, state: State) -> int:
        value = self._analysis(state).value
        with self._engine.team(value, self._settings[1]) as prove:
            return value.solve(prove)
        raise SolverTimeout((value.low, value.high))

    def action_values(self, state: State) -> dict[int, int]:
        analysis = self._analysis(state)
        self._engine.analyse(analysis, self._settings[1])
        actions = analysis.actions
        if not all(bounds.exact for bounds in actions.values()):
            raise SolverTimeout({action: (each.low, each.high) for action, each in actions.items()})
        return {action: bounds.low for action, bounds in actions.items()}

    def _analysis(self, state: State) -> Analysis:
        if not isinstance(state, State):
            raise InputError(f"expected a State, not {state!r}; State.parse reads text")
        if replace(state.rules, stones=self.rules.stones) != self.rules:
            raise InputError(f"the position has the rules {state.rules}, not {self.rules}")
        return Analysis.of(state)


class Engine:
    """The tables, grown to fit each job, and the threads that search them."""

    def __init__(
        self, rules: Rules, memory_mb: int = DEFAULT_MEMORY_MB, endgame_stones: int | None = None
    ) -> None:
        """With `endgame_stones`, that table is loaded now, and no call ever waits for another."""
        require_solvable(rules)
        self._rules, self._bytes, self._growing = rules, memory_mb << 20, Lock()
        entries = transpositions.new_table(transpositions.entry_count(0))
        busy = np.zeros(proof.BUSY_SLOTS, np.int64)
        self._memory = proof.Memory(
            packed(rules), terms(rules.pits), endgame.load(rules, 0), 0, entries, busy
        )
        self._fixed = endgame_stones
        if endgame_stones is not None:
            self.prepare(endgame_stones)

    def __reduce__(self) -> tuple[Any, ...]:
        return Engine, (self._rules, self._bytes >> 20, self._fixed)

    def prepare(self, stones: int, positions: int = 1, deadline: float | None = None) -> None:
        """Grow the tables for so many positions with so many stones in play."""
        pits = self._rules.pits
        worthwhile = max(
            int(stones * _ENDGAME_SHARE + math.log10(positions)),
            endgame.stones_within(pits, endgame.SMALL // 4),
        )
        wanted = min(stones, worthwhile, endgame.stones_within(pits, self._bytes // 8))
        wanted = wanted if self._fixed is None else self._fixed
        entries = transpositions.entry_count(
            min(position_count(pits, stones) * positions // 256, self._bytes // 2)
        )
        with self._growing:
            memory = self._memory
            if wanted > memory.endgame_stones:
                endgames = endgame.load(self._rules, wanted, deadline)
                covered = endgame.stones_within(pits, len(endgames))
                memory = memory._replace(endgames=endgames, endgame_stones=covered)
            if entries > len(memory.entries):
                memory = memory._replace(entries=transpositions.new_table(entries))
            self._memory = memory

    @contextmanager
    def team(self, about: Bounds, seconds: float | None = None) -> Iterator[Prover]:
        """A prover that uses all the threads. The block is left early when the time is up."""
        _prove(self._memory, threads.new_flag(), 1, 1, 1)  # Compile before the clock starts.
        now = time.monotonic()
        self.prepare(about.stones, deadline=None if seconds is None else now + seconds / 2)
        with suppress(_Stopped):
            yield partial(_prove_together, self._memory, None if seconds is None else now + seconds)

    def analyse(self, analysis: Analysis, seconds: float | None, *, line: bool = False) -> None:
        """Solve each move in place and, if asked, find a perfect line."""
        everything = [analysis.value, *analysis.actions.values()]
        try:
            with (
                self.team(analysis.value, seconds) as prove,
                progress_bar("Solving", len(everything)) if line else nullcontext() as show,
            ):
                for _ in range(2 if seconds else 0):  # Have something to show for every move.
                    for bounds in everything[1:]:
                        bounds.shave(prove)
                for done, bounds in enumerate(everything, 1):
                    analysis.share_bounds()
                    bounds.solve(prove)
                    if show:
                        show(done, f"value {analysis.value.low:+d}")
                step = analysis
                while line and step.actions:
                    action = best_action(step.value, step.actions, prove)
                    analysis.line.append(action)
                    step = Analysis.of(step.state.play(action))
        finally:
            analysis.share_bounds()

    def each(
        self, positions: Sequence[Bounds], work: Callable[[int, Prover], _Result]
    ) -> list[_Result]:
        """Call `work` with the index of each position, on all the threads."""
        if len(positions) < threads.count():
            results = []
            for index, bounds in enumerate(positions):
                with self.team(bounds) as prove:
                    results.append(work(index, prove))
            return results
        self.prepare(max(bounds.stones for bounds in positions), len(positions))
        stop, found = threads.new_flag(), {}

        def job(index: int) -> None:
            with suppress(_Stopped):
                found[index] = work(index, partial(_prove, self._memory, stop))

        hardest_first = sorted(range(len(positions)), key=lambda index: -positions[index].stones)
        threads.run([partial(job, index) for index in hardest_first], stop)
        return [found[index] for index in range(len(positions))]


def best_action(value: Bounds, actions: dict[int, Bounds], prove: Prover) -> int:
    """The first of the actions that keeps the position's value."""
    *others, last = actions
    best = value.solve(prove) if others else 0
    return next((action for action in others if actions[action].reaches(best, prove)), last)


def _prove(memory: proof.Memory, stop: threads.Flag, own: int, other: int, goal: int) -> int:
    if not hasattr(_per_thread, "stack"):
        _per_thread.stack = proof.new_stack()
    nodes, moves = _per_thread.stack
    result = proof.prove(memory, own, other, goal, nodes, moves, stop)
    if result == proof.STOPPED:
        raise _Stopped
    return result


def _prove_together(
    memory: proof.Memory, deadline: float | None, own: int, other: int, goal: int
) -> int:
    stop, results = threads.new_flag(), []

    def job() -> None:
        with suppress(_Stopped):
            results.append(_prove(memory, stop, own, other, goal))
            stop[0] = 1

    left = None if deadline is None else deadline - time.monotonic()
    if left is None or left > 0:
        threads.run([job] * threads.count(), stop, left)
    if not results:
        raise _Stopped
    return results[0]
