"""Finding run folders, ours and tracked ones, and grouping their seeds as a sweep does."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from mancala_agents.evaluation.stats.sample_log import SampleLog
from mancala_agents.network import checkpoint
from mancala_agents.reports import endings
from mancala_agents.reports.comparison import Combination, Trial
from mancala_agents.reports.history import METRICS, TrainingHistory, rows_by_steps
from mancala_agents.storage import tracked_runs
from mancala_env.errors import InputError
from mancala_training.config.plain_data import dotted
from mancala_training.config_files.yaml_files import read_config
from mancala_training.run.folder import CONFIG

_MOST_RUNS = 1000
_SEED_IN_A_NAME = re.compile(r"(?<![a-z])(seed[-_=]?)(\d+)", re.IGNORECASE)


def find_groups(given: Sequence[Path]) -> list[Combination]:
    """Every run in these folders, at any depth. Names leave out the folders that all share."""
    runs_by_group: dict[Path, list[Path]] = defaultdict(list)
    for run in _all_runs(given):
        runs_by_group[_group_of(run)].append(run)
    if not runs_by_group:
        return []
    root = Path(os.path.commonpath([group.parent for group in runs_by_group]))
    combinations = []
    for group, runs in runs_by_group.items():
        name = group.relative_to(root).as_posix()
        trials = [_trial(run, run.relative_to(root).as_posix()) for run in runs]
        if len({trial.history.rules for trial in trials}) > 1:
            raise InputError(f"the seeds of {group} play by different rules; rename their folders")
        combinations.append(Combination({}, sorted(trials, key=lambda each: each.seed), name))
    return combinations


def _all_runs(given: Sequence[Path]) -> list[Path]:
    """Each once, however often it is named or linked to."""
    runs: dict[Path, Path] = {}
    for folder in given:
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder; name a run, or a folder that holds runs")
        found = list(_runs_in(Path(os.path.abspath(folder)), visited=set()))  # noqa: PTH100
        if not found:
            raise InputError(f"{folder} holds no run that has been validated")
        for run in found:
            runs.setdefault(run.resolve(), run)
    if len(runs) > _MOST_RUNS:
        raise InputError(f"there are {len(runs):,} runs, and a report takes up to {_MOST_RUNS:,}")
    return list(runs.values())


def _runs_in(folder: Path, visited: set[Path]) -> Iterator[Path]:
    if folder.resolve() in visited:  # Links may form a circle.
        return
    visited.add(folder.resolve())
    names = {each.name for each in folder.iterdir()}
    if METRICS in names and (tracked_runs.FILE in names or CONFIG in names):
        yield folder
        return
    for name in sorted(names):
        if not name.startswith(".") and (folder / name).is_dir():
            yield from _runs_in(folder / name, visited)


def _group_of(run: Path) -> Path:
    """`dqn/seed-0` belongs to `dqn`, and `dqn-seed0` to `dqn-seed*`. Any other run stands alone."""
    if _SEED_IN_A_NAME.fullmatch(run.name):
        return run.parent
    return run.with_name(_SEED_IN_A_NAME.sub(r"\1*", run.name))


def _trial(folder: Path, name: str) -> Trial:
    if (folder / tracked_runs.FILE).exists():
        in_name = _SEED_IN_A_NAME.search(folder.name)
        return endings.of_tracked(folder, name, seed=int(in_name[2]) if in_name else 0)
    config = read_config(folder / CONFIG)
    rows = rows_by_steps(folder)
    header = None
    with suppress(InputError):  # Its curves outlive its checkpoints.
        header = checkpoint.header(folder)
    history = TrainingHistory(
        config=config.resolved(),
        rules=config.rules,
        steps=int(rows[-1]["steps"]),
        rows=rows,
        header=header,
        samples=SampleLog.read(folder),
        goal=config.settings.GOAL,
    )
    return endings.trial(history, name, config.seed, keys=dotted(history.config))
