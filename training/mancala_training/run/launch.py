"""A run in its folder: the lock, the training, and then the report."""

import sys
from pathlib import Path

from mancala_agents import evaluate
from mancala_agents.evaluation.results import Evaluation
from mancala_agents.players.specs import spec_for
from mancala_agents.storage.files import write_text
from mancala_agents.terminal.printing import command_line
from mancala_training.config.inputs import Inputs
from mancala_training.config.schema import Config
from mancala_training.config_files.yaml_files import save_config
from mancala_training.run import folder as run_folder
from mancala_training.run.folder import Callback
from mancala_training.run.resuming import inputs_to_resume, saved_state


def train(
    config: Config,
    inputs: Inputs,
    folder: Path,
    *,
    resuming: bool,
    quiet: bool = False,
    callback: Callback | None = None,
    grade: bool = True,
) -> Evaluation:
    """Train to the end of the budget, then evaluate the best checkpoint and write the report.

    Ctrl-C and SIGTERM save first, then raise `KeyboardInterrupt`.
    """
    from mancala_training.run.loop import Loop
    from mancala_training.run.process import borrowed

    with borrowed(config) as generators, run_folder.exclusive(folder):
        if not resuming:
            run_folder.require_unused(folder)  # Again, now that nobody else can start here.
        snapshot = saved_state(config, folder)
        if snapshot:
            inputs = inputs_to_resume(config, inputs, folder, snapshot)
        # Nothing is written until the learner is made, so that a mistake leaves the folder free.
        loop = Loop(config, inputs, folder, generators, snapshot)
        command = command_line(Path(sys.argv[0]).name, *sys.argv[1:])
        save_config(config, folder / run_folder.CONFIG, command)
        if inputs.pretrained and not snapshot:
            inputs.pretrained.save(folder / run_folder.PRETRAINED)
        if inputs.starts and not snapshot:
            write_text(folder / run_folder.STARTS, "".join(f"{each}\n" for each in inputs.starts))
        loop.train(callback, quiet=quiet)
        spec = agent_spec(folder, config.network.factory)
        return evaluate(spec, grade=grade, report=folder / run_folder.REPORT)


def agent_spec(folder: Path, factory: str | None) -> str:
    """The spec that plays a run's best checkpoint."""
    return spec_for(folder) + (f":network={factory}" if factory else "")
