from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mancala_training.cli import options


def evaluate(
    agent: Annotated[str, Argument(help=options.SPECS)],
    against: Annotated[
        list[str] | None, Option(metavar="AGENT", help="An opponent. Default: the baseline ladder.")
    ] = None,
    games: Annotated[
        int | None,
        Option(
            metavar="N", help="For each opponent; 0 only grades. Default: 200; 20 against perfect."
        ),
    ] = None,
    positions: Annotated[
        str | None,
        Option(
            metavar="SET",
            help="Grade on test (the default), validation, hard, own (its games), or a file.",
        ),
    ] = None,
    grade: Annotated[bool, Option(help="Grade the agent's moves against the solver's.")] = True,
    sample: Annotated[
        int | None, Option(metavar="N", help="Grade on N positions, the same for every agent.")
    ] = None,
    moves_out: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Write a row for each graded position.")
    ] = None,
    exploit: Annotated[
        bool, Option("--exploit", help="Also search 30 seconds for the best response.")
    ] = False,
    exploit_seconds: Annotated[
        float | None, Option(metavar="S", help="As --exploit, for this long.")
    ] = None,
    opening_moves: options.OpeningMoves = None,
    starts: options.MatchStarts = None,
    move_seconds: options.MoveSeconds = None,
    report: options.Report = None,
    record: options.Record = None,
    rules: options.RulesText = None,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Play an agent against baselines, and grade it against perfect play."""
    from mancala_agents import evaluate
    from mancala_agents.evaluation.exploit.search import check_seconds
    from mancala_agents.tasks.evaluate import LADDER
    from mancala_training.cli import output
    from mancala_training.cli.exploit import print_exploit

    if exploit_seconds is not None:
        check_seconds(exploit_seconds)
    with output.kept_clear():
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
            sample=sample,
            moves_out=moves_out,
            exploit=exploit_seconds or exploit,
            move_seconds=move_seconds,
            record=record,
            report=report,
        )
    if json:
        output.print_json(asdict(result))
    else:
        output.print_evaluation(result)
        if result.exploit:
            print_exploit(result.exploit)
    options.say_written(json, Games=record, Moves=moves_out, Report=report)
