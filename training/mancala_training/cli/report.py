from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mancala_training.cli import options


def report(
    out: Annotated[Path, Option(metavar="FILE.html", help="The page to write.")],
    runs: Annotated[
        list[Path] | None,
        Argument(metavar="RUN_OR_FOLDER...", help="Runs, or folders that hold them at any depth."),
    ] = None,
    reference: Annotated[
        bool, Option("--reference", help="Add the curves of ppo, alphazero and estimator.")
    ] = False,
    charts: Annotated[
        Path | None, Option(metavar="DIR", help="Also write each chart there, as SVG.")
    ] = None,
) -> None:
    """Draw runs together, trained or tracked. Folders that differ only in seed-N are one group."""
    from mancala_agents.reports import runs_page
    from mancala_agents.storage import files
    from mancala_env.errors import InputError
    from mancala_training.cli import output
    from mancala_training.sweeps.found_runs import find_groups

    if not (runs or reference):
        raise InputError("name some run folders, or give --reference")
    out = files.checked_output(out, files.PAGE)
    groups = find_groups(runs or [])
    summary = runs_page.write_runs_report(
        out, groups, with_reference=reference, charts_folder=charts
    )
    for group in groups:
        output.print_table(*group.table())
    output.print_notes(summary)
    options.say_written(False, Report=out, Charts=charts)
