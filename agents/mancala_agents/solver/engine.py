"""Exact values of positions. See docs/solver.md for the method."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from threading import Lock
from typing import Any, TypeVar

import numpy as np

from mancala_agents.solver import distance, endgame, horizon, provers, transpositions
from mancala_agents.solver.bounds import Bounds, Prover, Unproved
from mancala_agents.solver.ranking import position_count
from mancala_agents.terminal.progress import progress_bar
from mancala_env.arrays import Flags, Integers
from mancala_env.compiled import threads
from mancala_env.errors import InputError, whole_number
from mancala_env.game.rules import Rules, RulesLike, as_rules, can_cycle, game_of, packed
from mancala_env.game.state import State, sides

DEFAULT_MEMORY_MB = 2048
_ENDGAME_SHARE = 0.42  # Of the stones in play: about where building and searching cost alike.
_NEAR = 2  # Stones beyond the largest table of a cycling game, from which search has a chance.
_Result = TypeVar("_Result")


class SolverTimeout(TimeoutError):
    """The time ran out. `bounds` is what was proved: `(low, high)`, or that for each action."""

    def __init__(self, bounds: tuple[int, int] | dict[int, tuple[int, int]]) -> None:
        super().__init__(bounds)
        self.bounds = bounds

    def __str__(self) -> str:
        return f"the solver ran out of time, having proved the bounds {self.bounds}"


class OutOfReach(SolverTimeout):
    """Play can cycle, the position is beyond the endgame table, and search proved only bounds."""

    def __str__(self) -> str:
        return f"the position is beyond the endgame table, and search proved only {self.bounds}"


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
    return game_of(rules).unsolvable


def check_seconds(seconds: float | None) -> None:
    if seconds is not None and not 0 < seconds < 1e9:
        raise InputError(f"seconds must be above 0 and below 1e9, not {seconds!r}")


class Solver:
    """Final margins under perfect play, for the player to move, stores included.

    `memory_mb` caps the tables. With `seconds`, a call that runs longer raises `SolverTimeout`.
    Where play can cycle, so does a position beyond the tables that search cannot settle.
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
        """The final margin for the player to move."""
        value = self._analysis(state).value
        self._engine.analyse(Analysis(state, value, {}, []), self._settings[1])
        if not value.exact:
            raise self._failure((value.low, value.high))
        return value.low

    def action_values(self, state: State) -> dict[int, int]:
        """The mover's final margin after each legal action."""
        analysis = self._analysis(state)
        self._engine.analyse(analysis, self._settings[1])
        actions = analysis.actions
        if not all(bounds.exact for bounds in actions.values()):
            raise self._failure({action: (each.low, each.high) for action, each in actions.items()})
        return {action: bounds.low for action, bounds in actions.items()}

    @property
    def _failure(self) -> type[SolverTimeout]:
        return OutOfReach if self._settings[1] is None else SolverTimeout

    def _analysis(self, state: State) -> Analysis:
        if not isinstance(state, State):
            raise InputError(f"expected a State, not {state!r}; State.parse reads text")
        if replace(state.rules, stones=self.rules.stones) != self.rules:
            raise InputError(f"the position has the rules {state.rules}, not {self.rules}")
        return Analysis.of(state)


def most_cycling_stones(rules: Rules, memory_mb: int) -> int:
    """How far the endgame table may reach where play can cycle, and it is the only large table."""
    return endgame.stones_within(rules.pits, (memory_mb << 20) // 4)


def require_table(rules: Rules, stones: int, memory_mb: int) -> None:
    """Refuse work that needs more of a cycling game's table than fits."""
    if can_cycle(rules) and stones > (most := most_cycling_stones(rules, memory_mb)):
        word = game_of(rules).stone
        raise InputError(
            f"play can go round for ever under the rules {rules}, so perfect play needs the "
            f"endgame table. In {memory_mb:,} MB that reaches {most} {word}s in play, not {stones}"
        )


class Engine:
    """The tables, grown to fit each job, and the threads that search them."""

    def __init__(
        self, rules: Rules, memory_mb: int = DEFAULT_MEMORY_MB, endgame_stones: int | None = None
    ) -> None:
        """With `endgame_stones`, that table is loaded now, and no call ever waits for another."""
        require_solvable(rules)
        self._rules, self._memory_mb, self._fixed = rules, memory_mb, endgame_stones
        self._cycles, self._growing = can_cycle(rules), Lock()
        self._memory = provers.new_memory(rules, endgame.load(rules, endgame_stones or 0), 0)
        if endgame_stones is not None:
            self._compile()

    def __reduce__(self) -> tuple[Any, ...]:
        return Engine, (self._rules, self._memory_mb, self._fixed)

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
        deadline = self._start(about.stones, seconds)
        with suppress(Unproved):
            if self._cycles:
                yield partial(horizon.Search(self._memory).prove, deadline)
            else:
                yield partial(provers.together, self._memory, deadline)

    def analyse(self, analysis: Analysis, seconds: float | None, *, line: bool = False) -> None:
        """Solve each move in place and, if asked, find a perfect line."""
        try:
            (self._analyse_cycling if self._cycles else self._analyse)(analysis, seconds, line)
        finally:
            analysis.share_bounds()

    def _analyse(self, analysis: Analysis, seconds: float | None, line: bool) -> None:
        everything = [analysis.value, *analysis.actions.values()]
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

    def _analyse_cycling(self, analysis: Analysis, seconds: float | None, line: bool) -> None:
        """The line needs the table. It stops where it comes back to a position."""
        deadline = self._start(analysis.value.stones, seconds)
        wanted = list(analysis.actions.values()) or [analysis.value]
        horizon.Search(self._memory).narrow(wanted, deadline)
        state, seen = analysis.state, set()
        while line and not state.is_over and state not in seen:
            if not (actions := self.best_moves(*sides(state))):
                break
            seen.add(state)
            analysis.line.append(actions[0])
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
        """Call `work` with the index of each position, on all the threads."""
        if len(positions) < threads.count() and not self._cycles:
            results = []
            for index, bounds in enumerate(positions):
                with self.team(bounds) as prove:
                    results.append(work(index, prove))
            return results
        self._prepare_for_all(positions)
        stop, found = threads.new_flag(), {}
        prove = provers.table(self._memory) if self._cycles else provers.alone(self._memory, stop)

        def job(index: int) -> None:
            with suppress(Unproved):
                found[index] = work(index, prove)

        hardest_first = sorted(range(len(positions)), key=lambda index: -positions[index].stones)
        threads.run([partial(job, index) for index in hardest_first], stop)
        return [found[index] for index in range(len(positions))]


def best_action(value: Bounds, actions: dict[int, Bounds], prove: Prover) -> int:
    """The first of the actions that keeps the position's value."""
    *others, last = actions
    best = value.solve(prove) if others else 0
    return next((action for action in others if actions[action].reaches(best, prove)), last)
