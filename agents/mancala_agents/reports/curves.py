"""Learning curves, with their uncertainty and with the baselines' figures to read them by."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mancala_agents.evaluation import intervals
from mancala_agents.evaluation.graded_sets import graded_set
from mancala_agents.evaluation.grading import Accuracy, grade
from mancala_agents.evaluation.intervals import Estimate
from mancala_agents.evaluation.match import Entrant
from mancala_agents.players.specs import make_agent
from mancala_agents.reports import charts
from mancala_agents.reports.charts import Floats, Level, Line
from mancala_agents.reports.history import EXACT, History
from mancala_agents.reports.tables import EXPLOITABILITY, SCORE, Curve, limits
from mancala_agents.storage import positions
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules

_BASELINES = ("greedy", "heuristic", "alphabeta:depth=4", "alphabeta:depth=8")
_GRADES = ("regret", "outcome_kept")


class Panel(NamedTuple):
    figure: str
    lines: list[Line]
    levels: list[Level]
    across: str  # "steps", "minutes" or "regret".

    def draw(self, *, legend: bool = False) -> str:
        return charts.curves(*self, legend=legend)


class Section(NamedTuple):
    """The curves that were measured alike, and so may share their axes."""

    rules: Rules
    positions: str | None
    names: list[str]
    panels: list[Panel]


def sections(groups: Mapping[str, Sequence[History]], colours: Mapping[str, str]) -> list[Section]:
    """A group is one run, or the seeds of one setting."""
    alike: dict[tuple[Rules, str | None], dict[str, Sequence[History]]] = defaultdict(dict)
    for name, runs in groups.items():
        if runs and all(run.rows for run in runs):
            file = runs[0].config.get("evaluation", {}).get("positions")
            alike[runs[0].rules, file][name] = runs
    return [_section(*key, members, colours) for key, members in alike.items()]


def _section(
    rules: Rules,
    file: str | None,
    groups: Mapping[str, Sequence[History]],
    colours: Mapping[str, str],
) -> Section:
    logged = {key: None for runs in groups.values() for run in runs for key in run.rows[-1]}
    graded = [figure for figure in _GRADES if figure in logged]
    baselines = _baselines(rules, file) if graded else {}
    panels = []
    figures = [*graded, *(key for key in logged if key == EXPLOITABILITY)]
    figures += [key for key in logged if key.startswith(SCORE)]
    # A step means different things to different learners, so runs also compare by their time.
    several = sum(map(len, groups.values())) > 1
    axes = [
        (figure, across) for figure in figures for across in ("steps", "minutes")[: 1 + several]
    ]
    axes += [(EXPLOITABILITY, "regret")] * (EXPLOITABILITY in logged and "regret" in logged)
    for figure, across in axes:
        lines = [
            _line(name, colours[name], figure, runs, across)
            for name, runs in groups.items()
            if all({figure, across} <= run.rows[-1].keys() for run in runs)
        ]
        levels = [Level("even", charts.GREY, 0.5)] if figure.startswith(SCORE) else []
        if figure in graded:
            levels = [
                Level(name, colours.get(name, charts.GREY), getattr(accuracy, figure).value)
                for name, accuracy in baselines.items()
            ]
        panels.append(Panel(figure, lines, levels, across))
    return Section(rules, file, list(groups), panels)


def _baselines(rules: Rules, file: str | None) -> dict[str, Accuracy]:
    try:
        solved = positions.read(Path(file), rules) if file else graded_set(rules, "validation")
    except InputError:  # The run's own file has moved since. Its curves are still worth showing.
        return {}
    if solved is None:
        return {}
    entrants = (Entrant(name, make_agent(name, rules)) for name in _BASELINES)
    return {entrant.name: grade(entrant, solved, 0).overall for entrant in entrants}


def _column(rows: Curve, key: str) -> Floats:
    return np.array([row.get(key, np.nan) for row in rows])


def _line(name: str, colour: str, figure: str, runs: Sequence[History], across: str) -> Line:
    """Seeds are averaged at equal minutes along that axis, and otherwise at equal steps."""
    clock = "minutes" if across == "minutes" else "steps"
    logs = [[row for row in run.rows if figure in row and across in row] for run in runs]
    times = min((_column(rows, clock) for rows in logs), key=lambda times: times[-1])

    def at_those_times(key: str) -> Floats:
        """`(runs, times)`"""
        return np.array(
            [np.interp(times, _column(rows, clock), _column(rows, key)) for rows in logs]
        )

    places = times if across == clock else at_those_times(across).mean(axis=0)
    values, lows, highs = (at_those_times(prefix + figure) for prefix in ("", "low_", "high_"))
    bounds = np.flatnonzero(
        (at_those_times(EXACT) < 1).any(axis=0) & (figure == EXPLOITABILITY)
    ).tolist()
    if len(runs) == 1:
        marked = runs[0].measured.get(across)
        return Line(name, colour, places, values[0], (lows[0], highs[0]), (), marked, bounds)
    means = [
        intervals.across_seeds(list(map(_estimate, *seeds)), *limits(figure))
        for seeds in zip(values.T, lows.T, highs.T, strict=True)
    ]
    middle, low, high = np.array([astuple(each) for each in means], np.float64).T
    series = [(_column(rows, across), _column(rows, figure)) for rows in logs]
    band = (low, high) if across == clock else None  # Regret need not fall at every step.
    return Line(name, colour, places, middle, band, series, None, bounds)


def _estimate(value: float, low: float, high: float) -> Estimate:
    """Older runs did not log intervals, and exploitability has none."""
    return Estimate(value, None, None) if np.isnan(low) else Estimate(value, low, high)
