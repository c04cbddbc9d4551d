import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from mancala_training.cli import options


def train(
    config: Annotated[
        str | None,
        Argument(
            help="A YAML file, or a shipped config, such as quickstart (default), estimator or ppo."
        ),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new run folder. Default: runs/CONFIG-N.")
    ] = None,
    settings: options.Settings = None,
    resume: Annotated[Path | None, Option(metavar="DIR", help="Continue this run.")] = None,
    rules: options.RulesText = None,
    seed: options.OptionalSeed = None,
    no_grade: Annotated[
        bool, Option("--no-grade", help="Use no graded positions. Scores then pick the best.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Train an agent by self-play, then evaluate it."""
    from mancala_agents.network import checkpoint
    from mancala_agents.terminal.printing import command_line, printable, say
    from mancala_training.cli import output
    from mancala_training.config_files.yaml_files import overrides_from
    from mancala_training.run.launch import agent_spec
    from mancala_training.run.train import train

    overrides = overrides_from(settings, rules, seed)
    try:
        run = train(config, out, overrides=overrides, resume=resume, grade=not no_grade)
    except KeyboardInterrupt:
        raise Exit(130) from None
    assert run.evaluation
    if json:
        output.print_json(asdict(run.evaluation))
        print(printable(f"Report: {run.report}"), file=sys.stderr)
    else:
        output.print_evaluation(run.evaluation)
        spec = agent_spec(run.folder, checkpoint.header(run.best).factory)
        say()
        say(f"Report: {run.report}")
        say(f"Play it: {command_line('mancala', 'play', spec)}")
        if run.evaluation.estimated_grade or not run.evaluation.grade:
            # No exact grade covers the whole game, and the baselines miss what a search finds.
            say(f"Find how to beat it: {command_line('mancala', 'exploit', spec)}")
