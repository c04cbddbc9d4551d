import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from mancala_cli import options


def sweep(
    config: Annotated[str, Argument(help="A YAML file, or the name of a shipped config.")],
    out: Annotated[Path, Option(metavar="DIR", help="Run again with the same DIR to resume.")],
    seeds: Annotated[int, Option(metavar="N", help="Runs of each combination.")] = 3,
    grid: Annotated[
        list[str] | None, Option(metavar="KEY=A,B", help="A config key and its values.")
    ] = None,
    settings: options.Settings = None,
    workers: Annotated[
        int | None, Option(min=1, metavar="N", help="Local runs at once. Default: one a core.")
    ] = None,
    cluster: options.Cluster = None,
    rules: options.RulesText = None,
    seed: options.OptionalSeed = None,
    json: options.Json = False,
) -> None:
    """Train every combination of settings under several seeds, and compare them."""
    from dataclasses import asdict

    from mancala_agents.printing import printable, say
    from mancala_agents.progress import progress_bar
    from mancala_agents.reports import tables
    from mancala_agents.reports.page import write_sweep_report
    from mancala_cli import output
    from mancala_training.cluster import connected
    from mancala_training.config import yaml_files
    from mancala_training.run import folder as run_folder
    from mancala_training.sweeps import jobs, summary
    from mancala_training.sweeps.plan import plan

    varied = yaml_files.parse_assignments(grid or [], "--grid", lists=True)
    overrides = yaml_files.overrides_from(settings, rules, seed)
    planned = plan(config, out, seeds, varied, overrides, local=cluster is None)
    failures = {}
    with connected(cluster) as executor, run_folder.exclusive(out):
        todo = [job for job in planned if not jobs.is_done(job)]
        print(f"{len(todo)} of {len(planned)} runs to train", file=sys.stderr)
        ended = jobs.run_on_cluster(todo, executor) if executor else jobs.run_locally(todo, workers)
        try:
            with closing(ended), progress_bar("Training", len(todo)) as show:
                for done, (job, cause) in enumerate(ended, 1):
                    if cause:
                        failures[str(job.folder)] = cause
                    state = f"failed: {cause}" if cause else "done"
                    print(printable(f"[{done}/{len(todo)}] {job.folder} {state}"), file=sys.stderr)
                    show(done)
        except KeyboardInterrupt:
            print("Stopped. Run the same command again to continue.", file=sys.stderr)
            raise Exit(130) from None
        combinations = summary.summarise(planned)
        summary.write_table(out / "results.csv", combinations)
        write_sweep_report(out / run_folder.REPORT, config, combinations, failures)
    if json:
        rows = [{k: v for k, v in asdict(each).items() if k != "curves"} for each in combinations]
        output.print_json({"combinations": rows, "failures": failures})
    else:
        for combination in combinations:
            output.print_table(*tables.combination(combination))
        say()
        say(f"Table: {out / 'results.csv'}. Report: {out / run_folder.REPORT}")
        for folder, cause in failures.items():
            say(f"Failed: {folder}: {cause}", "red")
    if failures:
        raise Exit(1)
