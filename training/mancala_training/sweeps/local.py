"""Running jobs on this machine, in workers, so that a crash takes no other job with it."""

import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from contextvars import ContextVar
from functools import partial
from itertools import cycle, islice

from mancala_agents.arena.workers import Failure, ask, run_jobs
from mancala_env.compiled import threads
from mancala_training.config import gpus
from mancala_training.config.inputs import pick_device
from mancala_training.run import launch
from mancala_training.sweeps import ledger
from mancala_training.sweeps.plan import Job

in_a_sweep = ContextVar("in_a_sweep", default=False)
Answer = tuple[bool, dict[str, float]]
OnRow = Callable[[Job, dict[str, float]], Answer]
"""Takes a row of a job's metrics. Says whether the job is to go on, and what to add to the row."""
Endings = Generator[tuple[Job, Failure | None], None, None]


def run_locally(
    jobs: Sequence[Job],
    workers: int | None,
    on_row: OnRow,
    wanted: Callable[[], bool] = lambda: True,
) -> Endings:
    """Yield each job as it ends. Closing this, or `wanted` turning false, stops them all."""
    widest = max((job.config.threads or 1 for job in jobs), default=1)
    on_gpus = len(jobs) > 1 and any(pick_device(job.config) == "cuda" for job in jobs)
    usable, room = gpus.usable() if on_gpus else [], max(threads.count() // widest, 1)
    places = cycle([gpus.environment_with_only(gpu) for gpu in usable] or [None])
    endings = run_jobs(
        [partial(_train, job) for job in jobs],
        list(islice(places, workers or min(room, len(usable) or room))),
        lambda number, row: on_row(jobs[number], row),
        wanted,
    )
    with closing(endings):
        yield from ((jobs[number], failure) for number, failure in endings)


def _train(job: Job) -> None:
    vars(sys.modules["__main__"]).update(job.definitions)
    config, stopped = ledger.config_to_train(job), False

    def callback(row: dict[str, float]) -> bool:
        nonlocal stopped
        go_on, added = ask(row) or (True, {})
        stopped = not go_on
        row |= added
        return not stopped

    with threads.limited(config.threads or 1):
        result = launch.train(
            config, job.inputs, job.folder, resuming=True, quiet=True, callback=callback
        )
    ledger.write_result(job, result, ledger.Budget.of(config), stopped=stopped)
