"""Playing a tournament's pairings on all the cores, and going on from its record."""

import hashlib
import os
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing, contextmanager, suppress
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain, combinations
from pathlib import Path
from typing import Any

from mancala_agents.arena import workers
from mancala_agents.arena.games import Entrant, Played, Referee
from mancala_agents.arena.isolated import Facts, Isolated, warm_up
from mancala_agents.arena.pairs import play_pairs
from mancala_agents.arena.programs import OpensItself, Program
from mancala_agents.evaluation import grading
from mancala_agents.evaluation.entrants import closed_after
from mancala_agents.evaluation.grading import Grade
from mancala_agents.evaluation.match import Match
from mancala_agents.evaluation.outputs import games_to_record
from mancala_agents.players.info import AgentInfo
from mancala_agents.storage import records
from mancala_agents.storage.positions import PositionSet
from mancala_agents.terminal.progress import progress_bar
from mancala_env.compiled import threads
from mancala_env.errors import Fault, InputError
from mancala_env.game.rules import Rules
from mancala_env.game.state import State

PATIENCE_SECONDS = 30.0  # For a move, where there is no clock.
_SECONDS_BETWEEN_REPORTS = 1.0
_ONE_CORE = dict.fromkeys(("MANCALA_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")

Pairing = tuple[int, int]
_Report = Callable[[Any], object]
_Task = Callable[[_Report], Any]
"""It hands over what it has done as it goes, and returns the rest."""


class RoundRobin:
    def __init__(
        self,
        entrants: Sequence[Entrant],
        agents: Sequence[AgentInfo],
        openings: Sequence[State],
        seed: int,
        referee: Referee,
        executor: Executor | None,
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
        self.notes: list[str] = []

    def matches(self) -> dict[Pairing, Match]:
        """As far as they have come."""
        return {
            each: Match(self._names(each), Played.join(parts))
            for each, parts in self._parts.items()
            if parts
        }

    def load(self) -> None:
        """Try each stranger once, so that one who cannot load is not tried for every pairing."""
        tasks = {(at,): partial(_facts, agent) for at, agent in self._apart.items()}
        for (at,), facts in self._run("Loading", tasks):
            self._apart[at].facts = facts

    def play(self, record: Path | None, anchor: int) -> None:
        """The anchor's pairings come first, so that a table so far can rate everyone in it."""
        keys = self._keys() if record else {}
        if record:
            self._read(record, keys)

        def keep(pairing: Any, part: Played | None) -> None:
            if part is None:
                return
            first = sum(len(each.starts) for each in self._parts[pairing])
            self._parts[pairing].append(part)  # First, so that Ctrl-C while saving still counts it.
            if record:
                games = part.records(self._names(pairing))
                times = {"seconds": part.seconds.tolist(), "moves": part.moves.tolist()}
                for at, game in enumerate(games if pairing in keys else ()):
                    about = {"pairing": keys[pairing], "game": first + at} | ({} if at else times)
                    games[at] = replace(game, tournament=about)
                records.append(
                    record, games_to_record(games, *(self._agents[at] for at in pairing))
                )

        tasks = {}
        for pairing in sorted(self._parts, key=lambda each: anchor not in each):
            if (done := sum(len(each.starts) for each in self._parts[pairing]) // 2) < len(
                self._openings
            ):
                sides = [self._entrants[at] for at in pairing]
                tasks[pairing] = partial(
                    _play, sides, self._openings, self._seed, self._referee, done
                )
        for pairing, rest in self._run("Playing", tasks, keep):
            keep(pairing, rest)

    def grades(self, solved: PositionSet) -> dict[int, Grade | str]:
        """Each entrant's grade, or the fault that stopped it."""
        tasks = {
            (at,): partial(_grade, each, solved, self._seed)
            for at, each in enumerate(self._entrants)
            if not isinstance(each.agent, OpensItself)
        }
        return {at: found for (at,), found in self._run("Grading", tasks)}

    def _names(self, pairing: Pairing) -> tuple[str, str]:
        return self._entrants[pairing[0]].name, self._entrants[pairing[1]].name

    def _keys(self) -> dict[Pairing, str]:
        """A digest of all that decides a pairing's games. An object has none."""
        terms = repr(
            (
                [str(each) for each in self._openings],
                str(self._openings[0].rules),
                self._seed,
                self._referee,
            )
        )
        known = {at: self._identity(at) for at, each in enumerate(self._agents) if each.spec}
        return {
            (a, b): hashlib.sha256((terms + known[a] + known[b]).encode()).hexdigest()[:16]
            for a, b in self._parts
            if a in known and b in known and not self._agents[a].is_same(self._agents[b])
        }

    def _identity(self, at: int) -> str:
        facts = self._apart[at].facts if at in self._apart else None
        sources = facts.sources if isinstance(facts, Facts) else None
        return ascii((self._entrants[at].name, self._agents[at].identity, sources))

    def _read(self, record: Path, keys: Mapping[Pairing, str]) -> None:
        pairings, found = {key: each for each, key in keys.items()}, dict[Pairing, list[Played]]()
        for game in records.of_tournaments(record, pairings):
            about = game.tournament or {}
            games = found.setdefault(pairing := pairings[about["pairing"]], [])
            if about.get("game") in (len(games), len(games) - len(games) % 2):
                times = about.get("seconds", [0, 0]), about.get("moves", [0, 0])
                games[about["game"] :] = [Played.of_record(game, self._names(pairing)[0], *times)]
        for pairing, games in found.items():
            self._parts[pairing] = games[: len(games) - len(games) % 2]
        if reused := sum(map(len, self._parts.values())):
            self.notes.append(
                f"{reused:,} of the games were already in {record}. They were not played again."
            )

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


def _facts(agent: Isolated, _report: _Report) -> object:
    with closing(agent), suppress(Fault):
        agent.load()
    return agent.facts


def _play(
    sides: Sequence[Entrant],
    openings: Sequence[State],
    seed: int,
    referee: Referee,
    done: int,
    report: _Report,
) -> Played | None:
    parts, reported = [], time.monotonic()
    with _afresh(sides) as own:
        for part in play_pairs(own, openings, seed, referee, done):
            parts.append(part)
            if time.monotonic() > reported + _SECONDS_BETWEEN_REPORTS:
                report(Played.join(parts))
                parts, reported = [], time.monotonic()
    return Played.join(parts) if parts else None


def _grade(entrant: Entrant, solved: PositionSet, seed: int, _report: _Report) -> Grade | str:
    try:
        with _afresh([entrant]) as (own,):
            return grading.grade(own, solved, seed)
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
