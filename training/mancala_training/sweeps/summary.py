"""A sweep's results across seeds, as data and as CSV."""

import json
from itertools import groupby
from pathlib import Path

from mancala_agents.evaluation import intervals
from mancala_agents.reports.tables import SCORE, Combination
from mancala_env.text_files import read_text
from mancala_training.run import folder as run_folder
from mancala_training.sweeps.jobs import RESULT, is_done
from mancala_training.sweeps.plan import Job


def summarise(jobs: list[Job]) -> list[Combination]:
    combinations = []
    for settings, group in groupby(jobs, key=lambda job: job.settings):
        done = [job for job in group if is_done(job)]
        by_seed = [_figures(job.folder / RESULT) for job in done]
        figures = {
            name: _across_seeds(name, [each[name] for each in by_seed])
            for name in (by_seed[0] if by_seed else ())
        }
        curves = [run_folder.read_metrics(job.folder) for job in done]
        combinations.append(Combination(settings, len(done), figures, curves))
    return combinations


def _across_seeds(name: str, values: list[float]) -> intervals.Estimate:
    """With few seeds, Student's interval reaches past what the figure can be."""
    mean = intervals.mean(values)
    if mean.low is None or mean.high is None:
        return mean
    high = mean.high if name == "regret" else min(mean.high, 1.0)
    return intervals.Estimate(mean.value, max(mean.low, 0.0), high)


def _figures(path: Path) -> dict[str, float]:
    result = json.loads(read_text(path, 1 << 24))
    figures = {}
    if grade := result["grade"]:
        figures = {name: grade["overall"][name] for name in ("outcome_kept", "optimal", "regret")}
    figures |= {SCORE + match["opponent"]: match["score"] for match in result["matches"]}
    return {name: estimate["value"] for name, estimate in figures.items()}


def write_table(path: Path, combinations: list[Combination]) -> None:
    rows = [
        {key: _inert(value) for key, value in each.settings.items()}
        | {"seeds": each.seeds}
        | {
            name + suffix: end
            for name, mean in each.figures.items()
            for suffix, end in (("", mean.value), ("_low", mean.low), ("_high", mean.high))
        }
        for each in combinations
    ]
    run_folder.write_csv(path, rows)


def _inert(text: str) -> str:
    """Keep a spreadsheet from running a user's text as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
