"""Playing a tournament's pairings on all the cores."""

import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing, suppress
from functools import partial
from itertools import chain, combinations
from pathlib import Path
from typing import Any, NamedTuple

from mancala_agents.arena import workers
from mancala_agents.arena.games import Entrant, Played, Referee
from mancala_agents.arena.isolated import Isolated
from mancala_agents.arena.pairs import play_pairs
from mancala_agents.arena.programs import Program, WholeGameProgram
from mancala_agents.evaluation import grading
from mancala_agents.evaluation.cores import fresh_copies, run_on_cores
from mancala_agents.evaluation.grading import Grade
from mancala_agents.evaluation.match import Match
from mancala_agents.evaluation.tournaments.record import Pairing, TournamentRecord
from mancala_agents.players.info import AgentInfo
from mancala_agents.storage.positions import PositionSet
from mancala_agents.terminal.progress import progress_bar
from mancala_env.errors import Fault
from mancala_env.game.state import State

PATIENCE_SECONDS = 30.0  # For a move, where there is no clock.
_SECONDS_BETWEEN_REPORTS = 1.0

_Report = Callable[[Any], object]
_Task = Callable[[_Report], Any]
"""A task may pass parts of its work to a `_Report` as it goes. It returns the rest."""


class _Part(NamedTuple):
    """Some of a pairing's games."""

    games: Played
    unknown_inputs: list[str]  # Each side's `Isolated.unknown_input`.


class RoundRobin:
    def __init__(
        self,
        entrants: Sequence[Entrant],
        agents: Sequence[AgentInfo],
        openings: Sequence[State],
        seed: int,
        referee: Referee,
        executor: Executor | None,
        record: Path | None,
    ) -> None:
        self._entrants = entrants
        self._agents = agents
        self._openings = openings
        self._seed = seed
        self._referee = referee
        self._executor = executor
        self._isolated = {
            at: agent for at, (_, agent) in enumerate(entrants) if isinstance(agent, Isolated)
        }
        for agent in self._isolated.values():
            timeout = agent.patience if isinstance(agent, Program) else PATIENCE_SECONDS
            agent.patience = max(timeout, 2 * (referee.seconds or 0))
            agent.quiet = True
        self._parts: dict[Pairing, list[Played]] = {
            each: [] for each in combinations(range(len(entrants)), 2)
        }
        self._record = None
        if record:
            self._record = TournamentRecord(record, entrants, agents, openings, seed, referee)
            for at, info in enumerate(agents):
                if executor and info.folder:
                    self._record.never_reuse(at, "on a cluster, it may be read from other disks")

    def matches(self) -> dict[Pairing, Match]:
        """As far as they have come."""
        return {
            each: Match(self._names(each), Played.join(parts))
            for each, parts in self._parts.items()
            if parts
        }

    def load(self) -> None:
        """Load each isolated player once. One that fails is then not tried in every pairing."""
        tasks = {(at,): partial(_loaded, agent) for at, agent in self._isolated.items()}
        for (at,), agent in self._run("Loading", tasks):
            self._isolated[at].facts = agent.facts
            if self._record and agent.unknown_input:
                self._record.never_reuse(at, agent.unknown_input)

    def play(self, anchor: int) -> None:
        """The anchor's pairings come first, so that a table so far can rate everyone in it."""
        if self._record:
            for pairing, games in self._record.earlier_games().items():
                self._parts[pairing] = [games]
        tasks = {}
        for pairing in sorted(self._parts, key=lambda each: anchor not in each):
            pairs_done = self._games_of(pairing) // 2
            if pairs_done < len(self._openings):
                sides = [self._entrants[at] for at in pairing]
                tasks[pairing] = partial(
                    _play, sides, self._openings, self._seed, self._referee, pairs_done
                )
        for pairing, rest in self._run("Playing", tasks, on_part=self._keep):
            self._keep(pairing, rest)

    def notes(self) -> list[str]:
        if self._record:
            return self._record.notes()
        return [
            f"{agent.files[0]} changed while the tournament ran, so it may have played in more "
            "than one version."
            for agent in self._agents
            if agent.folder and not agent.is_unchanged()
        ]

    def grades(self, solved: PositionSet) -> dict[int, Grade | str]:
        """Each entrant's grade, or the fault that stopped it."""
        tasks = {
            (at,): partial(_grade, each, solved, self._seed, self._referee.seconds)
            for at, each in enumerate(self._entrants)
            if not isinstance(each.agent, WholeGameProgram)
        }
        return {at: found for (at,), found in self._run("Grading", tasks)}

    def _names(self, pairing: Pairing) -> tuple[str, str]:
        return self._entrants[pairing[0]].name, self._entrants[pairing[1]].name

    def _games_of(self, pairing: Pairing) -> int:
        return sum(len(part.starts) for part in self._parts[pairing])

    def _keep(self, pairing: Pairing, part: _Part | None) -> None:
        if part is None:
            return
        games_before = self._games_of(pairing)
        self._parts[pairing].append(part.games)  # First, so that Ctrl-C while saving counts it.
        if self._record:
            for at, unknown_input in zip(pairing, part.unknown_inputs, strict=True):
                if unknown_input:
                    self._record.never_reuse(at, unknown_input)
            self._record.keep(pairing, part.games, games_before)

    def _run(
        self,
        title: str,
        tasks: Mapping[Any, _Task],
        on_part: Callable[[Any, Any], object] = lambda key, part: None,
    ) -> Iterator[tuple[Any, Any]]:
        """Yield each task's key and result. A key is a tuple of the entrants in the task."""
        remote = {key: task for key, task in tasks.items() if self._runs_remotely(key)}
        local = {key: task for key, task in tasks.items() if key not in remote}
        run_remotely = self._on_the_executor if self._executor else self._in_workers
        with (
            progress_bar(title, len(tasks)) as show,
            closing(run_remotely(remote, on_part)) as remote_results,
        ):
            local_results = ((key, task(partial(on_part, key))) for key, task in local.items())
            for done, result in enumerate(chain(remote_results, local_results), 1):
                yield result
                show(done)

    def _runs_remotely(self, entrants: tuple[int, ...]) -> bool:
        if self._executor:
            return True
        if not self._isolated:
            return False  # Our own agents share a batch among the cores by themselves.
        # A user's object stays in this process, unless it has been isolated.
        return all(at in self._isolated or self._agents[at].spec for at in entrants)

    def _on_the_executor(
        self, tasks: Mapping[Any, _Task], on_part: Callable[[Any, Any], object]
    ) -> Generator[tuple[Any, Any], None, None]:
        assert self._executor
        results = self._executor.map(_with_its_parts, list(tasks.values()))
        for key, (parts, result) in zip(tasks, results, strict=True):
            for part in parts:
                on_part(key, part)
            yield key, result

    def _in_workers(
        self, tasks: Mapping[Any, _Task], on_part: Callable[[Any, Any], object]
    ) -> Generator[tuple[Any, Any], None, None]:
        keys = list(tasks)
        jobs = [partial(task, workers.ask) for task in tasks.values()]
        rules = self._openings[0].rules
        results = run_on_cores(jobs, rules, lambda job, part: on_part(keys[job], part))
        with closing(results):
            for job, result in results:
                yield keys[job], result


def _with_its_parts(task: _Task) -> tuple[list[Any], Any]:
    """An executor's task cannot report as it goes, so its parts come back with its result."""
    parts: list[Any] = []
    result = task(parts.append)
    return parts, result


def _loaded(agent: Isolated, _report: _Report) -> Isolated:
    with closing(agent), suppress(Fault):
        agent.load()
    return agent


def _play(
    sides: Sequence[Entrant],
    openings: Sequence[State],
    seed: int,
    referee: Referee,
    done: int,
    report: _Report,
) -> _Part | None:
    """Play a pairing from opening `done` on, and report its games about once a second."""
    parts = []
    reported = time.monotonic()
    with fresh_copies(sides) as own:
        for part in play_pairs(own, openings, seed, referee, done):
            parts.append(part)
            if time.monotonic() > reported + _SECONDS_BETWEEN_REPORTS:
                report(_joined(parts, own))
                parts = []
                reported = time.monotonic()
    return _joined(parts, own) if parts else None


def _joined(parts: Sequence[Played], sides: Sequence[Entrant]) -> _Part:
    inputs = [agent.unknown_input if isinstance(agent, Isolated) else "" for _, agent in sides]
    return _Part(Played.join(parts), inputs)


def _grade(
    entrant: Entrant, solved: PositionSet, seed: int, seconds: float | None, _report: _Report
) -> Grade | str:
    try:
        with fresh_copies([entrant]) as (own,):
            return grading.grade(own, solved, seed, seconds=seconds)
    except Fault as fault:
        return str(fault)
