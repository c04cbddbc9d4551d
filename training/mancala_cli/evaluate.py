from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mancala_cli import options


def evaluate(
    agent: Annotated[str, Argument(help=options.SPECS)],
    against: Annotated[
        list[str] | None, Option(metavar="AGENT", help="An opponent. Default: the baseline ladder.")
    ] = None,
    games: Annotated[
        int | None, Option(metavar="N", help="For each opponent. Default: 200; 20 against perfect.")
    ] = None,
    positions: Annotated[
        Path | None, Option(metavar="FILE", help="Grade on these solved positions.")
    ] = None,
    grade: Annotated[bool, Option(help="Grade the agent's moves against the solver's.")] = True,
    opening_moves: options.OpeningMoves = None,
    starts: options.Starts = None,
    report: options.Report = None,
    record: options.Record = None,
    rules: options.RulesText = None,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Play an agent against baselines, and grade it against perfect play."""
    from mancala_agents.evaluation.evaluate import LADDER, evaluate
    from mancala_agents.storage.files import check_writable
    from mancala_cli import output
    from mancala_training.run import folder as run_folder

    if report:
        check_writable(report)
    curves = run_folder.curves_of([agent]) if report else {}
    result = evaluate(
        agent,
        against or LADDER,
        rules=rules,
        games=games,
        seed=seed,
        opening_moves=opening_moves,
        starts=starts,
        positions=positions,
        grade=grade,
        record=record,
    )
    if json:
        output.print_json(asdict(result))
    else:
        output.print_evaluation(result)
    if report:
        from mancala_agents.reports.page import write_evaluation_report

        write_evaluation_report(report, result, curves)
