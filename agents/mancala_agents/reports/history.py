"""How an agent was trained, and what a reader of its figures should know about that."""

import csv
import io
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mancala_agents.evaluation.results import Origin
from mancala_agents.evaluation.stats.sample_log import SampleLog
from mancala_agents.network import checkpoint
from mancala_agents.reports import goals, progress
from mancala_agents.reports.goals import Goal
from mancala_agents.reports.tables import EXPLOITABILITY, MetricRows
from mancala_agents.storage.files import newest
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules, as_rules
from mancala_env.text_files import read_text

METRICS = "metrics.csv"
REPORT = "report.html"
EXACT = "exploitability_exact"  # 0 in a row whose exploitability is only a lower bound.


@dataclass(frozen=True)
class TrainingHistory:
    """A run's config and metrics, and which of its checkpoints a report measures."""

    config: dict[str, Any]
    rules: Rules
    steps: int  # Of the checkpoint that was measured.
    rows: MetricRows  # Empty if the checkpoint has left its run folder.
    header: checkpoint.Header | None = None  # That checkpoint's.
    samples: SampleLog = field(default_factory=SampleLog)  # Behind the rows.
    goal: Goal | None = None
    is_tracked: bool = False  # Whether the user's own loop trained it.
    positions_digest: str = ""  # Of its validation positions, if it has no samples to say so.

    @property
    def budget(self) -> str:
        limits = []
        if steps := self.config.get("steps"):
            limits.append(f"{steps:,} steps")
        if minutes := self.config.get("minutes"):
            limits.append("1 minute" if minutes == 1 else f"{minutes:g} minutes")
        return " or ".join(limits)

    @property
    def looks_ahead(self) -> bool:
        """Whether its network values the position after each move, as an estimator does."""
        if self.header:
            return self.header.is_estimator
        return bool(self.config.get("network", {}).get("kind") == "estimator")

    @property
    def final_steps(self) -> int:
        return max([self.steps, *(int(row["steps"]) for row in self.rows)])

    @property
    def minutes(self) -> float:
        return self.rows[-1].get("minutes", 0) if self.rows else 0

    @property
    def measured(self) -> dict[str, float]:
        """The row of the checkpoint that was measured, or an empty one."""
        return next((row for row in self.rows if row["steps"] == self.steps), {})

    def describe(self) -> str:
        facts = {key: self.config.get(key) for key in ("algorithm", "seed", "reward", "start_from")}
        facts |= {"rules": self.rules, "budget": self.budget or None}
        known = (f"{key} {value}" for key, value in facts.items() if value is not None)
        text = f"Trained with {'; '.join(known)}."
        if self.rows:
            minutes = self.minutes
            time = f"{minutes:.1f} minutes" if minutes >= 1 else f"{60 * minutes:.1f} seconds"
            text += f" The run took {self.final_steps:,} steps in {time}."
        if EXPLOITABILITY in self.measured:
            stones = self.measured[EXPLOITABILITY]
            bound = "" if self.measured.get(EXACT) else "at least "
            text += (
                f" Validation put the network's exploitability at {bound}{stones:g} stones: "
                "an opponent who knows how it plays beats it by that many, as a mean of both seats."
            )
        return text

    @property
    def is_flat(self) -> bool:
        """Whether training brought no gain. If the start is best, `setbacks` says so instead."""
        return self.steps > 0 and progress.of(self.rows, self.samples, self.goal).flat

    def cautions(self, name: str) -> list[str]:
        """What the measured checkpoint hides about the run that it came from."""
        found = [no_gain([name])] if self.is_flat else []
        return found + self.setbacks(name)

    def setbacks(self, name: str) -> list[str]:
        found = []
        measured = self.measured
        total = f"{self.final_steps:,}"
        if self.goal and self.goal.is_missed(self.rows):
            found.append(f"{name} {self.goal.caution}")
        if not measured or measured is self.rows[-1]:
            return found
        if self.steps == 0:
            start = self.config.get("start_from") or "an untrained network"
            found.append(
                f"{name}: the start is still the best checkpoint. {total} steps of training did "
                f"not improve on it, so these figures are those of {start}."
            )
        if fall := progress.fall(self.rows, self.samples, self.steps):
            found.append(
                f"{name} got worse after step {self.steps:,}, which is the step measured here. "
                f"By the end, at step {total}, {fall}."
            )
        return found


def way_of_playing(groups: Mapping[str, Sequence[TrainingHistory]]) -> str:
    """A sentence on how the networks chose their moves. A group is a run or a setting's seeds."""
    ours = {name: runs for name, runs in groups.items() if not runs[0].is_tracked}
    ahead = [name for name, runs in ours.items() if any(run.looks_ahead for run in runs)]
    where = f"In {'; '.join(ahead)}, the network looks one move ahead."
    if len(ours) < len(groups):  # Nothing tells whether a user's agent searches.
        return where if ahead else ""
    if not ahead:
        return "The network plays without search."
    if len(ahead) == len(groups):
        return "The network looks one move ahead."
    return f"{where} The rest play without search."


def no_gain(names: Sequence[str]) -> str:
    return f"Training brought no gain beyond the noise of validation in {'; '.join(names)}."


def of_origin(origin: Origin) -> TrainingHistory:
    header = None if origin.file == "pretrained" else checkpoint.header(Path(origin.file))
    config = header.config if header else {"algorithm": origin.algorithm, "seed": origin.seed}
    rows = []
    samples = SampleLog()
    goal = None
    if origin.run and (Path(origin.run) / METRICS).exists():
        try:
            rows = [row for row in read_metrics(Path(origin.run)) if "steps" in row]
            samples = SampleLog.read(Path(origin.run))
            goal = goals.read(Path(origin.run), origin.algorithm)
        except InputError as error:  # The games have been played by now, and must not be lost.
            warnings.warn(f"the learning curves are left out: {error}", stacklevel=1)
    return TrainingHistory(
        config, as_rules(origin.rules), origin.steps, rows, header, samples, goal
    )


def rows_by_steps(folder: Path) -> MetricRows:
    """There is at least one. A spreadsheet may have sorted them, or added empty ones."""
    rows = [row for row in read_metrics(folder) if row]
    if not rows or not all("steps" in row and "minutes" in row for row in rows):
        raise InputError(f"{folder / METRICS} must have rows, each with its steps and minutes")
    return sorted(rows, key=lambda row: row["steps"])


def read_metrics(folder: Path) -> MetricRows:
    rows = csv.DictReader(io.StringIO(read_text(newest(folder / METRICS), 1 << 28)))
    try:
        return [{key: float(value) for key, value in row.items() if value} for row in rows]
    except (ValueError, TypeError) as error:
        raise InputError(f"{folder / METRICS}, line {rows.line_num}: {error}") from None
