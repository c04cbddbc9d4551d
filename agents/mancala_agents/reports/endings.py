"""Any run as a sweep's trial, by its last validation.

Its best validation would flatter it, since those same positions picked that one.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.evaluation.stats.sample_log import SampleLog
from mancala_agents.reports import curves
from mancala_agents.reports.comparison import Trial
from mancala_agents.reports.history import TrainingHistory, rows_by_steps
from mancala_agents.reports.tables import is_figure
from mancala_agents.storage import tracked_runs


def trial(
    history: TrainingHistory,
    name: str,
    seed: int,
    notes: Sequence[str] = (),
    keys: dict[str, Any] | None = None,
) -> Trial:
    last = history.rows[-1]
    figures = {figure: value for figure, value in last.items() if is_figure(figure)}
    return Trial(
        seed=seed,
        folder=name,
        figures=figures,
        graded_on=curves.graded_on(history),
        history=history,
        notes=list(notes),
        keys=keys or {},
        estimates={
            figure: Estimate(value, last.get(f"low_{figure}"), last.get(f"high_{figure}"))
            for figure, value in figures.items()
        },
        samples=history.samples.of_row(last),
    )


def of_tracked(folder: Path, name: str, seed: int = 0) -> Trial:
    about = tracked_runs.read(folder)
    assert about  # Callers have found its file.
    rows = rows_by_steps(folder)
    history = TrainingHistory(
        config={"algorithm": about.agent},
        rules=about.rules,
        steps=int(rows[-1]["steps"]),
        rows=rows,
        samples=SampleLog.read(folder),
        is_tracked=True,
    )
    return trial(history, name, seed, about.notes)
