"""What must hold before a run goes on from its folder."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from mancala_agents.network import checkpoint
from mancala_agents.network.checkpoint import Checkpoint
from mancala_agents.terminal.printing import command_line
from mancala_env.errors import InputError
from mancala_env.game.starts import as_starts
from mancala_training.config.inputs import Inputs
from mancala_training.config.plain_data import dotted
from mancala_training.config.schema import Config
from mancala_training.config_files.yaml_files import read_config
from mancala_training.learners.interface import Snapshot
from mancala_training.run import folder as run_folder
from mancala_training.run import snapshots

CHANGEABLE_ON_RESUME = ("steps", "minutes", "device", "threads", "precision")


def differences(one: Config, other: Config) -> list[str]:
    """The dotted keys that make these two different runs, and not one run continued."""
    first, second = dotted(one.resolved()), dotted(other.resolved())
    keys = (key for key in first | second if key not in CHANGEABLE_ON_RESUME)
    return [key for key in keys if first.get(key) != second.get(key)]


def config_to_resume(folder: Path, overrides: Mapping[str, Any]) -> Config:
    if not (folder / run_folder.CONFIG).is_file():
        raise InputError(f"{folder} is not a run folder: it has no {run_folder.CONFIG}")
    for key in overrides:
        if key not in CHANGEABLE_ON_RESUME:
            raise InputError(
                f"a resumed run can change only {', '.join(CHANGEABLE_ON_RESUME)}, not {key!r}"
            )
    config = read_config(folder / run_folder.CONFIG, overrides)
    snapshot = saved_state(config, folder)
    return _without_spent_budget(config, snapshot, overrides) if snapshot else config


def saved_state(config: Config, folder: Path) -> Snapshot | None:
    """The run's resume file, or None if the run stopped before its first save."""
    kept = [name for name in (checkpoint.LAST, checkpoint.BEST) if (folder / name).exists()]
    snapshot = snapshots.load(folder / run_folder.RESUME)
    if snapshot is None:
        if kept:
            raise InputError(
                f"{folder} has lost its {run_folder.RESUME}, so it cannot go on. Train a new run "
                f"from its weights: {_new_run_from(folder / kept[0])}"
            )
        if (folder / run_folder.METRICS).exists():
            raise InputError(f"{folder} has lost its {run_folder.RESUME} and its checkpoints")
        return None
    trained_with = _config_in_checkpoints(folder / name for name in kept)
    if trained_with and (changed := differences(config, trained_with)):
        raise InputError(
            f"{changed[0]!r} in {folder / run_folder.CONFIG} is not what this run was trained with"
        )
    # Files of versions 1 and 2 do not hold their config.
    if changed := differences(config, read_config(snapshot.get("config") or config.resolved())):
        raise InputError(
            f"{folder / run_folder.RESUME} is from another run: its {changed[0]!r} is not that of "
            f"{folder / run_folder.CONFIG}"
        )
    return snapshot


def _config_in_checkpoints(files: Iterable[Path]) -> Config | None:
    """From the first that can be read. A damaged one is written again, from the snapshot."""
    for file in files:
        try:
            settings = checkpoint.header(file).config
        except InputError:
            continue
        return read_config(settings)
    return None


def stored_pretrained(folders: Iterable[Path]) -> Checkpoint | None:
    """What `start_from: pretrained` stood for in these runs, or None if that is lost."""
    for folder in folders:
        if (folder / run_folder.PRETRAINED).exists():
            return checkpoint.load(folder / run_folder.PRETRAINED)
    return None


def lost_pretrained(folder: Path) -> InputError:
    return InputError(
        f"{folder} cannot begin: the network that `pretrained` stood for when this work began no "
        "longer ships, and no copy was kept. Choose another --out to start from today's"
    )


def inputs_to_resume(config: Config, inputs: Inputs, folder: Path, snapshot: Snapshot) -> Inputs:
    """With all that the run had before. What it learns from must be as it was."""
    if config.starts:
        inputs = inputs.with_starts(config, as_starts(folder / run_folder.STARTS, config.rules))
    for name in inputs.changed_since(snapshot["digests"]):
        # What it is validated by may change, since its best checkpoint is measured again.
        if not name.startswith("evaluation."):
            what = folder / run_folder.STARTS if name.startswith("starts ") else name
            raise InputError(
                f"{what} has changed since {folder} was trained with it. Put it back as it was, or "
                f"train a new run from the weights: {_new_run_from(folder / checkpoint.LAST)}"
            )
    seen = frozenset(map(tuple, snapshot["seen"].tolist()))
    trained_on = frozenset(map(tuple, snapshot["trained_on"].tolist()))
    return replace(
        inputs,
        seen=inputs.seen | seen,
        trained_on=inputs.trained_on | trained_on,
        digests=snapshot["digests"] | inputs.digests,
    )


def _new_run_from(file: Path) -> str:
    config = file.with_name(run_folder.CONFIG)
    return command_line("mancala", "train", config, "--set", f"start_from={file}")


def _without_spent_budget(
    config: Config, snapshot: Snapshot, overrides: Mapping[str, Any]
) -> Config:
    """Whoever raises one budget wants more training, so the other must not stand in the way."""
    used = {"steps": snapshot["steps"], "minutes": snapshot["seconds"] / 60}
    budgets = {key: getattr(config, key) for key in used if getattr(config, key)}
    spent = [key for key, budget in budgets.items() if used[key] >= budget]
    if not spent:
        return config
    key = spent[0]
    other_is_raised = any(each in overrides for each in budgets if each not in spent)
    if other_is_raised and key not in overrides:
        warnings.warn(f"the budget {key}={budgets[key]:g} is spent, and is lifted", stacklevel=4)
        return config.model_copy(update={key: None})
    warnings.warn(
        f"nothing is left to train: the run has used {used['steps']:,} steps and "
        f"{used['minutes']:.2f} minutes. Budgets count the whole run, so raise "
        f"{' and '.join(spent)} with --set",
        stacklevel=4,
    )
    return config
