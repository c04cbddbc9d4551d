"""`train`: one run, from a config to its report."""

import sys
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from mancala_agents import extras
from mancala_agents.storage.files import user_path
from mancala_agents.terminal.printing import command_line, printable
from mancala_env.errors import InputError
from mancala_training.config.inputs import load_inputs, pick_device
from mancala_training.config.memory import require_memory
from mancala_training.config.start import PRETRAINED
from mancala_training.config_files.yaml_files import ConfigLike, load_config
from mancala_training.run import folder as run_folder
from mancala_training.run import launch
from mancala_training.run.folder import Callback
from mancala_training.run.result import Run
from mancala_training.run.resuming import config_to_resume, lost_pretrained, stored_pretrained


def train(
    config: ConfigLike | None = None,
    out: str | PathLike[str] | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    callback: Callback | None = None,
    resume: str | PathLike[str] | None = None,
    grade: bool = True,
    quiet: bool = False,
) -> Run:
    """Train an agent by self-play, evaluate its best checkpoint and write a report.

        run = train("alphazero", out="runs/a", overrides={"minutes": 1, "network.width": 64})
        run = train(resume="runs/a", overrides={"minutes": 2})

    Args:
        config: a shipped config's name, a YAML file or a mapping. The default is "quickstart".
        out: a new folder for the run. The default is runs/CONFIG-N.
        overrides: keys to change, dotted where they are nested. docs/config.md lists them.
        callback: gets each new row of metrics. If it returns False, the run saves and stops.
            Numbers that it adds to the row are saved with it.
        resume: the folder of a run to continue, in place of `config` and `out`.
        grade: whether to grade against perfect play. Without it, scores pick the best checkpoint.
        quiet: whether to leave out the lines of progress on standard error.

    Ctrl-C saves the run and then raises `KeyboardInterrupt`. Signal handlers, thread counts and
    global random generators are left as they were. Runs in one process take turns.
    """
    extras.require("train")
    if callback is not None and not callable(callback):
        raise InputError(f"callback must be a function that takes a row, not {callback!r}")
    folder = None
    name = ""  # For a new folder, if none is given.
    if resume is not None:
        if config is not None or out is not None:
            raise InputError("--resume takes its config and its folder from the run; give neither")
        folder = user_path(resume)
        loaded = config_to_resume(folder, overrides or {})
    else:
        config = "quickstart" if config is None else config
        loaded = load_config(config, overrides)
        name = loaded.section if isinstance(config, Mapping) else Path(config).stem
        if out is not None:
            folder = user_path(out)
            run_folder.require_unused(folder)
    device = pick_device(loaded)
    require_memory(loaded, device)
    has_saved = folder is not None and (folder / run_folder.RESUME).exists()
    stored = None
    if folder and resume is not None and not has_saved and loaded.start_from == PRETRAINED:
        stored = stored_pretrained([folder])  # It begins again, from the same network as before.
        if stored is None:
            raise lost_pretrained(folder)
    inputs = load_inputs(loaded, resuming=has_saved, grade=grade, stored=stored)
    folder = folder or run_folder.new_folder(name)
    if not quiet:
        print(printable(f"Training {loaded.algorithm} on {device} into {folder}"), file=sys.stderr)
    try:
        result = launch.train(
            loaded,
            inputs,
            folder,
            resuming=resume is not None,
            quiet=quiet,
            callback=callback,
            grade=grade,
        )
    except KeyboardInterrupt:
        if not quiet and (folder / run_folder.RESUME).exists():
            command = command_line("mancala", "train", "--resume", str(folder))
            print(printable(f"Stopped and saved. To continue: {command}"), file=sys.stderr)
        raise
    return Run(folder, evaluation=result)
