"""A sweep's report, and its charts as files."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple
from urllib.parse import quote

from mancala_agents.reports import charts, comparison, curves, layout
from mancala_agents.reports.comparison import Combination, Verdict
from mancala_agents.reports.history import way_of_playing
from mancala_agents.reports.tables import EXPLOITABILITY_EXPLAINED, SCORE, TextTable, label
from mancala_agents.storage.files import write_text

CHARTS = "charts"
_MOST_DRAWN = 12  # More settings than this cannot be told apart in one chart.
_COLUMNS = 3


class _Best(NamedTuple):
    """A setting that is ahead beyond noise."""

    name: str
    figures: Sequence[str]  # Those that it is ahead in.


class _Block(NamedTuple):
    """Some figures' charts, with their table."""

    charts: dict[str, str]
    table: TextTable
    labels: dict[str, str]  # What to write after a setting's name, by that name.


def write_sweep_report(
    path: Path, config: str, combinations: Sequence[Combination], notes: Sequence[str]
) -> None:
    """Write the page, and each of its charts into a folder beside it."""
    finished = [each for each in combinations if each.trials]
    trials = [trial for each in finished for trial in each.trials]
    content = content_for(
        combinations,
        comparison.verdict(combinations),
        [*notes, *comparison.cautions(finished)],
        charts_folder=path.with_name(CHARTS),
    )
    layout.write(
        path,
        "sweep.html",
        title=f"Sweep of {config}",
        facts=_facts(finished) if finished else {},
        runs=_runs(finished),
        opponents=comparison.opponents(comparison.shared_scores(trials)),
        links=[quote(f"{trial.folder}/{path.name}") for trial in trials],
        **content,
    )


def content_for(
    combinations: Sequence[Combination],
    verdict: Verdict,
    notes: Sequence[str],
    charts_folder: Path | None,
    unranked: Sequence[Combination] = (),
) -> dict[str, Any]:
    """The charts and tables of sweep.html. The charts also go into the folder, if there is one."""
    finished = [each for each in combinations if each.trials]
    best = None
    if verdict.best and verdict.beyond_noise:
        trials = [trial for each in finished for trial in each.trials]
        best = _Best(verdict.best, comparison.ranked_by(trials))
    drawn = _to_draw(finished, verdict.best)
    if len(drawn) < len(finished):
        notes = [*notes, f"The charts show {len(drawn)} of the {len(finished)} settings."]
    drawn += unranked
    colours = charts.palette(each.name for each in drawn)

    figures = list(dict.fromkeys(figure for each in drawn for figure in each.figures))
    scores = [figure for figure in figures if figure.startswith(SCORE)]
    grades = [figure for figure in figures if figure not in scores]
    result_charts = {figure: _across_seeds(figure, drawn, colours) for figure in figures}
    histories = {each.name: [trial.history for trial in each.trials] for each in drawn}
    sections = curves.sections(histories, colours, to_compare=True)
    if charts_folder:
        _write_charts(charts_folder, result_charts | _curve_charts(sections))
    in_tables = [*combinations, *unranked]
    return {
        "notes": notes,
        "verdict": verdict,
        "colours": colours,
        "several_seeds": any(each.seeds > 1 for each in in_tables),
        "figures": figures,
        "exploitability_explained": EXPLOITABILITY_EXPLAINED,
        "grades": _blocks(grades, in_tables, result_charts, best),
        "scores": _blocks(scores, in_tables, result_charts, best),
        "curves": sections,
    }


def _to_draw(finished: Sequence[Combination], best: str | None) -> list[Combination]:
    """The best and the first few others, in their own order."""
    best_first = sorted(finished, key=lambda each: each.name != best)
    chosen = {each.name for each in best_first[:_MOST_DRAWN]}
    return [each for each in finished if each.name in chosen]


def _curve_charts(sections: Sequence[curves.CurveSection]) -> dict[str, str]:
    """By the name of the file. Each has a legend, since it may be used without the page."""
    drawn = {}
    for number, section in enumerate(sections, 1):
        prefix = "curve" if number == 1 else f"curve-{number}"
        for panel in section.panels:
            is_main_axis = panel.across == section.panels[0].across
            suffix = "" if is_main_axis else f"-by-{panel.across}"
            drawn[f"{prefix}-{panel.figure}{suffix}"] = panel.draw(legend=True)
    return drawn


def _across_seeds(figure: str, drawn: Sequence[Combination], colours: Mapping[str, str]) -> str:
    measured = [each for each in drawn if figure in each.figures]
    rows = [
        charts.Range(each.name, colours[each.name], each.figures[figure], each.samples(figure))
        for each in measured
    ]
    limits = comparison.limits_in([trial for each in measured for trial in each.trials], figure)
    even = 0.5 if figure.startswith(SCORE) else None
    return charts.ranges(label(figure), rows, limits, even)


def _write_charts(folder: Path, files: Mapping[str, str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, svg in files.items():
        safe_name = re.sub(r"[^\w=-]", "_", name, flags=re.ASCII)[:200]
        write_text(folder / f"{safe_name}.svg", svg)


def distinct(values: Iterable[object]) -> str:
    return "; ".join(dict.fromkeys(map(str, values)))


def _facts(finished: Sequence[Combination]) -> dict[str, str]:
    trials = [trial for each in finished for trial in each.trials]
    steps = [trial.history.final_steps for trial in trials]
    fewest, most = min(steps), max(steps)
    runs = {each.name: [trial.history for trial in each.trials] for each in finished}
    return {
        "Rules": distinct(trial.history.rules for trial in trials),
        "Algorithm": distinct(trial.history.config["algorithm"] for trial in trials),
        "Budget of a run": distinct(trial.history.budget for trial in trials),
        "Steps taken": f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}",
        "Training seeds": ", ".join(map(str, sorted({trial.seed for trial in trials}))),
        "Measured": f"Each run's best checkpoint. {way_of_playing(runs)}",
        "Graded on": distinct(trial.graded_on or "not graded" for trial in trials),
    }


def _blocks(
    figures: Sequence[str],
    combinations: Sequence[Combination],
    result_charts: Mapping[str, str],
    best: _Best | None,
) -> list[_Block]:
    """A few figures at a time, so that no table outgrows the page."""
    means = [each.figures for each in combinations]
    blocks = []
    for first in range(0, len(figures), _COLUMNS):
        names = figures[first : first + _COLUMNS]
        rows = []
        for combination, mean in zip(combinations, means, strict=True):
            cells = [mean[name].show() if name in mean else "not measured" for name in names]
            rows.append((combination.name, combination.seeds, *cells))
        table = TextTable("", ("setting", "seeds", *map(label, names)), rows)
        labels = {}
        if best and any(name in best.figures for name in names):
            by_regret = "regret" in best.figures
            labels[best.name] = "best by regret" if by_regret else "best by mean score"
        blocks.append(_Block({name: result_charts[name] for name in names}, table, labels))
    return blocks


def _runs(finished: Sequence[Combination]) -> TextTable:
    trials = [trial for each in finished for trial in each.trials]
    all_are_graded = all(trial.graded_on for trial in trials)
    scores = comparison.shared_scores(trials)
    head = ["setting", "seed", "steps", "best at step"]
    if all_are_graded:
        head.append("regret")
    if scores:
        head.append("mean score")
    rows = []
    for combination in finished:
        for trial in combination.trials:
            run = trial.history
            row = [combination.name, trial.seed, f"{run.final_steps:,}", f"{run.steps:,}"]
            if all_are_graded:
                row.append(f"{trial.figures['regret']:.3f}")
            if scores:
                row.append(f"{fmean(trial.figures[name] for name in scores):.3f}")
            rows.append(row)
    return TextTable("Each run", head, rows)
