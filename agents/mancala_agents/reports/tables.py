"""Results as rows of text, for the terminal and the report alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mancala_agents.evaluation.grading import Accuracy, Grade
from mancala_agents.evaluation.holding import Holding
from mancala_agents.evaluation.intervals import Estimate
from mancala_agents.evaluation.match import MatchResult
from mancala_agents.evaluation.tournament import Standing

SCORE = "score_vs_"
"""In logged figures, what comes before an opponent's name."""

Curve = list[dict[str, float]]
_ACCURACY = ("outcome kept", "optimal moves", "regret (stones)")


class Table(NamedTuple):
    title: str
    head: Sequence[str]
    rows: Sequence[Sequence[object]]


@dataclass(frozen=True)
class Combination:
    """One point of a sweep's grid, across its seeds."""

    settings: dict[str, str]
    seeds: int
    figures: dict[str, Estimate]
    curves: list[Curve]

    @property
    def name(self) -> str:
        return ", ".join(f"{key}={value}" for key, value in self.settings.items()) or "all runs"


def label(figure: str) -> str:
    if figure.startswith(SCORE):
        return f"score against {figure.removeprefix(SCORE)}"
    return dict(zip(("outcome_kept", "optimal", "regret"), _ACCURACY, strict=True))[figure]


def _pairing(match: MatchResult, both_names: bool) -> str:
    return f"{match.agent} v {match.opponent}" if both_names else match.opponent


def matches(results: Sequence[MatchResult], *, both_names: bool = False) -> Table:
    head = "pairing" if both_names else "against", "games", "score", "mean margin"
    rows = [
        (_pairing(each, both_names), each.games, each.score.show(), each.margin.show("+.1f"))
        for each in results
    ]
    cut_short = sum(each.truncated for each in results)
    return Table("Matches" + f" ({cut_short} games were cut short)" * bool(cut_short), head, rows)


def by_seat(results: Sequence[MatchResult], *, both_names: bool = False) -> Table:
    head = "pairing" if both_names else "against", "as A", "as B", "time a move", "opponent's"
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
    return Table("Wins-draws-losses by seat", head, rows)


def _duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.1f} us"
    return f"{seconds * 1e3:.1f} ms" if seconds < 1 else f"{seconds:.1f} s"


def _accuracy(accuracy: Accuracy) -> tuple[str, ...]:
    return accuracy.outcome_kept.show(), accuracy.optimal.show(), accuracy.regret.show(".2f")


def phases(grade: Grade) -> Table:
    title = f"Distance from perfect play, on {grade.overall.positions:,} positions ({grade.source})"
    parts = {"overall": grade.overall, **grade.phases}
    return Table(title, ("phase", *_ACCURACY), [(name, *_accuracy(parts[name])) for name in parts])


def blunders(grade: Grade) -> Table:
    rows = [
        (
            each.position,
            f"bin {each.played_bin} ({each.played_value:+d})",
            f"bin {each.best_bin} ({each.best_value:+d})",
            each.cost,
        )
        for each in grade.blunders
    ]
    head = "position", "played", "best", "cost"
    return Table("Worst blunders, with each move's final margin", head, rows)


def held(holding: Holding) -> str:
    return (
        f"Against perfect play it held {holding.wins_held} of {holding.won_openings} won openings "
        f"and {holding.draws_held} of {holding.drawn_openings} drawn ones; "
        f"{holding.lost_openings} were lost from the start."
    )


def slips(holding: Holding) -> Table:
    rows = [
        (each.position, each.game, each.move, each.played_bin, f"{each.before} to {each.after}")
        for each in holding.slips
    ]
    return Table("Where it let them go", ("position", "game", "move", "bin", "from"), rows)


def standings(entrants: Sequence[Standing]) -> Table:
    graded = _ACCURACY if entrants[0].grade else ()
    rows = [
        (each.agent, each.elo.show(".0f"), *(_accuracy(each.grade.overall) if each.grade else ()))
        for each in entrants
    ]
    return Table("Ratings", ("agent", "Elo", *graded), rows)


def combination(point: Combination) -> Table:
    rows = [(label(figure), estimate.show()) for figure, estimate in point.figures.items()]
    seeds = f"{point.seeds} seed{'s' * (point.seeds != 1)}"
    return Table(f"{point.name} ({seeds})", ("figure", "mean (95% interval)"), rows)
