"""Playing a tournament's pairings on all the cores."""

import os
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing, contextmanager, suppress
from copy import copy
from functools import partial
from itertools import chain, combinations
from pathlib import Path
from typing import Any, NamedTuple

from mancala_agents.arena import workers
from mancala_agents.arena.games import Entrant, Played, Referee
from mancala_agents.arena.isolated import Isolated, warm_up
from mancala_agents.arena.pairs import play_pairs
from mancala_agents.arena.programs import Program, WholeGameProgram
from mancala_agents.evaluation import grading
from mancala_agents.evaluation.entrants import closed_after
from mancala_agents.evaluation.grading import Grade
from mancala_agents.evaluation.match import Match
from mancala_agents.evaluation.tournaments.record import Pairing, TournamentRecord
from mancala_agents.players.info import AgentInfo
from mancala_agents.storage.positions import PositionSet
from mancala_agents.terminal.progress import progress_bar
from mancala_env.compiled import threads
from mancala_env.errors import Fault, InputError
from mancala_env.game.rules import Rules
from mancala_env.game.state import State

PATIENCE_SECONDS = 30.0  # For a move, where there is no clock.
_SECONDS_BETWEEN_REPORTS = 1.0
_ONE_CORE = dict.fromkeys(("MANCALA_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")

_Report = Callable[[Any], object]
_Task = Callable[[_Report], Any]
"""It hands over what it has done as it goes, and returns the rest."""


class _Part(NamedTuple):
    """Some of a pairing's games."""

    games: Played
    unknown_input: list[str]  # For each side, as in `Isolated`.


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
        self._entrants, self._agents, self._openings = entrants, agents, openings
        self._seed, self._referee, self._executor = seed, referee, executor
        self._apart = {
            at: agent for at, (_, agent) in enumerate(entrants) if isinstance(agent, Isolated)
        }
        for agent in self._apart.values():
            own = agent.patience if isinstance(agent, Program) else PATIENCE_SECONDS
            agent.patience, agent.quiet = max(own, 2 * (referee.seconds or 0)), True
        self._parts: dict[Pairing, list[Played]] = {
            each: [] for each in combinations(range(len(entrants)), 2)
        }
        self._record = None
        if record:
            self._record = TournamentRecord(record, entrants, agents, openings, seed, referee)
            for at, info in enumerate(agents):
                if executor and info.folder:
                    self._record.doubt(at, "on a cluster, it may be read from other disks")

    def matches(self) -> dict[Pairing, Match]:
        """As far as they have come."""
        return {
            each: Match(self._names(each), Played.join(parts))
            for each, parts in self._parts.items()
            if parts
        }

    def load(self) -> None:
        """Try each stranger once, so that one who cannot load is not tried for every pairing."""
        tasks = {(at,): partial(_loaded, agent) for at, agent in self._apart.items()}
        for (at,), agent in self._run("Loading", tasks):
            self._apart[at].facts = agent.facts
            if self._record and agent.unknown_input:
                self._record.doubt(at, agent.unknown_input)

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
        for pairing, rest in self._run("Playing", tasks, self._keep):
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
            for at, unknown_input in zip(pairing, part.unknown_input, strict=True):
                if unknown_input:
                    self._record.doubt(at, unknown_input)
            self._record.keep(pairing, part.games, games_before)

    def _run(
        self,
        title: str,
        tasks: Mapping[Any, _Task],
        hear: Callable[[Any, Any], object] = lambda key, part: None,
    ) -> Iterator[tuple[Any, Any]]:
        """A task's key is the entrants in it. Users' objects stay here, unless they are isolated.

        Our own agents share a batch among the cores by themselves, so only strangers need workers.
        """
        portable = [at for at, each in enumerate(self._agents) if at in self._apart or each.spec]
        away = [
            key for key in tasks if self._executor or (self._apart and set(key) <= set(portable))
        ]
        staying = tasks.keys() - set(away)
        with (
            progress_bar(title, len(tasks)) as show,
            closing(
                self._away([tasks[key] for key in away], lambda at, part: hear(away[at], part))
            ) as results,
        ):
            here = ((key, tasks[key](partial(hear, key))) for key in tasks if key in staying)
            for done, result in enumerate(
                chain(((away[at], each) for at, each in results), here), 1
            ):
                yield result
                show(done)

    def _away(
        self, tasks: Sequence[_Task], hear: Callable[[int, Any], object]
    ) -> Generator[tuple[int, Any], None, None]:
        if self._executor:
            for at, (parts, result) in enumerate(self._executor.map(_all_at_once, tasks)):
                for part in parts:
                    hear(at, part)
                yield at, result
            return
        jobs = [partial(_in_a_worker, task, self._openings[0].rules) for task in tasks]
        with closing(
            workers.run_jobs(jobs, [os.environ | _ONE_CORE] * threads.count(), hear)
        ) as results:
            for at, result in results:
                if isinstance(result, workers.Failure):
                    raise InputError(f"a worker failed: {result.cause}\n{result.trace}")
                yield at, result


def _all_at_once(task: _Task) -> tuple[list[Any], Any]:
    parts: list[Any] = []
    return parts, task(parts.append)


def _in_a_worker(task: _Task, rules: Rules) -> Any:
    warm_up(rules)
    workers.allow_forks()
    return task(workers.ask)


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
    parts, reported = [], time.monotonic()
    with _afresh(sides) as own:
        for part in play_pairs(own, openings, seed, referee, done):
            parts.append(part)
            if time.monotonic() > reported + _SECONDS_BETWEEN_REPORTS:
                report(_joined(parts, own))
                parts, reported = [], time.monotonic()
    return _joined(parts, own) if parts else None


def _joined(parts: Sequence[Played], sides: Sequence[Entrant]) -> _Part:
    unknown_input = [
        agent.unknown_input if isinstance(agent, Isolated) else "" for _, agent in sides
    ]
    return _Part(Played.join(parts), unknown_input)


def _grade(
    entrant: Entrant, solved: PositionSet, seed: int, seconds: float | None, _report: _Report
) -> Grade | str:
    try:
        with _afresh([entrant]) as (own,):
            return grading.grade(own, solved, seed, seconds=seconds)
    except Fault as fault:
        return str(fault)


@contextmanager
def _afresh(sides: Sequence[Entrant]) -> Iterator[list[Entrant]]:
    """Each pairing gets its own copy of a stranger, so its games depend on no other pairing's."""
    own = [
        Entrant(name, copy(agent) if isinstance(agent, Isolated) else agent)
        for name, agent in sides
    ]
    with closed_after([each for each in own if isinstance(each.agent, Isolated)]):
        yield own
