import math
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Exit, Option

from mancala_training.cli import options


def tournament(
    agents: Annotated[list[str], Argument(help=options.SPECS)],
    games: Annotated[int, Option(metavar="N", help="For each pairing.")] = 200,
    grade: Annotated[
        bool | None, Option(help="Grade each agent against the solver. Default: with --report.")
    ] = None,
    opening_moves: options.OpeningMoves = None,
    starts: options.MatchStarts = None,
    move_seconds: options.MoveSeconds = None,
    report: options.Report = None,
    record: options.Record = None,
    cluster: options.Cluster = None,
    rules: options.RulesText = None,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Play a round robin and fit Elo ratings, with random at 0."""
    from mancala_agents import tournament
    from mancala_agents.evaluation.results import Unfinished
    from mancala_agents.reports import answers, estimates, tables
    from mancala_agents.terminal.printing import say
    from mancala_training.cli import output
    from mancala_training.cluster import connected

    stopped = False
    try:
        with connected(cluster) as executor, output.kept_clear():
            result = tournament(
                agents,
                rules=rules,
                games=games,
                seed=seed,
                opening_moves=opening_moves,
                starts=starts,
                grade=grade,
                move_seconds=move_seconds,
                record=record,
                report=report,
                executor=executor,
            )
    except Unfinished as stop:
        result = stop.result
        stopped = True
    if json:
        scores = [
            [None if math.isnan(each) else each for each in row] for row in result.scores.tolist()
        ]
        output.print_json(asdict(result) | {"scores": scores})
    else:
        say(f"Under the rules {result.rules}. Brackets hold 95% intervals.")
        for each in result.standings:
            if each.origin:
                say(tables.measured(each.origin, each.agent))
        say(f"Openings: {result.openings}.")
        say(f"Clock: {tables.clock(result.move_seconds)}")
        output.print_table(*tables.matches(result.matches, both_names=True))
        output.print_table(*tables.by_seat(result.matches, both_names=True))
        output.print_faults(fault for each in result.standings for fault in each.first_faults)
        for table in (
            tables.forfeits(result.standings),
            tables.grades(result.standings),
            estimates.of_entrants(result.standings),
        ):
            if table.rows:
                output.print_table(*table)
        output.print_table(*tables.standings(result))
        output.print_notes([*result.notes, answers.of_tournament(result)])
    options.say_written(json, Games=record, Report=None if stopped else report)
    if stopped:
        raise Exit(130)
