"""Sharing entrants' work among the cores, with a worker process on each."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from copy import copy
from functools import partial
from typing import Any

from mancala_agents.arena import workers
from mancala_agents.arena.games import Entrant
from mancala_agents.arena.isolated import Isolated, guarded, raise_if_fault, warm_up
from mancala_agents.evaluation.entrants import closed_after
from mancala_env.compiled import threads
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules

_ONE_CORE = dict.fromkeys(("MANCALA_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def run_on_cores(
    jobs: Sequence[workers.Job],
    rules: Rules,
    answer: Callable[[int, Any], object] = lambda job, question: None,
    wanted: Callable[[], bool] = lambda: True,
) -> Generator[tuple[int, Any], None, None]:
    """As `workers.run_jobs`, but a job that fails is an error here."""
    prepared = [partial(_in_a_worker, job, rules) for job in jobs]
    environments = [os.environ | _ONE_CORE for _ in range(threads.count())]
    with closing(workers.run_jobs(prepared, environments, answer, wanted)) as results:
        for job, result in results:
            if isinstance(result, workers.Failure):
                raise InputError(f"a worker failed: {result.cause}\n{result.trace}")
            yield job, raise_if_fault(result)


def _in_a_worker(job: workers.Job, rules: Rules) -> Any:
    warm_up(rules)
    workers.allow_forks()
    return guarded(job)


@contextmanager
def fresh_copies(sides: Sequence[Entrant]) -> Iterator[list[Entrant]]:
    """Each job starts its isolated players anew, so its games depend on no other job's."""
    own = [
        Entrant(name, copy(agent) if isinstance(agent, Isolated) else agent)
        for name, agent in sides
    ]
    with closed_after([each for each in own if isinstance(each.agent, Isolated)]):
        yield own
