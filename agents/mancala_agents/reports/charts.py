"""Charts as SVG text. Each is one panel, narrow enough to read on a phone."""

import colorsys
import io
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
from matplotlib.ticker import EngFormatter, MaxNLocator, NullFormatter
from numpy.typing import NDArray

from mancala_agents.evaluation.grading import PHASES, Grade
from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.reports import line_breaks
from mancala_agents.reports.tables import label, limits
from mancala_agents.terminal.printing import printable

GREY = "#8c857c"
_INK = "#2b2118"
_GRID = "#e8e2d8"
_DARK_THEME = (
    f"<style>svg {{ --ink: {_INK}; --grid: {_GRID} }} @media (prefers-color-scheme: dark) "
    "{ svg { --ink: #ece4d8; --grid: #3d362e } }</style>"
)
# Each stands out on both white and near black.
_COLOURS = ("#2f7ed8", "#e0701a", "#2a9d62", "#d6456b", "#9467d6", "#b08d12", "#17a2b0", "#a5694f")
_WIDTH = 4.2  # Inches.
_LINE_HEIGHT = 0.165  # Inches.
_NAME_WIDTH = 44  # Characters.
_LEVEL_STYLES = (("--", "s"), (":", "D"), ("-.", "x"), ((0, (9, 3)), "*"))  # Dashes and marker.
_EARLY = 0.15  # The part of a run that may leave the chart, so that the rest can be read.
_WIDEST_RATIO = 8  # Between the lengths of two curves on a linear axis.
_LOG_REACH = 1e-4  # On a logarithmic axis, a curve is drawn from this share of its length on.
_LEVEL_REACH = 3  # A chart grows at most so many times as tall to show the best baseline.
_COUNTS = ("steps", "moves", "simulated_moves")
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
    """A row of `ranges`: an estimate with its interval, and a ring for each sample."""

    name: str
    colour: str
    estimate: Estimate
    samples: Sequence[float] = ()


class Line(NamedTuple):
    """A learning curve."""

    name: str
    colour: str
    places: Floats  # Along the horizontal axis.
    values: Floats
    band: tuple[Floats, Floats] | None  # The lower and the upper end of the interval.
    runs: Sequence[tuple[Floats, Floats]] = ()  # What `values` is the mean of.
    marked: float | None = None  # A place to put a ring on.
    bounds: Sequence[int] = ()  # The points whose values are only lower bounds.


class Level(NamedTuple):
    """A horizontal line to read the curves by, such as a baseline's grade."""

    name: str
    colour: str
    value: float


def palette(names: Iterable[str]) -> dict[str, str]:
    """A colour of its own for each name."""

    def colour(index: int) -> str:
        if index < len(_COLOURS):
            return _COLOURS[index]
        hue = index * 0.382 % 1  # Steps of the golden angle stay far apart.
        lightness = 0.42 + 0.08 * (index % 3)
        shades = colorsys.hls_to_rgb(hue, lightness, 0.55)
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
    """Draw on the axes within this. Afterwards the SVG is in `out`."""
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
    return line_breaks.wrapped(printable(name), width)


def _ends(estimate: Estimate) -> tuple[float, float]:
    """The value itself stands in for a missing end."""
    low = estimate.value if estimate.low is None else estimate.low
    high = estimate.value if estimate.high is None else estimate.high
    return low, high


def _unclipped(colour: str) -> dict[str, Any]:
    """The style of a mark that is drawn whole, even at the edge of the plot."""
    return {"color": colour, "clip_on": False, "in_layout": False}


def ranges(
    title: str,
    rows: Sequence[Range],
    within: tuple[float, float] = (-np.inf, np.inf),
    even: float | None = None,
) -> str:
    """Each estimate with its interval, under its name.

    `within` is the range that the figure can have, and `even` gets a dotted line.
    """
    # The vertical axis counts lines of text, downwards.
    names = [_wrapped(row.name) for row in rows]
    places = np.cumsum([name.count("\n") + 2.4 for name in names]) - 0.6
    bottom = places[-1] + 0.55
    out = io.StringIO()
    with _panel(title, 0.6 + _LINE_HEIGHT * bottom, out) as plot:
        for row, name, place in zip(rows, names, places, strict=True):
            _draw_range(plot, row, name, place)
        if even is not None:
            plot.axvline(even, color=GREY, linestyle=":")
        if even and np.isfinite(within).all():  # A score is shown on its whole scale.
            left, right = within
        else:
            left, right = plot.get_xlim()
        plot.set(xlim=(max(left, within[0]), min(right, within[1])), ylim=(bottom, 0))
        for row, place in zip(rows, places, strict=True):
            _draw_open_end(plot, row, place)
        plot.xaxis.set_major_locator(MaxNLocator(5))
        plot.set_yticks([])
        plot.spines["left"].set_visible(False)
    return out.getvalue()


def _draw_range(plot: Axes, row: Range, name: str, place: float) -> None:
    from_the_left_edge = plot.get_yaxis_transform()
    plot.text(0, place - 0.47, name, va="bottom", transform=from_the_left_edge, in_layout=False)
    plot.axhline(place + 0.55, color=_GRID, linewidth=0.8, zorder=1)
    style = _unclipped(row.colour)
    plot.plot(_ends(row.estimate), [place, place], "|-", **style)
    plot.plot(row.samples, [place] * len(row.samples), "o", mfc="none", ms=8, **style)
    plot.plot(row.estimate.value, place, "o", ms=5.5, **style)


def _draw_open_end(plot: Axes, row: Range, place: float) -> None:
    """An interval with one end goes on to the edge of the chart, where it has an arrow."""
    estimate = row.estimate
    left, right = plot.get_xlim()
    if estimate.low is None and estimate.high is not None:
        edge, arrow = left, "<-"
    elif estimate.high is None and estimate.low is not None:
        edge, arrow = right, ">-"
    else:
        return
    style = _unclipped(row.colour)
    plot.plot([estimate.value, edge], [place, place], arrow, markevery=[1], **style)


def phases(figure: str, grades: Mapping[str, Grade], colours: Mapping[str, str]) -> str:
    """A bar for each agent in each phase of the game."""
    width = 0.8 / max(len(grades), 1.5)
    out = io.StringIO()
    with _panel(label(figure), 2.4, out) as plot:
        for index, (name, grade) in enumerate(grades.items()):
            estimates = [getattr(accuracy, figure) for accuracy in grade.phases.values()]
            middles = np.array([PHASES.index(phase) for phase in grade.phases])
            places = middles + (index - (len(grades) - 1) / 2) * width
            plot.bar(places, [each.value for each in estimates], width, color=colours[name])
            lows, highs = np.array([_ends(each) for each in estimates]).T
            plot.vlines(places, lows, highs, color=_INK)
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
    """The `figure` against `across`. With `legend`, the key names the lines."""
    is_logarithmic = across != "regret" and _differ_widely_in_length(lines)
    if is_logarithmic:
        lines = [_without_its_start(line) for line in lines]
    bottom, top = view(figure, lines, levels, whole=across == "regret" or is_logarithmic)
    shown = [level for level in levels if bottom <= level.value <= top]
    # A name stands at its line's own height or else in the key, and so never by another line.
    named_in_margin = _far_from_the_others(shown, room=_LABEL_HEIGHT * (top - bottom))
    key = [(_swatch(line.colour), _wrapped(line.name)) for line in lines] if legend else []
    key += _key_of_hidden_starts(lines, bottom, top)
    key += _key_of_levels(levels, shown, named_in_margin)

    title = label(figure)
    if any(line.bounds for line in lines):
        title += "; ▲ marks a lower bound"
    key_height = sum(0.05 + _LINE_HEIGHT * (name.count("\n") + 1) for _, name in key)
    out = io.StringIO()
    with _panel(title, 2.9 + key_height, out) as plot:
        for line in lines:
            _draw_line(plot, line)
        for level in shown:
            _draw_level(plot, level, levels.index(level), is_named=level in named_in_margin)
        plot.set_ylim(bottom, top)
        _draw_horizontal_axis(plot, across, is_logarithmic)
        if key:
            swatches, names = zip(*key, strict=True)
            plot.figure.legend(swatches, names, loc="outside lower left", handlelength=3)
    return out.getvalue()


def _differ_widely_in_length(lines: Sequence[Line]) -> bool:
    ends = [float(line.places[-1]) for line in lines]
    return min(ends) > 0 and max(ends) > _WIDEST_RATIO * min(ends)


def _without_its_start(line: Line) -> Line:
    """A logarithmic axis has no place for 0."""
    nearest = _LOG_REACH * line.places[-1]
    first = int(np.searchsorted(line.places, nearest))
    return line._replace(
        places=line.places[first:],
        values=line.values[first:],
        band=(line.band[0][first:], line.band[1][first:]) if line.band else None,
        runs=[
            (places[places >= nearest], values[places >= nearest]) for places, values in line.runs
        ],
        bounds=[index - first for index in line.bounds if index >= first],
    )


def _draw_horizontal_axis(plot: Axes, across: str, is_logarithmic: bool) -> None:
    name = label(across) if across == "regret" else across.replace("_", " ")
    if is_logarithmic:
        plot.set(xscale="log", xlabel=f"{name} (log scale)")
        plot.xaxis.set_minor_formatter(NullFormatter())
    else:
        plot.set_xlabel(name)
        plot.set_xlim(left=0)
        plot.xaxis.set_major_locator(MaxNLocator(4, integer=across in _COUNTS))
    if across in _COUNTS:
        plot.xaxis.set_major_formatter(EngFormatter(sep=""))
    elif is_logarithmic:
        plot.xaxis.set_major_formatter("{x:g}")


def _far_from_the_others(levels: Sequence[Level], room: float) -> list[Level]:
    return [
        level
        for level in levels
        if all(abs(level.value - other.value) > room for other in levels if other is not level)
    ]


def _key_of_hidden_starts(
    lines: Sequence[Line], bottom: float, top: float
) -> list[tuple[Line2D, str]]:
    hidden = [line.values[0] for line in lines if not bottom <= line.values[0] <= top]
    if not hidden:
        return []
    lowest, highest = f"{min(hidden):.2f}", f"{max(hidden):.2f}"
    where = lowest if lowest == highest else f"{lowest} to {highest}"
    return [(_swatch("none"), f"the start, at {where}, is off the chart")]


def _key_of_levels(
    levels: Sequence[Level], shown: Sequence[Level], named_in_margin: Sequence[Level]
) -> list[tuple[Line2D, str]]:
    key = []
    for level in sorted(levels, key=lambda level: (-level.value, level.name)):
        if level not in shown:
            key.append((_swatch("none"), f"{_named(level)}, off the chart"))
        elif level not in named_in_margin:
            dashes, marker = _LEVEL_STYLES[levels.index(level)]
            key.append((_swatch(level.colour, dashes, marker), _named(level)))
    return key


def view(
    figure: str, lines: Sequence[Line], levels: Sequence[Level], *, whole: bool = False
) -> tuple[float, float]:
    """The range to show: the curves after their first steps, and the levels they have yet to reach.

    A start, a level left behind or one run's band is taken in as far as it does not flatten those.
    With `whole`, the first steps must be shown too.
    """
    least, most = limits(figure)

    # 1. What must be shown.
    needed: list[float] = []
    optional = [level.value for level in levels]
    for line in lines:
        for places, values in ((line.places, line.values), *line.runs):
            optional += values.tolist()
            if whole or len(places) <= 2:
                needed += values.tolist()
            else:
                is_late = places >= _EARLY * places.max()
                needed += values[is_late | (places == line.marked)].tolist()
    if np.isinf(most):  # It counts stones lost, so the goal is 0.
        needed.append(0)
        # A run may pass every level at its first validation. The best of them then gives the scale.
        best_level = min((level.value for level in levels), default=np.inf)
        if best_level <= _LEVEL_REACH * max(needed):
            needed.append(best_level)
    else:
        lowest = min(needed)
        needed += [level.value for level in levels if level.value > lowest]

    # 2. Whatever else lies near that.
    spare = max((max(needed) - min(needed)) / 3, 0.1)
    floor, ceiling = min(needed) - spare, max(needed) + spare
    shown = needed + [value for value in optional if floor <= value <= ceiling]
    for line in lines:
        if line.band and not line.runs:
            ends = np.ravel(line.band)
            shown += np.clip(ends[np.isfinite(ends)], floor, ceiling).tolist()

    # 3. A margin, which is narrower where the figure can go no further.
    low, high = min(shown), max(shown)
    pad = max(0.04 * (high - low), 0.02)
    return max(low - pad, least - pad / 2), min(high + pad, most + pad / 2)


def _draw_line(plot: Axes, line: Line) -> None:
    for places, values in line.runs:
        plot.plot(places, values, color=line.colour, linewidth=0.6, alpha=0.55)
    if line.band:
        alpha = 0.09 if line.runs else 0.16  # That of a few seeds can fill the chart.
        plot.fill_between(line.places, *line.band, color=line.colour, alpha=alpha, lw=0)
    plot.plot(line.places, line.values, ".-" if len(line.places) < 30 else "-", color=line.colour)
    bounds = list(line.bounds)
    plot.plot(line.places[bounds], line.values[bounds], "^", ms=6, color=line.colour)
    ring = line.places == line.marked
    style = _unclipped(line.colour)
    plot.plot(line.places[ring], line.values[ring], "o", mfc="none", ms=11, **style)


def _draw_level(plot: Axes, level: Level, index: int, *, is_named: bool) -> None:
    """One that is not named in the margin gets a marker, by which the key names it."""
    dashes, marker = _LEVEL_STYLES[index]
    plot.axhline(level.value, color=level.colour, linestyle=dashes, linewidth=1)
    across_the_plot = plot.get_yaxis_transform()  # 0 is its left edge, and 1 its right.
    if is_named:
        name = _named(level)
        plot.text(1.02, level.value, name, va="center", size=8.5, transform=across_the_plot)
    else:
        plot.plot(
            1 - 0.06 * index,
            level.value,
            marker,
            color=level.colour,
            ms=5,
            clip_on=False,
            transform=across_the_plot,
        )


def _swatch(colour: str, dashes: Any = "-", marker: str = "") -> Line2D:
    return Line2D([], [], color=colour, linestyle=dashes, marker=marker, ms=5, linewidth=1.2)


def _named(level: Level) -> str:
    return f"{level.name.replace('alphabeta:depth=', 'depth ')}: {level.value:.2f}"
