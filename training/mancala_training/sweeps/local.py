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
    endings = run_jobs(
        [partial(_train, job) for job in jobs],
        _environments(jobs, workers),
        lambda number, row: on_row(jobs[number], row),
        wanted,
    )
    with closing(endings):
        yield from ((jobs[number], failure) for number, failure in endings)


def _environments(jobs: Sequence[Job], workers: int | None) -> list[dict[str, str] | None]:
    """For each worker, the environment variables that give it one GPU, or None for our own."""
    most_threads = max((job.config.threads or 1 for job in jobs), default=1)
    fit_on_the_cores = max(threads.count() // most_threads, 1)
    if len(jobs) > 1 and any(pick_device(job.config) == "cuda" for job in jobs):
        by_gpu = [gpus.environment_with_only(gpu) for gpu in gpus.usable()]
        return list(islice(cycle(by_gpu), workers or min(fit_on_the_cores, len(by_gpu))))
    return [None] * (workers or fit_on_the_cores)


def _train(job: Job) -> None:
    vars(sys.modules["__main__"]).update(job.definitions)
    config = ledger.config_to_train(job)
    stopped = False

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
