"""Charts as SVG text. Each is one panel, narrow enough to read on a phone."""

import colorsys
import io
import textwrap
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator
from numpy.typing import NDArray

from mancala_agents.evaluation.grading import PHASES, Grade
from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.reports.tables import label, limits
from mancala_agents.terminal.printing import printable

GREY = "#8c857c"
_INK, _GRID = "#2b2118", "#e8e2d8"
_DARK_THEME = (
    f"<style>svg {{ --ink: {_INK}; --grid: {_GRID} }} @media (prefers-color-scheme: dark) "
    "{ svg { --ink: #ece4d8; --grid: #3d362e } }</style>"
)
# Each stands out on both white and near black.
_COLOURS = ("#2f7ed8", "#e0701a", "#2a9d62", "#d6456b", "#9467d6", "#b08d12", "#17a2b0", "#a5694f")
_WIDTH, _LINE_HEIGHT, _NAME_WIDTH = 4.2, 0.165, 44  # Inches, inches and characters.
_LEVEL_STYLES = (("--", "s"), (":", "D"), ("-.", "x"), ((0, (9, 3)), "*"))  # Dashes and marker.
_EARLY = 0.15  # The part of a run that may leave the chart, so that the rest can be read.
_LABEL_HEIGHT = 0.075  # Of the plot's.
_STYLE: Any = {
    "text.parse_math": False,  # A name with dollar signs stays text.
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "mancala",  # The same figures give the same file.
    "font.family": "sans-serif",
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 10.5,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "grid.color": _GRID,
    "legend.frameon": False,
} | dict.fromkeys(
    ("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), _INK
)
_one_at_a_time = threading.Lock()  # Matplotlib's style is global.
Floats = NDArray[np.float64]


class Range(NamedTuple):
    name: str
    colour: str
    estimate: Estimate
    samples: Sequence[float] = ()


class Line(NamedTuple):
    name: str
    colour: str
    places: Floats  # Along the horizontal axis.
    values: Floats
    band: tuple[Floats, Floats] | None
    runs: Sequence[tuple[Floats, Floats]] = ()  # What `values` is the mean of.
    marked: float | None = None  # A place to put a ring on.
    bounds: Sequence[int] = ()  # The points whose values are only lower bounds.


class Level(NamedTuple):
    name: str
    colour: str
    value: float


def palette(names: Iterable[str]) -> dict[str, str]:
    """A colour of its own for each name."""

    def colour(index: int) -> str:
        if index < len(_COLOURS):
            return _COLOURS[index]
        shades = colorsys.hls_to_rgb(index * 0.382 % 1, 0.42 + 0.08 * (index % 3), 0.55)
        return "#" + bytes(round(255 * shade) for shade in shades).hex()

    return {name: colour(index) for index, name in enumerate(names)}


def themed(svg: str) -> str:
    """The chart, following the reader's light or dark theme."""
    for colour, name in ((_INK, "ink"), (_GRID, "grid")):
        for part in ("fill", "stroke"):
            svg = svg.replace(f"{part}: {colour}", f"{part}: var(--{name})")
    return svg.replace("</svg>", _DARK_THEME + "</svg>")


@contextmanager
def _panel(title: str, height: float, out: io.StringIO) -> Iterator[Axes]:
    with _one_at_a_time, rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The browser's fonts draw the text, not ours.
        title = _wrapped(title, 38)
        figure = Figure((_WIDTH, height + 0.19 * title.count("\n")), layout="constrained")
        plot = figure.subplots()
        plot.set_title(title)
        yield plot
        figure.savefig(out, format="svg", transparent=True, metadata={"Date": None})


def _wrapped(name: str, width: int = _NAME_WIDTH) -> str:
    """Names are never shortened, since two may differ anywhere."""
    return textwrap.fill(printable(name), width, break_on_hyphens=False)


def _ends(estimate: Estimate) -> tuple[float, float]:
    value, low, high = estimate.value, estimate.low, estimate.high
    return value if low is None else low, value if high is None else high


def ranges(
    title: str,
    rows: Sequence[Range],
    within: tuple[float, float] = (-np.inf, np.inf),
    even: float | None = None,
) -> str:
    """Each estimate with its interval, under its name. Heights are counted in lines of text."""
    names = [_wrapped(row.name) for row in rows]
    places = np.cumsum([name.count("\n") + 2.4 for name in names]) - 0.6
    with _panel(title, 0.6 + _LINE_HEIGHT * (places[-1] + 0.55), out := io.StringIO()) as plot:
        beside = plot.get_yaxis_transform()
        for row, name, place in zip(rows, names, places, strict=True):
            plot.text(0, place - 0.47, name, va="bottom", transform=beside, in_layout=False)
            mark: dict[str, Any] = {"color": row.colour, "clip_on": False, "in_layout": False}
            plot.axhline(place + 0.55, color=_GRID, linewidth=0.8, zorder=1)
            plot.plot(_ends(row.estimate), [place] * 2, "|-", **mark)
            plot.plot(row.samples, [place] * len(row.samples), "o", mfc="none", ms=8, **mark)
            plot.plot(row.estimate.value, place, "o", ms=5.5, **mark)
        if even is not None:
            plot.axvline(even, color=GREY, linestyle=":")
        left, right = within if np.isfinite(within).all() and even else plot.get_xlim()
        plot.set(xlim=(max(left, within[0]), min(right, within[1])), ylim=(places[-1] + 0.55, 0))
        for row, place in zip(rows, places, strict=True):
            _open_end(plot, row, place)
        plot.xaxis.set_major_locator(MaxNLocator(5))
        plot.set_yticks([])
        plot.spines["left"].set_visible(False)
    return out.getvalue()


def _open_end(plot: Axes, row: Range, place: float) -> None:
    """An interval with one end goes on to the edge of the chart, where it has an arrow."""
    if (row.estimate.low is None) != (row.estimate.high is None):
        side = int(row.estimate.high is None)
        mark: dict[str, Any] = {"color": row.colour, "clip_on": False, "in_layout": False}
        reach = row.estimate.value, plot.get_xlim()[side]
        plot.plot(reach, [place] * 2, "<>"[side] + "-", markevery=[1], **mark)


def phases(figure: str, grades: Mapping[str, Grade], colours: Mapping[str, str]) -> str:
    width = 0.8 / max(len(grades), 1.5)
    with _panel(label(figure), 2.4, out := io.StringIO()) as plot:
        for index, (name, grade) in enumerate(grades.items()):
            values = [getattr(accuracy, figure) for accuracy in grade.phases.values()]
            middles = np.array(list(map(PHASES.index, grade.phases)))
            places = middles + (index - (len(grades) - 1) / 2) * width
            plot.bar(places, [each.value for each in values], width, color=colours[name])
            plot.vlines(places, *np.array(list(map(_ends, values))).T, color=_INK)
        for place, phase in enumerate(PHASES):
            if not any(phase in grade.phases for grade in grades.values()):
                plot.text(
                    place, 0.05, "not graded", ha="center", transform=plot.get_xaxis_transform()
                )
        plot.set_xticks(range(len(PHASES)), PHASES)
        plot.set(xlim=(-0.5, len(PHASES) - 0.5), ylim=(0, None if figure == "regret" else 1))
        plot.grid(axis="x", visible=False)
    return out.getvalue()


def curves(
    figure: str, lines: Sequence[Line], levels: Sequence[Level], across: str, *, legend: bool
) -> str:
    bottom, top = view(figure, lines, levels, whole=across == "regret")
    key = [(_sample(line.colour), _wrapped(line.name)) for line in lines if legend]
    if hidden := [line.values[0] for line in lines if not bottom <= line.values[0] <= top]:
        ends = " to ".join(dict.fromkeys(f"{each:.2f}" for each in (min(hidden), max(hidden))))
        key.append((_sample("none"), f"the start, at {ends}, is off the chart"))
    styles = dict(zip(levels, _LEVEL_STYLES, strict=False))
    shown = [level for level in levels if bottom <= level.value <= top]
    # A name stands at its line's own height or else in the key, and so never by another line.
    room = _LABEL_HEIGHT * (top - bottom)
    beside = [a for a in shown if all(a is b or abs(a.value - b.value) > room for b in shown)]
    for level in sorted(set(levels) - set(beside), key=lambda level: (-level.value, level.name)):
        sample = _sample(level.colour, *styles[level]) if level in shown else _sample("none")
        key.append((sample, _named(level) + ", off the chart" * (level not in shown)))

    height = 2.9 + sum(0.05 + _LINE_HEIGHT * (name.count("\n") + 1) for _, name in key)
    title = label(figure) + "; ▲ marks a lower bound" * any(len(line.bounds) for line in lines)
    with _panel(title, height, out := io.StringIO()) as plot:
        for line in lines:
            _draw(plot, line)
        margin = plot.get_yaxis_transform()
        for level in shown:
            dashes, marker = styles[level]
            plot.axhline(level.value, color=level.colour, linestyle=dashes, linewidth=1)
            if level in beside:
                name = _named(level)
                plot.text(1.02, level.value, name, va="center", size=8.5, transform=margin)
            else:
                style: dict[str, Any] = {
                    "color": level.colour,
                    "ms": 5,
                    "clip_on": False,
                    "transform": margin,
                }
                plot.plot(1 - 0.06 * levels.index(level), level.value, marker, **style)
        plot.set(xlabel=label(across) if across == "regret" else across, ylim=(bottom, top))
        plot.set_xlim(left=0)
        plot.xaxis.set_major_locator(MaxNLocator(4, integer=across == "steps"))
        if across == "steps":
            plot.xaxis.set_major_formatter(EngFormatter(sep=""))
        if key:
            plot.figure.legend(*zip(*key, strict=True), loc="outside lower left", handlelength=3)
    return out.getvalue()


def view(
    figure: str, lines: Sequence[Line], levels: Sequence[Level], *, whole: bool = False
) -> tuple[float, float]:
    """The range to show: the curves after their first steps, and the levels they have yet to reach.

    A start, a level left behind or one run's band is taken in as far as it does not flatten those.
    """
    needed, wanted, bands = list[float](), list[float](), list[float]()
    least, most = limits(figure)
    for line in lines:
        for places, values in ((line.places, line.values), *line.runs):
            early = (places < _EARLY * places.max()) & (len(places) > 2 and not whole)
            needed += values[~early | (places == line.marked)].tolist()
            wanted += values.tolist()
        bands += np.ravel(line.band if line.band and not line.runs else ()).tolist()
    stones = np.isinf(most)  # Fewer are better, and the axis starts at 0.
    needed += [0] if stones else [each.value for each in levels if each.value > min(needed)]
    low, high = min(needed), max(needed)
    spare = max((high - low) / 3, 0.1)
    wanted += [level.value for level in levels]
    near = [each for each in wanted if low - spare <= each <= high + spare]
    near += [min(max(each, low - spare), high + spare) for each in bands if np.isfinite(each)]
    low, high = min(low, *near), max(high, *near)
    pad = max(0.04 * (high - low), 0.02)
    return max(low - pad, least - pad / 2), min(high + pad, most + pad / 2)


def _draw(plot: Axes, line: Line) -> None:
    for run in line.runs:
        plot.plot(*run, color=line.colour, linewidth=0.6, alpha=0.55)
    if line.band:
        alpha = 0.09 if line.runs else 0.16  # That of a few seeds can fill the chart.
        plot.fill_between(line.places, *line.band, color=line.colour, alpha=alpha, lw=0)
    plot.plot(line.places, line.values, ".-" if len(line.places) < 30 else "-", color=line.colour)
    bounds, ring = list(line.bounds), line.places == line.marked
    plot.plot(line.places[bounds], line.values[bounds], "^", ms=6, color=line.colour)
    whole: dict[str, Any] = {"color": line.colour, "clip_on": False, "in_layout": False}
    plot.plot(line.places[ring], line.values[ring], "o", mfc="none", ms=11, **whole)


def _sample(colour: str, dashes: Any = "-", marker: str = "") -> Line2D:
    return Line2D([], [], color=colour, linestyle=dashes, marker=marker, ms=5, linewidth=1.2)


def _named(level: Level) -> str:
    return f"{level.name.replace('alphabeta:depth=', 'depth ')}: {level.value:.2f}"
