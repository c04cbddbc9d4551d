"""The report's pictures, as data URLs."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from mancala_agents.evaluation import intervals
from mancala_agents.evaluation.grading import Grade
from mancala_agents.evaluation.intervals import Estimate
from mancala_agents.printing import printable
from mancala_agents.reports.tables import SCORE, Curve, label
from mancala_env import State
from mancala_env.render.picture import draw

_LONGEST_NAME = 44
_STYLE: Any = {
    "text.parse_math": False,  # A name with dollar signs stays text.
    "svg.fonttype": "none",
    "font.family": "sans-serif",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 11,
    "grid.color": "#e8e2d8",
    "legend.frameon": False,
}


def _url(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _svg(figure: Figure) -> str:
    out = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The browser's fonts draw the text, not ours.
        figure.savefig(out, format="svg", metadata={"Date": None})
    return _url("svg+xml", out.getvalue())


def _short(name: str) -> str:
    name = printable(name)
    return name if len(name) <= _LONGEST_NAME else "..." + name[3 - _LONGEST_NAME :]


def _reach(estimates: Sequence[Estimate]) -> list[list[float]]:
    ends = [(each.value, each.low, each.high) for each in estimates]
    below = [0 if low is None else max(value - low, 0) for value, low, _ in ends]
    return [below, [0 if high is None else max(high - value, 0) for value, _, high in ends]]


def _legend(figure: Figure, handles: Sequence[Any], names: Sequence[str]) -> None:
    if len(names) > 1:
        figure.legend(handles, list(map(_short, names)), loc="outside lower center", ncols=2)


def blunder(state: State, played_bin: int) -> str:
    out = io.BytesIO()
    draw(state, played_bin, ring_means="played").save(out, "WEBP", quality=85)
    return _url("webp", out.getvalue())


@rc_context(_STYLE)
def ranges(estimates: Mapping[str, Estimate], axis: str, even: float | None = None) -> str:
    figure = Figure((9, 0.9 + 0.34 * len(estimates)), layout="constrained")
    plot, rows = figure.subplots(), range(len(estimates))
    values = list(estimates.values())
    plot.errorbar([each.value for each in values], rows, xerr=_reach(values), fmt="o", capsize=4)
    plot.set_yticks(rows, list(map(_short, estimates)))
    plot.set(xlabel=axis, ylim=(len(estimates) - 0.5, -0.5))
    if even is not None:
        plot.axvline(even, color="#888", linestyle=":")
        plot.set_xlim(-0.02, 1.02)
    return _svg(figure)


@rc_context(_STYLE)
def phases(grades: Mapping[str, Grade]) -> str:
    figure = Figure((9, 2.9 + 0.12 * len(grades)), layout="constrained")
    width = 0.8 / max(len(grades), 1.5)
    for plot, name in zip(
        figure.subplots(1, 3), ("outcome_kept", "optimal", "regret"), strict=True
    ):
        bars = []
        for index, grade in enumerate(grades.values()):
            values = [getattr(accuracy, name) for accuracy in grade.phases.values()]
            places = np.arange(len(values)) + (index - (len(grades) - 1) / 2) * width
            heights = [each.value for each in values]
            bars.append(plot.bar(places, heights, width, yerr=_reach(values), ecolor="#444"))
            plot.set_xticks(range(len(values)), list(grade.phases))
        plot.set(title=label(name), ylim=(0, None if name == "regret" else 1))
        plot.grid(axis="x", visible=False)
    _legend(figure, bars, list(grades))
    return _svg(figure)


@rc_context(_STYLE)
def learning_curves(groups: Mapping[str, Sequence[Curve]]) -> str:
    """Each group's mean over its runs, with a 95% band where it has several."""
    logged = {key: None for runs in groups.values() for run in runs for row in run for key in row}
    names = [key for key in logged if key in ("outcome_kept", "regret") or key.startswith(SCORE)]
    height = -(-len(names) // 2)
    figure = Figure((9, 2.9 * height + 0.12 * len(groups)), layout="constrained")
    lines = {}
    for place, name in enumerate(names, 1):
        plot = figure.add_subplot(height, 2, place)
        for index, (group, runs) in enumerate(groups.items()):
            series = [np.array([(r["steps"], r[name]) for r in run if name in r]) for run in runs]
            if not all(map(len, series)):
                continue
            steps = min(series, key=lambda points: points[-1, 0])[:, 0]
            samples = np.array([np.interp(steps, *points.T) for points in series]).T
            means = [intervals.mean(column) for column in samples]
            middle, (below, above) = np.array([each.value for each in means]), _reach(means)
            (lines[group],) = plot.plot(steps, middle, ".-", color=f"C{index}")
            band = np.clip([middle - below, middle + above], 0, None if name == "regret" else 1)
            plot.fill_between(steps, band[0], band[1], color=f"C{index}", alpha=0.2, linewidth=0)
        plot.set(title=_short(label(name)), xlabel="steps")
        plot.xaxis.set_major_formatter(EngFormatter(sep=""))
        if name == "regret":
            plot.set_ylim(bottom=0)
    _legend(figure, list(lines.values()), list(lines))
    return _svg(figure)
