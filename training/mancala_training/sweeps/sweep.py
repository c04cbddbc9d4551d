"""`sweep`: plan the runs, train those with work left, and compare them."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from contextvars import copy_context
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mancala_agents.arena.workers import in_a_worker
from mancala_agents.reports import comparison
from mancala_agents.reports.comparison import Combination, Verdict
from mancala_agents.reports.sweep_page import write_sweep_report
from mancala_agents.storage.files import user_path
from mancala_agents.tasks.metric_rows import added_numbers
from mancala_agents.terminal.printing import printable
from mancala_agents.terminal.progress import progress_bar
from mancala_env.errors import InputError, whole_number
from mancala_training.cluster import client_of
from mancala_training.config_files.yaml_files import ConfigLike
from mancala_training.run import folder as run_folder
from mancala_training.run.result import Run
from mancala_training.sweeps import ledger, summary
from mancala_training.sweeps.local import Answer, Endings, in_a_sweep, run_locally
from mancala_training.sweeps.plan import MOST_RUNS, Job, plan
from mancala_training.sweeps.remote import run_on_cluster


@dataclass(frozen=True, kw_only=True)
class SweepRun(Run):
    """A run, as `train` returns it, and its place in the sweep.

    `overrides` holds its value for each key of the grid. `figures` holds its best checkpoint's
    grades and scores on the test positions and openings, such as `figures["regret"]`.
    """

    overrides: dict[str, Any]
    seed: int
    figures: dict[str, float]


@dataclass(frozen=True)
class Sweep:
    """What a call of `sweep` asked for. The files in `folder` cover any earlier runs there too.

    `runs` are the finished runs, in the grid's order. `combinations` has an entry for each point
    of the grid, whose `figures` are means across seeds with their intervals. `failures` gives the
    cause for the folder of each run that failed.
    """

    folder: Path
    runs: list[SweepRun]
    combinations: list[Combination]
    failures: dict[str, str]

    @property
    def report(self) -> Path:
        """The page that compares the runs."""
        return self.folder / run_folder.REPORT

    @property
    def verdict(self) -> Verdict:
        """The `best` setting's name, whether it leads `beyond_noise`, and that as `text`."""
        return comparison.verdict(self.combinations)


def sweep(
    config: ConfigLike,
    out: str | Path | None = None,
    *,
    seeds: int = 3,
    grid: Mapping[str, Iterable[Any]] | None = None,
    overrides: Mapping[str, Any] | None = None,
    callback: Callable[[dict[str, Any]], object] | None = None,
    workers: int | None = None,
    cluster: str | None = None,
) -> Sweep:
    """Train every combination of the `grid`'s values under several seeds, and compare them.

        result = sweep("ppo", "runs/s", grid={"ppo.epochs": [2, 4]}, overrides={"steps": 1e5})

    `config` is a shipped config's name, a path or a mapping, and `overrides` changes its keys in
    every run. Calling again with the same `out` goes on from where the last call stopped.

    Runs train in other processes, `workers` at once, or on the Dask scheduler at `cluster`. One
    that fails stops no other: its cause is printed, and is in the result's `failures`.

    `callback(row)` is called in this thread with each row of each run's metrics. The row also has
    the run's `seed`, `overrides` and `folder`. If it returns False, that run saves and stops.
    Numbers that it adds to the row are saved with it.
    """
    if in_a_sweep.get() or in_a_worker():
        raise InputError(
            "a module that the sweep imports starts a sweep itself. Put that call under "
            '`if __name__ == "__main__":`, or name your own class as __main__.NAME'
        )
    if workers is not None:
        whole_number("workers", workers, 1, MOST_RUNS)
    if not (callback is None or callable(callback)):
        raise InputError(f"callback must be a function of a row, not {callback!r}")
    folder = run_folder.unused_folder("sweep") if out is None else user_path(out)
    planning = copy_context()  # Planning imports the user's modules.
    planning.run(in_a_sweep.set, True)
    jobs = planning.run(plan, config, folder, seeds, grid or {}, overrides or {}, local=not cluster)
    ledger.require_sweep_folder(folder)

    def on_row(job: Job, row: dict[str, float]) -> Answer:
        whose = {"seed": job.config.seed, "overrides": dict(job.chosen), "folder": str(job.folder)}
        given = row | whose
        answer = callback(given) if callback else None
        go_on = not run_folder.asks_to_stop(answer)
        return go_on, added_numbers(given, row | whose)

    with ExitStack() as stack:
        client = None if cluster is None else stack.enter_context(client_of(cluster))
        stack.enter_context(run_folder.exclusive(folder))
        todo = ledger.unfinished(jobs)
        known = ledger.register(folder, jobs)
        print(f"{len(todo)} of {len(jobs)} runs to train", file=sys.stderr)
        if client is None:
            endings = run_locally(todo, workers, on_row)
        else:
            endings = run_on_cluster(todo, client, on_row if callback else None)
        failures = _follow(endings, len(todo))

        everything = summary.summarise(folder, known)
        summary.write_tables(folder, everything)
        notes = [f"Failed: {name}: {cause}" for name, cause in failures.items()]
        notes += [f"{each.name} has no finished run." for each in everything if not each.trials]
        title = folder.name if isinstance(config, Mapping) else str(config)
        write_sweep_report(folder / run_folder.REPORT, title, everything, notes)
    return _asked_for(folder, jobs, dict(zip(known, everything, strict=True)), failures)


def _follow(endings: Endings, total: int) -> dict[str, str]:
    """Print each job's ending. Returns the cause of each failure, by the run's folder."""
    failures: dict[str, str] = {}
    with closing(endings), progress_bar("Training", total) as show:
        for done, (job, failure) in enumerate(endings, 1):
            if failure:
                if failure.cause not in failures.values():
                    for line in failure.trace.splitlines():
                        print(printable(line), file=sys.stderr)
                failures[str(job.folder)] = failure.cause
            state = f"failed: {failure.cause}" if failure else "done"
            print(printable(f"[{done}/{total}] {job.folder} {state}"), file=sys.stderr)
            show(done)
    return failures


def _asked_for(
    folder: Path, jobs: Sequence[Job], found: Mapping[str, Combination], failures: dict[str, str]
) -> Sweep:
    """The part of all that was `found` in the folder which belongs to these jobs."""
    trials = {folder / trial.folder: trial for each in found.values() for trial in each.trials}
    asked = {
        job.folder.parent.name: replace(found[job.folder.parent.name], trials=[]) for job in jobs
    }
    runs = []
    for job in jobs:
        trial = trials.get(job.folder)
        if trial and str(job.folder) not in failures:
            asked[job.folder.parent.name].trials.append(trial)
            runs.append(
                SweepRun(job.folder, overrides=job.chosen, seed=trial.seed, figures=trial.figures)
            )
    return Sweep(folder, runs, list(asked.values()), failures)
