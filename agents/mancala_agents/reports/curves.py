"""Learning curves, with their uncertainty and with the baselines' figures to read them by."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import astuple
from typing import NamedTuple

import numpy as np

from mancala_agents.arena.games import Entrant
from mancala_agents.evaluation.grading import ESTIMATED_REGRET, Accuracy, digest_of, grade
from mancala_agents.evaluation.positions.estimated_sets import estimated_set
from mancala_agents.evaluation.positions.graded_sets import graded_set
from mancala_agents.evaluation.stats import intervals
from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.players.specs import make_agent
from mancala_agents.reports import charts
from mancala_agents.reports.charts import Floats, Level, Line
from mancala_agents.reports.history import EXACT, TrainingHistory, way_of_playing
from mancala_agents.reports.tables import (
    EXPLOITABILITY,
    EXPLOITABILITY_EXPLAINED,
    SCORE,
    MetricRows,
    limits,
)
from mancala_agents.storage import positions
from mancala_agents.storage.files import user_path
from mancala_agents.storage.positions import Pits, PositionSet
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules, total_stones

_BASELINES = ("greedy", "heuristic", "alphabeta:depth=4", "alphabeta:depth=8")
_GRADES = ("regret", "outcome_kept")
_HELD_THEN = "held at the time"


class Panel(NamedTuple):
    figure: str
    lines: list[Line]
    levels: list[Level]
    across: str  # A column that grows with training, such as "moves"; or "regret".

    def draw(self, *, legend: bool = False) -> str:
        return charts.curves(self.figure, self.lines, self.levels, self.across, legend=legend)


class CurveSection(NamedTuple):
    """The curves that were measured alike, and so may share their axes."""

    rules: Rules
    positions: str  # What the grades were measured on, in words.
    names: list[str]
    panels: list[Panel]
    way_of_playing: str

    def split(self, figures: Container[str]) -> tuple["CurveSection", "CurveSection"]:
        """The curves of these figures over the course of training, and the others."""
        chosen = []
        others = []
        for panel in self.panels:
            if panel.figure in figures and panel.across != "regret":
                chosen.append(panel)
            else:
                others.append(panel)
        return self._replace(panels=chosen), self._replace(panels=others)

    def caption(self) -> str:
        """It explains only what the panels hold."""
        lines = [line for panel in self.panels for line in panel.lines]
        grade_panels = [panel for panel in self.panels if panel.figure in _GRADES]
        estimate_panels = [panel for panel in self.panels if panel.figure == ESTIMATED_REGRET]
        sentences = [f"Measured during training, under {self.rules}.", self.way_of_playing]
        if grade_panels:
            sentences.append(f"Grades are on {self.positions}.")
        if estimate_panels:
            sentences.append(
                "Estimated regret is by a search's values, on validation positions that the solver "
                "cannot reach."
            )
        if any(panel.figure.startswith(SCORE) for panel in self.panels):
            sentences.append("Scores are from validation games.")
        if any(panel.figure == EXPLOITABILITY for panel in self.panels):
            sentences.append(EXPLOITABILITY_EXPLAINED)
        if any(panel.across == "moves" for panel in self.panels):
            sentences.append("Moves are those of training games, by both seats.")
        if any(panel.across == "simulated_moves" for panel in self.panels):
            sentences.append("Simulated moves add those that a search or a look ahead tried.")
        if any(line.runs for line in lines):
            sentences.append("A thick line is the mean across seeds, and a thin line one seed.")
        if any(line.band and np.isfinite(line.band).any() for line in lines):
            sentences.append("A band is a 95% interval.")
        if any(line.marked is not None for line in lines):
            sentences.append("A ring marks the checkpoint that this page measures.")
        if any(panel.levels for panel in grade_panels + estimate_panels):
            may_have_changed = self.positions.endswith(_HELD_THEN)
            which = "those that it holds today" if may_have_changed else "the same positions"
            sentences.append(
                f"The baselines, which are broken lines if they fit, are graded on {which}; "
                '"depth 4" is alphabeta:depth=4.'
            )
        return " ".join(filter(None, sentences))


class _Terms(NamedTuple):
    """What runs were validated on. Curves share a section if these are equal."""

    rules: Rules
    positions: str  # In words.
    arrangements: frozenset[Pits]


def sections(
    groups: Mapping[str, Sequence[TrainingHistory]],
    colours: Mapping[str, str],
    *,
    to_compare: bool = False,
) -> list[CurveSection]:
    """A group is one run, or the seeds of one setting.

    A run that stands alone is drawn against its steps, unless the page is one `to_compare` runs.
    """
    groups_by_terms: dict[_Terms, dict[str, Sequence[TrainingHistory]]] = defaultdict(dict)
    sets = {}
    for name, runs in groups.items():
        if runs and all(run.rows for run in runs):
            words, solved = _validated_on(runs[0])
            terms = _Terms(runs[0].rules, words, frozenset(solved.arrangements if solved else ()))
            groups_by_terms[terms][name] = runs
            sets[terms] = solved
    return [
        _section(terms, sets[terms], members, colours, to_compare)
        for terms, members in groups_by_terms.items()
    ]


def graded_on(run: TrainingHistory) -> str | None:
    """The positions that graded it in validation, in words."""
    words, _ = _validated_on(run)
    return words or None


def _validated_on(run: TrainingHistory) -> tuple[str, PositionSet | None]:
    """The positions that graded a run: in words, and themselves if they can still be had."""
    if "regret" not in run.rows[-1]:
        return "", None
    file = run.config.get("evaluation", {}).get("positions")
    name = file or "the validation set"
    uncertain = f"the positions that {name} {_HELD_THEN}"
    try:
        if file:
            solved: PositionSet | None = positions.read(user_path(file), run.rules)
        else:
            solved = graded_set(run.rules, "validation")
    except InputError:  # Its own file has moved since. The curves are still worth showing.
        solved = None
    if solved is None:
        return uncertain, None
    if run.header:
        if file and not run.header.seen.issuperset(solved.arrangements):
            return uncertain, None  # The file holds positions that the run never met.
        solved = solved.without(run.header.trained_on)
    regrets = run.samples.of_row(run.measured or run.rows[-1]).get("regret")
    digest = regrets.on if regrets else run.positions_digest
    if digest != digest_of(solved):
        return uncertain, solved
    return f"{len(solved.positions):,} positions of {name}", solved


def _section(
    terms: _Terms,
    solved: PositionSet | None,
    groups: Mapping[str, Sequence[TrainingHistory]],
    colours: Mapping[str, str],
    to_compare: bool,
) -> CurveSection:
    all_runs = [run for runs in groups.values() for run in runs]
    exact_baselines = _baselines(solved)
    estimated_baselines = _baselines(_estimated_on(all_runs))
    panels = []
    for figure, across in _axes(all_runs, to_compare):
        baselines = estimated_baselines if figure == ESTIMATED_REGRET else exact_baselines
        lines = [
            _line(name, colours[name], figure, runs, across)
            for name, runs in groups.items()
            if all(figure in run.rows[-1] and across in run.rows[-1] for run in runs)
        ]
        if lines:
            panels.append(Panel(figure, lines, _levels(figure, baselines, colours), across))
    return CurveSection(terms.rules, terms.positions, list(groups), panels, way_of_playing(groups))


def _estimated_on(runs: Sequence[TrainingHistory]) -> PositionSet | None:
    """The set behind these runs' estimated regret, if it is the one that we have today."""
    logged = [run.samples.of_row(run.rows[-1]).get(ESTIMATED_REGRET) for run in runs]
    digests = {regrets.on for regrets in logged if regrets}
    if not digests:
        return None
    estimated = estimated_set(runs[0].rules, "validation")
    return estimated if estimated and digests == {digest_of(estimated)} else None


def _baselines(graded_on: PositionSet | None) -> dict[str, Accuracy]:
    baselines = {}
    if graded_on and graded_on.positions:
        for name in _BASELINES:
            baseline = Entrant(name, make_agent(name, graded_on.rules))
            baselines[name] = grade(baseline, graded_on, seed=0, explain=False).overall
    return baselines


def _axes(runs: Sequence[TrainingHistory], to_compare: bool) -> list[tuple[str, str]]:
    """What each panel shows, and against what."""
    logged = list(dict.fromkeys(key for run in runs for key in run.rows[-1]))
    figures = [
        figure for figure in (*_GRADES, ESTIMATED_REGRET, EXPLOITABILITY) if figure in logged
    ]
    figures += [key for key in logged if key.startswith(SCORE)]
    if len(runs) == 1 and not to_compare:
        axes = [(figure, "steps") for figure in figures]
    else:
        # A step means different things to different learners. Older runs have nothing better.
        counted = [run.rows[-1] for run in runs if "moves" in run.rows[-1]]
        play = "moves" if len(counted) == len(runs) else "steps"
        axes = [(figure, clock) for figure in figures for clock in (play, "minutes")]
        if counted and play == "steps":
            axes += [(figure, "moves") for figure in figures[:1]]
        if any(row.get("simulated_moves") != row["moves"] for row in counted):
            axes += [(figure, "simulated_moves") for figure in figures[:1]]
    if EXPLOITABILITY in logged and "regret" in logged:
        axes.append((EXPLOITABILITY, "regret"))
    return axes


def _levels(
    figure: str, baselines: Mapping[str, Accuracy], colours: Mapping[str, str]
) -> list[Level]:
    if figure.startswith(SCORE):
        return [Level("even", charts.GREY, 0.5)]
    if figure not in (*_GRADES, ESTIMATED_REGRET):
        return []
    field = "regret" if figure == ESTIMATED_REGRET else figure
    return [
        Level(name, colours.get(name, charts.GREY), getattr(accuracy, field).value)
        for name, accuracy in baselines.items()
    ]


def _column(rows: MetricRows, key: str) -> Floats:
    return np.array([row.get(key, np.nan) for row in rows])


def _line(
    name: str, colour: str, figure: str, runs: Sequence[TrainingHistory], across: str
) -> Line:
    """Seeds are averaged at equal places along the axis, or at equal steps if that is regret."""
    clock = "steps" if across == "regret" else across
    logs = [[row for row in run.rows if figure in row and across in row] for run in runs]
    # Those of the run that ended first, since all the others reach that far.
    times = min((_column(rows, clock) for rows in logs), key=lambda times: times[-1])

    def at_those_times(key: str) -> Floats:
        """`(runs, times)`"""
        return np.array(
            [np.interp(times, _column(rows, clock), _column(rows, key)) for rows in logs]
        )

    places = times if across == clock else at_those_times(across).mean(axis=0)
    values = at_those_times(figure)
    lows = at_those_times(f"low_{figure}")
    highs = at_those_times(f"high_{figure}")
    bounds = []
    if figure == EXPLOITABILITY:
        bounds = np.flatnonzero((at_those_times(EXACT) < 1).any(axis=0)).tolist()
    if len(runs) == 1:
        band = lows[0], highs[0]
        marked = runs[0].measured.get(across)
        return Line(name, colour, places, values[0], band, marked=marked, bounds=bounds)

    least, most = limits(figure, total_stones(runs[0].rules))
    means = []
    for time in range(len(times)):
        of_seeds = list(map(_estimate, values[:, time], lows[:, time], highs[:, time]))
        means.append(intervals.across_seeds(of_seeds, least, most))
    middle, low, high = np.array([astuple(each) for each in means], np.float64).T
    return Line(
        name,
        colour,
        places,
        middle,
        band=(low, high) if across == clock else None,  # Regret need not fall at every step.
        runs=[(_column(rows, across), _column(rows, figure)) for rows in logs],
        bounds=bounds,
    )


def _estimate(value: float, low: float, high: float) -> Estimate:
    """Older runs did not log intervals, and exploitability has none."""
    return Estimate(value, None, None) if np.isnan(low) else Estimate(value, low, high)
