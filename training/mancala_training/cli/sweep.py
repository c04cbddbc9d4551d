import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from mancala_training.cli import options


def sweep(
    config: Annotated[str, Argument(help="A YAML file, or the name of a shipped config.")],
    out: Annotated[Path, Option(metavar="DIR", help="Run again with the same DIR to resume.")],
    seeds: Annotated[int, Option(metavar="N", help="Runs of each combination.")] = 3,
    grid: Annotated[
        list[str] | None, Option(metavar="KEY=A,B", help="A config key and its values.")
    ] = None,
    settings: options.Settings = None,
    workers: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Local runs at once. Default: one a core, or one a GPU."),
    ] = None,
    cluster: options.Cluster = None,
    rules: options.RulesText = None,
    seed: options.OptionalSeed = None,
    json: options.Json = False,
) -> None:
    """Train every combination of settings under several seeds, and compare them."""
    from dataclasses import asdict

    from mancala_agents.terminal.printing import say
    from mancala_training.cli import output
    from mancala_training.config_files import yaml_files
    from mancala_training.sweeps.ledger import RESULTS_TABLE, RUNS_TABLE
    from mancala_training.sweeps.sweep import sweep

    try:
        result = sweep(
            config,
            out,
            seeds=seeds,
            grid=yaml_files.parse_assignments(grid or [], "--grid", lists=True),
            overrides=yaml_files.overrides_from(settings, rules, seed),
            workers=workers,
            cluster=cluster,
        )
    except KeyboardInterrupt:
        print("Stopped. Run the same command again to continue.", file=sys.stderr)
        raise Exit(130) from None
    if json:
        rows = [
            {
                "settings": each.settings,
                "seeds": each.seeds,
                "figures": {name: asdict(mean) for name, mean in each.figures.items()},
            }
            for each in result.combinations
        ]
        verdict = result.verdict._asdict()
        output.print_json({"combinations": rows, "failures": result.failures, "verdict": verdict})
    else:
        output.print_comparison(result.combinations)
        for folder, cause in result.failures.items():
            say(f"Failed: {folder}: {cause}", "red")
    options.say_written(
        json, Table=out / RESULTS_TABLE, Runs=out / RUNS_TABLE, Report=result.report
    )
    if result.failures:
        raise Exit(1)
