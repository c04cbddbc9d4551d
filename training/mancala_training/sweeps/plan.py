"""Every run of a sweep, validated before the first one starts."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from mancala_env.errors import InputError, whole_number
from mancala_training.config.inputs import Inputs, load_inputs, pick_device
from mancala_training.config.schema import Config
from mancala_training.config.yaml_files import load_config
from mancala_training.run import folder as run_folder

MOST_RUNS = 10_000


@dataclass(frozen=True)
class Job:
    settings: dict[str, str]  # This combination's value for each key of the grid.
    config: Config
    inputs: Inputs
    folder: Path


def plan(
    config: str,
    out: Path,
    seeds: int,
    grid: Mapping[str, list[Any]],
    overrides: Mapping[str, Any],
    *,
    local: bool,
) -> list[Job]:
    _check_grid(grid, overrides, whole_number("seeds", seeds, 1, MOST_RUNS))
    jobs = []
    for values in product(*grid.values()):
        chosen = dict(zip(grid, values, strict=True))
        base = load_config(config, {**overrides, **chosen})
        inputs = load_inputs(base)
        if local:
            pick_device(base)
        settings = {key: _as_text(value) for key, value in chosen.items()}
        name = ",".join(f"{key}={value}" for key, value in settings.items()) or "runs"
        for seed in range(base.seed, base.seed + seeds):
            # A fixed thread count, since it affects rounding and results must not depend on where
            # a run takes place.
            fixed = {"seed": seed, "threads": base.threads or 1}
            seeded = Config.model_validate(base.resolved() | fixed)
            folder = out / re.sub(r"[^\w.,=+-]", "_", name)[:200] / f"seed-{seed}"
            jobs.append(Job(settings, seeded, inputs, folder))
    if len({job.folder for job in jobs}) < len(jobs):
        raise InputError("--grid has values that repeat, or that would share a folder name")
    for job in jobs:
        _require_ours(job)
    return jobs


def _as_text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _check_grid(grid: Mapping[str, list[Any]], overrides: Mapping[str, Any], seeds: int) -> None:
    if "seed" in grid:
        raise InputError("--grid cannot vary the seed; use --seeds N, and --seed for the first")
    for key in grid.keys() & overrides.keys():
        raise InputError(f"{key!r} is in both --grid and --set")
    if (runs := seeds * math.prod(map(len, grid.values()))) > MOST_RUNS:
        raise InputError(f"this sweep has {runs:,} runs; the limit is {MOST_RUNS:,}")


def _require_ours(job: Job) -> None:
    saved = job.folder / run_folder.CONFIG
    if not saved.exists():
        run_folder.require_unused(job.folder)
        return
    before, now = load_config(saved).resolved(), job.config.resolved()
    if changed := [key for key in now if before.get(key) != now[key]]:
        raise InputError(
            f"{job.folder} was trained with another {changed[0]!r}; "
            "repeat the first command, or choose another --out"
        )
