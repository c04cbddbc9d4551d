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
from mancala_agents.reports.history import History
from mancala_agents.reports.tables import SCORE, Curve, limits
from mancala_agents.storage import positions
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules

_BASELINES = ("greedy", "heuristic", "alphabeta:depth=4", "alphabeta:depth=8")
_GRADES = ("regret", "outcome_kept")


class Panel(NamedTuple):
    figure: str
    lines: list[Line]
    levels: list[Level]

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
    for figure in [*graded, *(key for key in logged if key.startswith(SCORE))]:
        lines = [
            _line(name, colours[name], figure, runs)
            for name, runs in groups.items()
            if all(figure in run.rows[-1] for run in runs)
        ]
        levels = [Level("even", charts.GREY, 0.5)]
        if figure in graded:
            levels = [
                Level(name, colours.get(name, charts.GREY), getattr(accuracy, figure).value)
                for name, accuracy in baselines.items()
            ]
        panels.append(Panel(figure, lines, levels))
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


def _line(name: str, colour: str, figure: str, runs: Sequence[History]) -> Line:
    logs = [[row for row in run.rows if figure in row] for run in runs]
    series = [(_column(rows, "steps"), _column(rows, figure)) for rows in logs]
    bands = [(_column(rows, f"low_{figure}"), _column(rows, f"high_{figure}")) for rows in logs]
    if len(runs) == 1:
        return Line(name, colour, *series[0], bands[0], marked=runs[0].steps)
    steps = min((steps for steps, _ in series), key=lambda steps: steps[-1])
    seeds = [_at(steps, *points, band) for points, band in zip(series, bands, strict=True)]
    means = [intervals.across_seeds(each, *limits(figure)) for each in zip(*seeds, strict=True)]
    middle, low, high = np.array([astuple(each) for each in means], np.float64).T
    return Line(name, colour, steps, middle, (low, high), series)


def _at(steps: Floats, logged: Floats, values: Floats, band: Sequence[Floats]) -> list[Estimate]:
    """One run's figure at these steps. Older runs did not log its interval."""
    points = np.array([np.interp(steps, logged, column) for column in (values, *band)]).T
    return [
        Estimate(value, None, None) if np.isnan(low) else Estimate(value, low, high)
        for value, low, high in points
    ]
