"""Starting and resuming a run: the checks before `run`, and the report after it."""

import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mancala_agents.evaluation.evaluate import Evaluation, evaluate
from mancala_agents.network import checkpoint
from mancala_agents.reports.page import write_evaluation_report
from mancala_env.errors import InputError
from mancala_training.config.inputs import Inputs
from mancala_training.config.schema import Config
from mancala_training.config.yaml_files import load_config, save_config
from mancala_training.run import folder as run_folder

CHANGEABLE_ON_RESUME = ("steps", "minutes", "device", "threads")


def config_to_resume(folder: Path, overrides: Mapping[str, Any]) -> Config:
    if not (folder / run_folder.CONFIG).is_file():
        raise InputError(f"{folder} is not a run folder: it has no {run_folder.CONFIG}")
    for key in overrides:
        if key not in CHANGEABLE_ON_RESUME:
            raise InputError(
                f"a resumed run can change only {', '.join(CHANGEABLE_ON_RESUME)}, not {key!r}"
            )
    config = load_config(folder / run_folder.CONFIG, overrides)
    if (folder / checkpoint.LAST).exists():
        _require_unchanged(config, folder)
    return config


def _require_unchanged(config: Config, folder: Path) -> None:
    if not (folder / run_folder.RESUME).exists():
        raise InputError(
            f"{folder} has lost its {run_folder.RESUME}; train a new run from its weights with "
            f"--set start_from={folder}"
        )
    trained = Config.model_validate(checkpoint.load(folder / checkpoint.LAST).config).resolved()
    for key, value in config.resolved().items():
        if key not in CHANGEABLE_ON_RESUME and value != trained.get(key):
            raise InputError(
                f"{key!r} in {folder / run_folder.CONFIG} is not what this run was trained with"
            )


def train(
    config: Config, inputs: Inputs, folder: Path, *, resuming: bool, quiet: bool = False
) -> Evaluation:
    """Train to the end of the budget, then evaluate the best checkpoint and write the report."""
    from mancala_training.run.loop import run

    with run_folder.exclusive(folder):
        if not resuming:
            run_folder.require_unused(folder)  # Again, now that nobody else can start here.
        command = shlex.join([Path(sys.argv[0]).name, *sys.argv[1:]])
        save_config(config, folder / run_folder.CONFIG, command)
        run(config, inputs, folder, quiet=quiet)
        result = evaluate(folder)
        curves = {str(folder): run_folder.read_metrics(folder)}
        write_evaluation_report(folder / run_folder.REPORT, result, curves)
    return result
