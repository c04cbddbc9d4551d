"""What a sweep's folder already holds: its combinations, and how far each run has come."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple, Self

from mancala_agents.evaluation.results import Evaluation
from mancala_agents.network import checkpoint
from mancala_agents.reports.sweep_page import CHARTS
from mancala_agents.storage.files import newest, write_text
from mancala_env.errors import InputError
from mancala_env.text_files import read_text
from mancala_training.config import digests
from mancala_training.config.digests import Digests
from mancala_training.config.schema import Config
from mancala_training.config_files.yaml_files import read_config
from mancala_training.run import folder as run_folder
from mancala_training.run.resuming import differences
from mancala_training.sweeps import migration
from mancala_training.sweeps.plan import Job, saved_configs

RESULT, RESULT_VERSION = "result.json", 2
INDEX, INDEX_VERSION = "sweep.json", 1
RESULTS_TABLE, RUNS_TABLE = "results.csv", "runs.csv"


class Budget(NamedTuple):
    steps: int | None
    minutes: float | None

    @classmethod
    def of(cls, config: Config) -> Self:
        return cls(config.steps, config.minutes)

    def smaller_keys(self, other: Self) -> list[str]:
        """Those in which this allows less than the other. None is no limit."""
        return [
            key
            for key, mine, theirs in zip(self._fields, self, other, strict=True)
            if (mine or math.inf) < (theirs or math.inf)
        ]

    def covers(self, other: Self) -> bool:
        return not self.smaller_keys(other)


def write_result(job: Job, result: Evaluation, trained: Budget, *, stopped: bool) -> None:
    """`budget` is the sweep's and `trained` the run's, which is larger if it was extended."""
    sweep = {
        "budget": Budget.of(job.config)._asdict(),
        "trained": trained._asdict(),
        "steps": int(run_folder.read_metrics(job.folder)[-1]["steps"]),
        "stopped": stopped,
    }
    entries = {"version": RESULT_VERSION, **asdict(result), "sweep": sweep}
    write_text(job.folder / RESULT, json.dumps(entries))


def read_result(folder: Path) -> dict[str, Any] | None:
    """A damaged result counts as none, since the run can give it again."""
    result = _read(folder / RESULT, RESULT_VERSION)
    return migration.result_to_newest(result) if result else None


def _read(path: Path, latest_version: int) -> dict[str, Any] | None:
    try:
        entries: dict[str, Any] = json.loads(read_text(newest(path), 1 << 24))
        newer = entries["version"] > latest_version
    except (OSError, ValueError, KeyError, TypeError):
        return None
    if newer:
        raise InputError(f"{path} is from a newer release of this package")
    return entries


def saved_config(folder: Path) -> Config | None:
    path = folder / run_folder.CONFIG
    return read_config(path) if path.exists() else None


def config_to_train(job: Job) -> Config:
    """A run that was extended by hand keeps its larger budget."""
    saved = saved_config(job.folder)
    if saved is None or Budget.of(job.config).covers(Budget.of(saved)):
        return job.config
    return job.config.model_copy(update=Budget.of(saved)._asdict())


def unfinished(jobs: Sequence[Job]) -> list[Job]:
    """The jobs with work left. A folder that another config has trained into is an error."""
    _require_same_inputs(jobs)
    todo = []
    over_budget = []  # An error for each run whose saved config allows more than is asked for.
    any_within_budget = False
    for job in jobs:
        saved = saved_config(job.folder)
        if saved is None:
            run_folder.require_unused(job.folder)
            todo.append(job)
            continue
        if changed := differences(saved, job.config):
            raise _trained_otherwise(job, changed[0])

        result = read_result(job.folder)
        noted = result.get("sweep", {}) if result else {}
        asked = Budget.of(job.config)
        given = Budget(**noted["budget"]) if noted else Budget.of(saved)
        shrunk = asked.smaller_keys(given)
        if not shrunk:
            any_within_budget = True
        elif noted:
            raise _trained_otherwise(job, shrunk[0])
        else:
            over_budget.append(_trained_otherwise(job, shrunk[0]))
        if result is None or given != asked or noted.get("stopped") or _damaged(job.folder, noted):
            todo.append(job)
    # A run without a result may have been extended by hand. If all have, the budget has shrunk.
    if over_budget and not any_within_budget:
        raise over_budget[0]
    return todo


def _damaged(folder: Path, noted: Mapping[str, Any]) -> bool:
    """Whether a finished run lacks files that going on with it would write again."""
    if not (folder / run_folder.RESUME).exists():
        return False
    outputs = [folder / name for name in (checkpoint.BEST, checkpoint.LAST, run_folder.METRICS)]
    if any(newest(path) != path for path in outputs):  # Another program held it open.
        return True
    try:
        checkpoint.header(folder / checkpoint.BEST)
        checkpoint.header(folder / checkpoint.LAST)
        logged_steps = run_folder.read_metrics(folder)[-1]["steps"]
    except (InputError, LookupError):
        return True
    return bool(logged_steps < noted.get("steps", 0))


def _require_same_inputs(jobs: Sequence[Job]) -> None:
    """Every run in the folder is compared with the others, even one that is not asked for now."""
    now: Digests = {}
    for job in jobs:
        own = job.inputs.digests | job.inputs.digests_of_0_2
        if changed := digests.changed(now, own):
            raise InputError(f"{changed[0]} changed while the sweep was reading it; try again")
        now |= own
    for config in saved_configs(jobs[0].folder.parents[1]):
        if changed := digests.changed(digests_in(config.parent), now):
            raise InputError(
                f"{changed[0]} has changed since {config.parent} was trained with it, so the runs "
                "would not be alike. Put it back as it was, or choose another --out"
            )


def parameters_in(folder: Path, config: Config) -> int | None:
    """Earlier releases did not note the size of a user's network."""
    if config.network.factory:
        noted = _read(folder / run_folder.INPUTS, run_folder.INPUTS_VERSION)
        return noted.get("parameters") if noted else None
    return sum(map(math.prod, config.architecture.shapes().values()))


def digests_in(folder: Path) -> Digests:
    if noted := _read(folder / run_folder.INPUTS, run_folder.INPUTS_VERSION):
        return dict(noted.get("digests", {}))
    config = saved_config(folder)
    return migration.digests_of_first_release(folder, config) if config else {}


def _trained_otherwise(job: Job, key: str) -> InputError:
    return InputError(
        f"{job.folder} was trained with another {key!r}; repeat the first command, or choose "
        f"another --out. If its config has changed since, name {job.folder / run_folder.CONFIG} "
        "in its place"
    )


def require_sweep_folder(out: Path) -> None:
    """The summary must not replace the files of a run, or of anything else."""
    if out.is_file():
        raise InputError(f"{out} is a file, and a sweep needs a folder")
    if not ((out / INDEX).exists() or saved_configs(out)):
        for name in (run_folder.REPORT, RESULTS_TABLE, RUNS_TABLE, CHARTS):
            if (out / name).exists():
                raise InputError(f"{out} holds {name} and is not a sweep; choose another --out")


def register(out: Path, jobs: Sequence[Job]) -> dict[str, dict[str, str]]:
    """Note the jobs' combinations. Returns the settings of all that the folder has, by name."""
    index = _read(out / INDEX, INDEX_VERSION) or {}
    if (out / INDEX).exists() and index.get("format") != "mancala-sweep":
        raise InputError(f"{out / INDEX} is not a sweep's index; move it, or choose another --out")
    known: dict[str, dict[str, str]] = index.get("combinations", {})
    known |= {job.folder.parent.name: job.settings for job in jobs}
    for config in saved_configs(out):
        combination = config.parents[1]
        known.setdefault(combination.name, migration.settings_of_first_release(combination))
    entries = {"format": "mancala-sweep", "version": INDEX_VERSION, "combinations": known}
    write_text(out / INDEX, json.dumps(entries, indent=1))
    return known


def runs_in(combination: Path) -> Mapping[int, Path]:
    numbers = (folder.name.removeprefix("seed-") for folder in combination.glob("seed-*"))
    seeds = sorted(int(number) for number in numbers if number.isdecimal())
    return {seed: combination / f"seed-{seed}" for seed in seeds}
