"""Reports as one self-contained HTML page."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from mancala_agents.evaluation.evaluate import Evaluation
from mancala_agents.evaluation.grading import Grade
from mancala_agents.evaluation.match import MatchResult
from mancala_agents.evaluation.tournament import Tournament
from mancala_agents.reports import charts, tables
from mancala_agents.reports.tables import Combination, Curve
from mancala_agents.storage.files import write_text
from mancala_env import State

_BLUNDERS_AN_ENTRANT = 2


def write_evaluation_report(path: Path, result: Evaluation, curves: Mapping[str, Curve]) -> None:
    scores = {match.opponent: match.score for match in result.matches}
    held = result.against_perfect
    _write(
        path,
        title=result.agent,
        subtitle=f"Rules: {result.rules}. Seed {result.seed}.",
        headline=result.grade.overall if result.grade else None,
        notes=result.notes,
        ranges=charts.ranges(scores, "score (a win is 1, a draw 0.5)", even=0.5),
        results=[tables.matches(result.matches), tables.by_seat(result.matches)],
        cross=_cross_table([result.agent], list(scores), result.matches),
        held=held and tables.held(held),
        slips=held and held.slips and tables.slips(held),
        curves=curves and charts.learning_curves({name: [run] for name, run in curves.items()}),
        **_grades({result.agent: result.grade} if result.grade else {}, result.rules, None),
    )


def write_tournament_report(path: Path, result: Tournament, curves: Mapping[str, Curve]) -> None:
    ratings = {each.agent: each.elo for each in result.standings}
    grades = {each.agent: each.grade for each in result.standings if each.grade}
    _write(
        path,
        title="Tournament",
        subtitle=f"Rules: {result.rules}. Seed {result.seed}.",
        ranges=charts.ranges(ratings, "Elo, with random at 0"),
        standings=tables.standings(result.standings),
        results=[
            table(result.matches, both_names=True) for table in (tables.matches, tables.by_seat)
        ],
        cross=_cross_table(list(ratings), list(ratings), result.matches),
        curves=curves and charts.learning_curves({name: [run] for name, run in curves.items()}),
        **_grades(grades, result.rules, _BLUNDERS_AN_ENTRANT),
    )


def write_sweep_report(
    path: Path, config: str, combinations: Sequence[Combination], failures: Mapping[str, str]
) -> None:
    finished = [each for each in combinations if each.seeds]
    figures = list({figure: None for each in finished for figure in each.figures})
    rows: list[Sequence[object]] = [
        ["seeds", *(each.seeds for each in finished)],
        *(
            [tables.label(name)]
            + [each.figures[name].show() if name in each.figures else "" for each in finished]
            for name in figures
        ),
    ]
    head = ["", *(each.name for each in finished)]
    _write(
        path,
        title=f"Sweep of {config}",
        subtitle="Means across seeds, for each run's best checkpoint.",
        notes=[f"Failed: {folder}: {cause}" for folder, cause in failures.items()],
        results=[tables.Table("Results", head, rows)],
        curves=finished and charts.learning_curves({each.name: each.curves for each in finished}),
    )


def _cross_table(
    rows: list[str], columns: list[str], matches: Sequence[MatchResult]
) -> dict[str, Any]:
    scores = {(match.opponent, match.agent): 1 - match.score.value for match in matches}
    scores |= {(match.agent, match.opponent): match.score.value for match in matches}
    cells = {row: [scores.get((row, column)) for column in columns] for row in rows}
    return {"columns": columns, "cells": cells}


def _grades(grades: Mapping[str, Grade], rules: str, blunders_each: int | None) -> dict[str, Any]:
    blunders = [
        (agent, each, charts.blunder(State.parse(each.position, rules), each.played_bin))
        for agent, grade in grades.items()
        for each in grade.blunders[:blunders_each]
    ]
    return {
        "phases": grades and charts.phases(grades),
        "phase_table": tables.phases(*grades.values()) if len(grades) == 1 else None,
        "blunders": blunders,
    }


def _write(path: Path, **content: Any) -> None:
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    write_text(path, templates.get_template("report.html").render(content))
