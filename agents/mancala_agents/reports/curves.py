"""Learning curves, with their uncertainty and with the baselines' figures to read them by."""

from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple
from typing import NamedTuple

import numpy as np

from mancala_agents.evaluation.grading import digest_of, grade
from mancala_agents.evaluation.match import Entrant
from mancala_agents.evaluation.positions.graded_sets import graded_set
from mancala_agents.evaluation.stats import intervals
from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.players.specs import make_agent
from mancala_agents.reports import charts
from mancala_agents.reports.charts import Floats, Level, Line
from mancala_agents.reports.history import EXACT, History, way_of_playing
from mancala_agents.reports.tables import EXPLOITABILITY, SCORE, Curve, limits
from mancala_agents.storage import positions
from mancala_agents.storage.files import user_path
from mancala_agents.storage.positions import Pits, PositionSet
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules

_BASELINES = ("greedy", "heuristic", "alphabeta:depth=4", "alphabeta:depth=8")
_GRADES = ("regret", "outcome_kept")
_THEN = "held at the time"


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
    positions: str  # What the grades were measured on, in words.
    names: list[str]
    panels: list[Panel]
    way_of_playing: str

    def split(self, figures: Container[str]) -> tuple["Section", "Section"]:
        """The curves of these figures against steps, and the others."""
        first = [each for each in self.panels if each.figure in figures and each.across == "steps"]
        rest = [each for each in self.panels if all(each is not one for one in first)]
        return self._replace(panels=first), self._replace(panels=rest)

    def caption(self) -> str:
        """Of what the panels hold, and nothing else."""
        lines = [line for panel in self.panels for line in panel.lines]
        figures = {panel.figure for panel in self.panels}
        graded = [panel for panel in self.panels if panel.figure in _GRADES]
        same = (
            "those that it holds today" if self.positions.endswith(_THEN) else "the same positions"
        )
        parts = {
            f"Measured during training, under {self.rules}. {self.way_of_playing}": True,
            f"Grades are on {self.positions}.": graded,
            "Scores are from validation games.": any(each.startswith(SCORE) for each in figures),
            "A thick line is the mean across seeds, and a thin line one seed.": any(
                line.runs for line in lines
            ),
            "A band is a 95% interval.": any(np.isfinite(line.band or ()).any() for line in lines),
            "A ring marks the checkpoint that this page measures.": any(
                line.marked is not None for line in lines
            ),
            f"Broken lines in the grades are baselines on {same}; "
            '"depth 4" is alphabeta:depth=4.': any(panel.levels for panel in graded),
        }
        return " ".join(text for text, holds in parts.items() if holds)


def sections(groups: Mapping[str, Sequence[History]], colours: Mapping[str, str]) -> list[Section]:
    """A group is one run, or the seeds of one setting."""
    alike: dict[tuple[Rules, str, frozenset[Pits]], dict[str, Sequence[History]]] = {}
    sets = {}
    for name, runs in groups.items():
        if runs and all(run.rows for run in runs):
            words, solved = _validated_on(runs[0])
            key = runs[0].rules, words, frozenset(solved.arrangements if solved else ())
            alike.setdefault(key, {})[name], sets[key] = runs, solved
    return [_section(*key[:2], sets[key], members, colours) for key, members in alike.items()]


def _validated_on(run: History) -> tuple[str, PositionSet | None]:
    """The positions that graded a run: in words, and themselves if they can still be had."""
    if "regret" not in run.rows[-1]:
        return "", None
    file, solved = run.config.get("evaluation", {}).get("positions"), None
    with suppress(InputError):  # Its own file has moved since. The curves are still worth showing.
        if file:
            solved = positions.read(user_path(file), run.rules)
        else:
            solved = graded_set(run.rules, "validation")
    name = file or "the validation set"
    if not solved or (file and run.header and not run.header.seen >= set(solved.arrangements)):
        return f"the positions that {name} {_THEN}", None
    solved = solved.without(run.header.trained_on if run.header else set())
    graded = run.samples.of_row(run.measured or run.rows[-1]).get("regret")
    if not graded or graded.on != digest_of(solved):
        return f"the positions that {name} {_THEN}", solved
    return f"{len(solved.positions):,} positions of {name}", solved


def _section(
    rules: Rules,
    words: str,
    solved: PositionSet | None,
    groups: Mapping[str, Sequence[History]],
    colours: Mapping[str, str],
) -> Section:
    logged = {key: None for runs in groups.values() for run in runs for key in run.rows[-1]}
    graded = [figure for figure in _GRADES if figure in logged]
    baselines = {
        name: grade(Entrant(name, make_agent(name, rules)), solved, 0).overall
        for name in _BASELINES
        if solved and solved.positions
    }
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
        if lines:
            panels.append(Panel(figure, lines, levels, across))
    return Section(rules, words, list(groups), panels, way_of_playing(groups))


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
