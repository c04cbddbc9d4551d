"""Estimated grades in words and tables. Every figure here is called an estimate."""

from collections.abc import Sequence

from mancala_agents.evaluation.grading import Grade
from mancala_agents.evaluation.results import Standing
from mancala_agents.reports.tables import TextTable

_HEAD = ("agrees with the search", "estimated regret (stones)")


def estimated_on(grade: Grade) -> str:
    return (
        f"{grade.overall.positions:,} positions of {grade.source}, with {grade.min_stones} to "
        f"{grade.max_stones} of the {grade.total_stones} stones in play"
    )


def summary(grade: Grade) -> str:
    return f"Estimated regret: {grade.overall.regret.show('.2f')} stones, on {estimated_on(grade)}."


def explanation(grade: Grade) -> str:
    return (
        f"The solver cannot reach these {estimated_on(grade)}. Their values come from "
        f"{grade.estimated_by}, and may be wrong. Estimated regret is the stones that a move gives "
        "away by those values. It does not compare with exact regret."
    )


def phases(grade: Grade) -> TextTable:
    parts = {"overall": grade.overall, **grade.phases}
    rows = [(name, each.optimal.show(), each.regret.show(".2f")) for name, each in parts.items()]
    return TextTable(explanation(grade), ("phase", *_HEAD), rows)


def of_entrants(standings: Sequence[Standing]) -> TextTable:
    """With no rows if there are no estimates."""
    title = ""
    rows = []
    for standing in standings:
        if grade := standing.estimated_grade:
            title = f"Estimated grades, on {estimated_on(grade)}"
            overall = grade.overall
            rows.append((standing.agent, overall.optimal.show(), overall.regret.show(".2f")))
    return TextTable(title, ("agent", *_HEAD), rows)
