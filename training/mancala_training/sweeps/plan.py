"""Every run of a sweep, validated before the first one starts."""

import math
import re
import sys
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from mancala_agents.network.checkpoint import LAST, Checkpoint
from mancala_env.errors import InputError, whole_number
from mancala_training.config import start
from mancala_training.config.inputs import Inputs, load_inputs, pick_device
from mancala_training.config.memory import require_memory
from mancala_training.config.plain_data import plain
from mancala_training.config.schema import Config
from mancala_training.config_files.unused_keys import idle_keys
from mancala_training.config_files.yaml_files import ConfigLike, load_config, read_config
from mancala_training.run.folder import CONFIG
from mancala_training.run.resuming import lost_pretrained, stored_pretrained

MOST_RUNS, MOST_SEED = 10_000, 2**32 - 1


@dataclass(frozen=True)
class Job:
    chosen: dict[str, Any]  # This combination's value for each key of the grid.
    config: Config
    inputs: Inputs
    folder: Path
    definitions: dict[str, Any]  # What the config names in `__main__`, which no process can import.

    @property
    def settings(self) -> dict[str, str]:
        return _as_text(self.chosen)


def saved_configs(out: Path) -> list[Path]:
    """The config.yaml of every run that has begun in a sweep's folder."""
    return sorted(out.glob(f"*/seed-*/{CONFIG}"))


def plan(
    config: ConfigLike,
    out: Path,
    seeds: int,
    grid: Mapping[str, Iterable[Any]],
    overrides: Mapping[str, Any],
    *,
    local: bool,
) -> list[Job]:
    choices = {key: _values(key, values) for key, values in grid.items()}
    _check_grid(choices, overrides, whole_number("seeds", seeds, 1, MOST_RUNS))
    points = [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]
    if len({_folder_name(point) for point in points}) < len(points):
        raise InputError("--grid has values that repeat, or that would share a folder name")
    a_run_of = {path.parents[1]: path for path in saved_configs(out)}
    begun = {combination: read_config(path) for combination, path in a_run_of.items()}
    settings = [
        _as_begun(config, {**overrides, **point}, out / _folder_name(point), begun)
        for point in points
    ]
    _check_effects(choices, points, [each.config for each in settings])

    jobs = []
    for point, setting in zip(points, settings, strict=True):
        base = setting.config
        if base.seed + seeds - 1 > MOST_SEED:
            raise InputError(
                f"{seeds} seeds counted up from {base.seed} pass the largest seed, {MOST_SEED}"
            )
        folders = {
            seed: out / _folder_name(point) / f"seed-{seed}"
            for seed in range(base.seed, base.seed + seeds)
        }
        inputs = _inputs_of(setting, folders.values())
        definitions = _definitions(base)
        if local:
            require_memory(base, pick_device(base))
        for seed, folder in folders.items():
            # A fixed thread count, since it affects rounding and results must not depend on where
            # a run takes place.
            seeded = base.model_copy(update={"seed": seed, "threads": base.threads or 1})
            jobs.append(Job(point, seeded, inputs, folder, definitions))
    return jobs


class _Setting(NamedTuple):
    """The config of one combination, and what `start_from: pretrained` means in it."""

    config: Config
    stored_pretrained: Checkpoint | None = None  # None for the one that ships today.
    start_is_lost: bool = False


def _as_begun(
    source: ConfigLike, overrides: Mapping[str, Any], own: Path, begun: Mapping[Path, Config]
) -> _Setting:
    """New runs start as those did that have begun, in their `own` combination or else in another.

    `begun` has the saved config of one run for each combination's folder.
    """
    written = read_config(source, overrides)
    if written.start_from is None:
        return _Setting(load_config(source, overrides))
    asked = start.name_of(written.start_from), written.rules
    alike = [each for each, saved in begun.items() if (saved.start_from, saved.rules) == asked]
    if not alike:
        return _Setting(load_config(source, overrides))

    combination = own if own in alike else alike[0]
    saved = begun[combination]
    if saved.start_from != start.PRETRAINED:
        # In the first release, a run did not take the rules of its start.
        return _Setting(load_config(source, overrides).model_copy(update={"rules": saved.rules}))
    stored = stored_pretrained(sorted(combination.glob("seed-*")))
    if stored is None:
        return _Setting(written.model_copy(update={"network": saved.network}), start_is_lost=True)
    return _Setting(load_config(source, overrides, stored), stored)


def _inputs_of(setting: _Setting, folders: Iterable[Path]) -> Inputs:
    if not setting.start_is_lost:
        return load_inputs(setting.config, stored=setting.stored_pretrained)
    for folder in folders:  # A run that has saved has weights of its own, and needs no start.
        if not (folder / LAST).exists():
            raise lost_pretrained(folder)
    return load_inputs(setting.config.model_copy(update={"start_from": None}))


def _values(key: str, given: Iterable[Any]) -> list[Any]:
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        raise InputError(f"the grid needs a list of values for {key!r}, not {given!r}")
    values = list(given)
    if not values:
        raise InputError(f"the grid has no values for {key!r}")
    return values


def _as_text(point: Mapping[str, Any]) -> dict[str, str]:
    return {
        key: str(value).lower() if isinstance(value, bool) else str(value)
        for key, value in plain(point).items()
    }


def _folder_name(point: Mapping[str, Any]) -> str:
    name = ",".join(f"{key}={value}" for key, value in _as_text(point).items()) or "runs"
    return re.sub(r"[^\w.,=+-]", "_", name)[:200]


def _check_grid(grid: Mapping[str, list[Any]], overrides: Mapping[str, Any], seeds: int) -> None:
    if "seed" in grid:
        raise InputError("--grid cannot vary the seed; use --seeds N, and --seed for the first")
    for key in grid.keys() & overrides.keys():
        raise InputError(f"{key!r} is in both --grid and --set")
    runs = seeds * math.prod(map(len, grid.values()))
    if runs > MOST_RUNS:
        raise InputError(f"this sweep has {runs:,} runs; the limit is {MOST_RUNS:,}")


def _check_effects(
    grid: Mapping[str, list[Any]], points: list[dict[str, Any]], configs: list[Config]
) -> None:
    """A grid over a key that does nothing would show that the key does not matter."""
    idle = [idle_keys(config, grid) for config in configs]
    distinct = {str(config.resolved()) for config in configs}
    for key, values in grid.items():
        reasons = [each[key] for each in idle if key in each]
        with_first_value = {
            str(config.resolved())
            for point, config in zip(points, configs, strict=True)
            if point[key] is values[0]
        }
        if len(reasons) == len(configs):
            raise InputError(f"a grid over {key!r} would compare nothing: {reasons[0]}")
        if len(values) > 1 and with_first_value == distinct:
            raise InputError(f"a grid over {key!r} would compare nothing: its values act alike")
        if reasons:
            message = f"{key!r} does nothing in {len(reasons)} of the combinations: {reasons[0]}"
            warnings.warn(message, stacklevel=4)


def _definitions(config: Config) -> dict[str, Any]:
    main = vars(sys.modules["__main__"])
    names = re.findall(r"\b__main__\.(\w+)", str(config.resolved()))
    return {name: main[name] for name in names if name in main}
