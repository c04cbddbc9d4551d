"""Results as rows of text, for the terminal and the report alike."""

import math
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from mancala_agents.evaluation.against_perfect import Holding
from mancala_agents.evaluation.grading import ESTIMATED_REGRET, PHASES, Accuracy, Grade
from mancala_agents.evaluation.match import MatchResult
from mancala_agents.evaluation.results import Origin, Standing, Tournament
from mancala_agents.storage.records import FAULTS, Forfeit
from mancala_env.game.state import PLAYER_NAMES

SCORE = "score_vs_"
"""In logged figures, what comes before an opponent's name."""

MetricRows = list[dict[str, float]]
"""The rows of a run's metrics.csv."""

EXPLOITABILITY = "exploitability"
EXPLOITABILITY_EXPLAINED = (
    "Exploitability is the number of stones by which an opponent who knows how the agent plays "
    "can beat it, as a mean of both seats. It is 0 for perfect play."
)
GRADES = ("outcome_kept", "optimal", "regret")
_ACCURACY = ("outcome kept", "optimal moves", "regret (stones)")


class TextTable(NamedTuple):
    title: str
    head: Sequence[str]
    rows: Sequence[Sequence[object]]


def is_figure(column: str) -> bool:
    """Whether this column of metrics.csv is a grade or a score, and so has a `label`."""
    return column in (*GRADES, ESTIMATED_REGRET, EXPLOITABILITY) or column.startswith(SCORE)


def label(figure: str) -> str:
    if figure.startswith(SCORE):
        return f"score against {figure.removeprefix(SCORE)}"
    if figure == EXPLOITABILITY:
        return "exploitability (stones)"
    if figure == ESTIMATED_REGRET:
        return "estimated regret (stones)"
    return _ACCURACY[GRADES.index(figure)]


def limits(figure: str, stones: float = math.inf) -> tuple[float, float]:
    """The range that a grade or a score can have, in a game of so many stones."""
    if figure in ("regret", ESTIMATED_REGRET):
        return 0, 2 * stones  # From winning them all to losing them all.
    if figure == EXPLOITABILITY:
        return 0, stones
    return 0, 1


def signed(margin: float) -> str:
    return f"{margin:+g}" if margin else "0"


def clock(move_seconds: float | None) -> str:
    if move_seconds is None:
        return "None, so one agent may think for longer than another."
    seconds = "1 second" if move_seconds == 1 else f"{move_seconds:g} seconds"
    return f"{seconds} a move. A late move forfeits its game."


def _pairing(match: MatchResult, both_names: bool) -> str:
    return f"{match.agent} v {match.opponent}" if both_names else match.opponent


def matches(results: Sequence[MatchResult], *, both_names: bool = False) -> TextTable:
    head = ["pairing" if both_names else "against", "games", "score", "mean margin"]
    rows = [
        (_pairing(each, both_names), each.games, each.score.show(), each.margin.show("+.1f"))
        for each in results
    ]
    cut_short = sum(each.truncated for each in results)
    title = f"Matches ({cut_short} games were cut short)" if cut_short else "Matches"
    return TextTable(title, head, rows)


def by_seat(results: Sequence[MatchResult], *, both_names: bool = False) -> TextTable:
    head = ["pairing" if both_names else "against", "as A", "as B", "time a move", "opponent's"]
    rows = [
        (
            _pairing(each, both_names),
            each.as_a,
            each.as_b,
            _duration(each.seconds_per_move),
            _duration(each.opponent_seconds_per_move),
        )
        for each in results
    ]
    return TextTable("Wins-draws-losses by seat", head, rows)


def _duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.1f} us"
    return f"{seconds * 1e3:.1f} ms" if seconds < 1 else f"{seconds:.1f} s"


def _accuracy(accuracy: Accuracy | None) -> tuple[str, ...]:
    if accuracy is None:
        return ("not graded",) * len(_ACCURACY)
    return accuracy.outcome_kept.show(), accuracy.optimal.show(), accuracy.regret.show(".2f")


def graded_on(grade: Grade) -> str:
    return position_set(grade.source, grade.overall.positions, grade.max_stones, grade.total_stones)


def position_set(name: str, positions: int, max_stones: int | None, total_stones: int) -> str:
    reach = f", with up to {max_stones} of the {total_stones} stones in play" if max_stones else ""
    return f"{positions:,} positions of {name}{reach}"


def phases(grade: Grade) -> TextTable:
    title = f"Distance from perfect play, on {graded_on(grade)}"
    if grade.illegal.value:
        title += f"; illegal moves: {grade.illegal.show()}"
    parts = {"overall": grade.overall, **grade.phases}
    rows = [(name, *_accuracy(parts.get(name))) for name in ("overall", *PHASES)]
    return TextTable(title, ("phase", *_ACCURACY), rows)


def blunders(grade: Grade) -> TextTable:
    rows = [
        (
            each.position,
            f"bin {each.played_bin} ({signed(each.played_value)})",
            f"bin {each.best_bin} ({signed(each.best_value)})",
            each.cost,
        )
        for each in grade.blunders
    ]
    head = "position", "played", "best", "cost"
    return TextTable("Worst blunders, with each move's final margin", head, rows)


def held(holding: Holding) -> str:
    return (
        f"Against perfect play it held {holding.wins_held} of {holding.won_openings} won openings "
        f"and {holding.draws_held} of {holding.drawn_openings} drawn ones; "
        f"{holding.lost_openings} were lost from the start."
    )


def slips(holding: Holding) -> TextTable:
    rows = [
        (each.position, each.game, each.move, each.played_bin, f"{each.before} to {each.after}")
        for each in holding.slips
    ]
    return TextTable("Where it let them go", ("position", "game", "move", "bin", "from"), rows)


def standings(result: Tournament) -> TextTable:
    """Two ratings may be uncertain together, so the interval shown is that of the lead."""
    any_faults = any(each.first_faults for each in result.standings)
    head = ["agent", "Elo"]
    if any_faults:
        head.append("faults")
    head += ["lead over the next", "score against the next"]
    rows = []
    for standing, below in zip_longest(result.standings, result.standings[1:]):
        row = [standing.agent, round(standing.elo.value)]
        if any_faults:
            row.append(sum(standing.faults.values()))
        row.append(standing.lead.show("+.0f") if standing.lead else "")
        if below is None:
            row.append("")
        else:
            score = result.score(standing.agent, below.agent)
            row.append(score.show() if score else "not played")
        rows.append(row)
    return TextTable("Ratings", head, rows)


def forfeits(entrants: Sequence[Standing]) -> TextTable:
    rows = [(each.agent, *map(each.faults.get, FAULTS)) for each in entrants if each.first_faults]
    return TextTable("Games forfeited", ("agent", *FAULTS), rows)


def grades(entrants: Sequence[Standing]) -> TextTable:
    found = [each.grade for each in entrants if each.grade]
    if not found:
        return TextTable("", (), [])
    rows = [
        (each.agent, *_accuracy(each.grade.overall if each.grade else None)) for each in entrants
    ]
    return TextTable(f"Grades, on {graded_on(found[0])}", ("agent", *_ACCURACY), rows)


def fault(forfeit: Forfeit) -> str:
    where = f"as {PLAYER_NAMES[forfeit.seat]} in {forfeit.position}"
    return f"{forfeit.kind.capitalize()}, {where}: {forfeit.message}"


def measured(origin: Origin, name: str | None = None) -> str:
    """A sentence that says which network played, and how."""
    subject = f"{name} is the" if name else "The"
    what = "shipped network" if origin.file == "pretrained" else f"checkpoint {origin.file}"
    text = f"{subject} {what}, from step {origin.steps:,}"
    if origin.options:
        options = ", ".join(f"{key}={value}" for key, value in origin.options.items())
        text += f", playing with {options}"
    return f"{text}."
