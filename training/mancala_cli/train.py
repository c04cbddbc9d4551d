import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from mancala_cli import options


def train(
    config: Annotated[
        str | None,
        Argument(
            help="A YAML file, or a shipped config: quickstart (the default), ppo, alphazero."
        ),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new run folder. Default: runs/CONFIG-N.")
    ] = None,
    settings: options.Settings = None,
    resume: Annotated[Path | None, Option(metavar="DIR", help="Continue this run.")] = None,
    rules: options.RulesText = None,
    seed: options.OptionalSeed = None,
    json: options.Json = False,
) -> None:
    """Train an agent by self-play, then evaluate it."""
    from mancala_agents.printing import printable, say
    from mancala_cli import output
    from mancala_env.errors import InputError
    from mancala_training.config import yaml_files
    from mancala_training.config.inputs import load_inputs, pick_device
    from mancala_training.run import folder as run_folder
    from mancala_training.run import launch

    overrides = yaml_files.overrides_from(settings, rules, seed)
    if resume:
        if config or out:
            raise InputError("--resume takes its config and its folder from the run; give neither")
        folder, loaded = resume, launch.config_to_resume(resume, overrides)
    else:
        name = config or "quickstart"
        loaded = yaml_files.load_config(name, overrides)
        folder = out or run_folder.unused_folder(Path(name).stem)
        run_folder.require_unused(folder)
    inputs = load_inputs(loaded, resuming=(folder / run_folder.RESUME).exists())
    device = pick_device(loaded)
    print(printable(f"Training {loaded.algorithm} on {device} into {folder}"), file=sys.stderr)
    try:
        result = launch.train(loaded, inputs, folder, resuming=bool(resume))
    except KeyboardInterrupt:
        command = f"mancala train --resume {shlex.quote(str(folder))}"
        print(printable(f"Stopped and saved. To continue: {command}"), file=sys.stderr)
        raise Exit(130) from None
    if json:
        output.print_json(asdict(result))
    else:
        output.print_evaluation(result)
        say()
        say(f"Report: {folder / run_folder.REPORT}")
        say(f"Play it: mancala play {shlex.quote(str(folder))}")
