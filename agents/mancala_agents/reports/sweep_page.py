"""A sweep's report, and its charts as files."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from urllib.parse import quote

from mancala_agents.reports import charts, comparison, curves, layout
from mancala_agents.reports.comparison import Combination
from mancala_agents.reports.history import way_of_playing
from mancala_agents.reports.tables import SCORE, Table, label, limits
from mancala_agents.storage.files import write_text

CHARTS = "charts"
_MOST_DRAWN = 12  # More settings than this cannot be told apart in one chart.
_COLUMNS = 3


def write_sweep_report(
    path: Path, config: str, combinations: Sequence[Combination], notes: Sequence[str]
) -> None:
    """Write the page, and each of its charts into a folder beside it."""
    finished = [each for each in combinations if each.trials]
    verdict = comparison.verdict(combinations)
    drawn = sorted(finished, key=lambda each: each.name != verdict.best)[:_MOST_DRAWN]
    drawn = [each for each in finished if each in drawn]
    colours = charts.palette(each.name for each in drawn)
    notes = [*notes, *comparison.cautions(finished)]
    if len(drawn) < len(finished):
        notes.append(f"The charts show {len(drawn)} of the {len(finished)} settings.")

    figures = list({figure: None for each in drawn for figure in each.figures})
    results = {figure: _across_seeds(figure, drawn, colours) for figure in figures}
    histories = {each.name: [trial.history for trial in each.trials] for each in drawn}
    sections = curves.sections(histories, colours)
    files = dict(results)
    for number, section in enumerate(sections, 1):
        prefix = "curve" if number == 1 else f"curve-{number}"
        for panel in section.panels:
            suffix = f"-by-{panel.across}" * (panel.across != "steps")
            files[f"{prefix}-{panel.figure}{suffix}"] = panel.draw(legend=True)
    _write_charts(path.with_name(CHARTS), files)

    trials = [trial for each in finished for trial in each.trials]
    scores = [each for each in figures if each.startswith(SCORE)]
    best = (verdict.best, comparison.ranked_by(trials)) if verdict.beyond_noise else (None, [])
    layout.write(
        path,
        "sweep.html",
        title=f"Sweep of {config}",
        facts=_facts(finished) if finished else {},
        notes=notes,
        verdict=verdict,
        colours=colours,
        several_seeds=any(each.seeds > 1 for each in finished),
        figures=figures,
        grades=_results(
            [each for each in figures if each not in scores], combinations, results, best
        ),
        scores=_results(scores, combinations, results, best),
        curves=sections,
        runs=_runs(finished),
        opponents=comparison.opponents(comparison.shared_scores(trials)),
        links=[quote(f"{trial.folder}/{path.name}") for trial in trials],
    )


def _across_seeds(figure: str, drawn: Sequence[Combination], colours: Mapping[str, str]) -> str:
    rows = [
        charts.Range(each.name, colours[each.name], each.figures[figure], each.samples(figure))
        for each in drawn
        if figure in each.figures
    ]
    even = 0.5 if figure.startswith(SCORE) else None
    return charts.ranges(label(figure), rows, limits(figure), even)


def _write_charts(folder: Path, files: Mapping[str, str]) -> None:
    folder.mkdir(exist_ok=True)
    for name, svg in files.items():
        write_text(folder / (re.sub(r"[^\w=-]", "_", name, flags=re.ASCII)[:200] + ".svg"), svg)


def _facts(finished: Sequence[Combination]) -> dict[str, str]:
    def distinct(values: Iterable[object]) -> str:
        return "; ".join(dict.fromkeys(map(str, values)))

    trials = [trial for each in finished for trial in each.trials]
    steps = sorted({trial.history.final_steps for trial in trials})
    runs = {each.name: [trial.history for trial in each.trials] for each in finished}
    return {
        "Rules": distinct(trial.history.rules for trial in trials),
        "Algorithm": distinct(trial.history.config["algorithm"] for trial in trials),
        "Budget of a run": distinct(trial.history.budget for trial in trials),
        "Steps taken": " to ".join(f"{each:,}" for each in sorted({steps[0], steps[-1]})),
        "Training seeds": ", ".join(map(str, sorted({trial.seed for trial in trials}))),
        "Measured": f"Each run's best checkpoint. {way_of_playing(runs)}",
        "Graded on": distinct(trial.graded_on or "not graded" for trial in trials),
    }


def _results(
    figures: Sequence[str],
    combinations: Sequence[Combination],
    drawn: Mapping[str, str],
    best: tuple[str | None, Sequence[str]],
) -> list[tuple[dict[str, str], Table, tuple[str | None, str] | None]]:
    """Charts with their table, a few figures at a time so that no table outgrows the page.

    `best` is a setting that is clearly ahead, and by which figures. Only their tables mark it.
    """
    means, (leader, deciding) = [(each, each.figures) for each in combinations], best
    mark = leader, "best by regret" if "regret" in deciding else "best by mean score"
    blocks = []
    for first in range(0, len(figures), _COLUMNS):
        names = figures[first : first + _COLUMNS]
        rows = [
            (
                each.name,
                each.seeds,
                *(mean[n].show() if n in mean else "not measured" for n in names),
            )
            for each, mean in means
        ]
        table = Table("", ("setting", "seeds", *map(label, names)), rows)
        marked = mark if set(names) & set(deciding) else None
        blocks.append(({name: drawn[name] for name in names}, table, marked))
    return blocks


def _runs(finished: Sequence[Combination]) -> Table:
    trials = [trial for each in finished for trial in each.trials]
    graded, scores = all(trial.graded_on for trial in trials), comparison.shared_scores(trials)
    rows = [
        (
            each.name,
            trial.seed,
            f"{trial.history.final_steps:,}",
            f"{trial.history.steps:,}",
            *([f"{trial.figures['regret']:.3f}"] if graded else []),
            *([f"{fmean(trial.figures[name] for name in scores):.3f}"] if scores else []),
        )
        for each in finished
        for trial in each.trials
    ]
    head = "setting", "seed", "steps", "best at step", *["regret"] * graded
    return Table("Each run", (*head, *["mean score"] * bool(scores)), rows)
