from dataclasses import asdict
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from mancala_training.cli import options

if TYPE_CHECKING:
    from mancala_agents.evaluation.comparison import Comparison
    from mancala_agents.evaluation.grading import Grade
    from mancala_agents.evaluation.stats.paired import Difference


class Requirement(StrEnum):
    BETTER = "better"
    NO_WORSE = "no-worse"


def compare(
    new: Annotated[str, Argument(help=options.SPECS)],
    old: Annotated[str, Argument(help="The agent to compare it with.")],
    games: Annotated[int, Option(metavar="MOST", help="Stop undecided after so many.")] = 20_000,
    within: Annotated[
        float, Option(metavar="X", help="Call them equal once the score is this near to 0.5.")
    ] = 0.02,
    require: Annotated[
        Requirement | None, Option(help="Exit with status 1 unless NEW is shown to be this.")
    ] = None,
    positions: Annotated[
        str | None, Option(metavar="SET", help="Grade on test (the default), hard, or a file.")
    ] = None,
    grade: Annotated[bool, Option(help="Also compare their regret on solved positions.")] = True,
    opening_moves: Annotated[
        int | None,
        Option(metavar="N", help="Begin with random moves, not from the balanced openings."),
    ] = None,
    starts: options.MatchStarts = None,
    move_seconds: options.MoveSeconds = None,
    record: options.Record = None,
    rules: options.RulesText = None,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Play two agents until it is clear whether one is better."""
    from mancala_agents import compare
    from mancala_agents.evaluation.results import Unfinished
    from mancala_agents.terminal.printing import say
    from mancala_training.cli import output

    stopped = False
    try:
        with output.kept_clear():
            result = compare(
                new,
                old,
                rules=rules,
                games=games,
                within=within,
                seed=seed,
                opening_moves=opening_moves,
                starts=starts,
                positions=positions,
                grade=grade,
                move_seconds=move_seconds,
                record=record,
            )
    except Unfinished as stop:
        result = stop.result
        stopped = True
    falls_short = require is not None and not result.meets(require.value)
    if json:
        output.print_json(asdict(result))
    else:
        _print(result)
        if require:
            say(f"--require {require.value} is {'not met' if falls_short else 'met'}.")
    options.say_written(json, Games=record)
    if stopped:
        raise Exit(130)
    if falls_short:
        raise Exit(1)


def _print(result: "Comparison") -> None:
    from mancala_agents.reports import tables
    from mancala_agents.terminal.printing import say
    from mancala_training.cli import output

    say(f"{result.new} against {result.old}, under the rules {result.rules}.")
    for name, origin in result.origins.items():
        say(tables.measured(origin, name))
    say(f"Openings: {result.openings}. Brackets hold 95% intervals.")
    output.print_table(*tables.by_seat([result.match]))
    if result.grades:
        _print_grades(result.grades, result.regret, "regret")
    if result.estimated_grades:
        _print_grades(result.estimated_grades, result.estimated_regret, "estimated regret")
    output.print_faults(result.first_faults)
    output.print_notes(result.notes)
    say()
    say(_verdict(result), "bold")


def _print_grades(grades: "dict[str, Grade]", difference: "Difference | None", figure: str) -> None:
    from mancala_agents.evaluation.stats.paired import beyond_noise
    from mancala_agents.reports import tables
    from mancala_training.cli import output

    rows = [(name, grade.overall.regret.show(".2f")) for name, grade in grades.items()]
    if difference:
        noise = "beyond noise" if beyond_noise(difference) else "within noise"
        rows.append((f"the difference, {noise}", difference.show("+.2f")))
    either = next(iter(grades.values()))
    title = f"{figure.capitalize()}, on {tables.graded_on(either)}"
    output.print_table(title, ("agent", "stones a move"), rows)


def _verdict(result: "Comparison") -> str:
    new, old = result.new, result.old
    claims = {
        "better": f"Better: {new} beats {old}.",
        "worse": f"Worse: {new} loses to {old}.",
        "equal": f"Equal: against {old}, {new} scores within {result.within:g} of 0.5.",
        "undecided": f"Undecided: these games cannot tell whether {new} is better than {old}.",
    }
    return f"{claims[result.verdict]} Its score is {result.score.show()} in {result.games:,} games."
