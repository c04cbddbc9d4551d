"""How an agent was trained, and what a reader of its figures should know about that."""

import csv
import io
import warnings
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from mancala_agents.evaluation.results import Origin
from mancala_agents.network import checkpoint
from mancala_agents.reports.tables import EXPLOITABILITY, SCORE, Curve
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules, as_rules
from mancala_env.text_files import read_text

METRICS = "metrics.csv"
EXACT = "exploitability_exact"  # 0 in a row whose exploitability is only a lower bound.
# A run has fallen back if it ends this far behind its best, which is more than validation's noise.
_REGRET_RATIO, _REGRET_GAP, _SCORE_GAP = 1.2, 0.05, 0.1


@dataclass(frozen=True)
class History:
    config: dict[str, Any]
    rules: Rules
    steps: int  # Of the checkpoint that was measured.
    rows: Curve  # Empty if the checkpoint has left its run folder.

    @property
    def budget(self) -> str:
        steps, minutes = self.config.get("steps"), self.config.get("minutes")
        limits = [f"{steps:,} steps"] if steps else []
        limits += [f"{minutes:g} minute{'s' * (minutes != 1)}"] if minutes else []
        return " or ".join(limits)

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
        if (stones := self.measured.get(EXPLOITABILITY)) is not None:
            bound = "" if self.measured.get(EXACT) else "at least "
            text += f" This checkpoint's exploitability is {bound}{stones:g} stones."
        return text

    def cautions(self, name: str) -> list[str]:
        """What the measured checkpoint hides about the run that it came from."""
        found, measured, total = list[str](), self.measured, f"{self.final_steps:,}"
        if (
            self.rows
            and {"holes", "proved"} <= self.rows[-1].keys()
            and not self.rows[-1]["proved"]
        ):
            found.append(f"{name} is not proved: its repair stopped first.")
        if not measured or measured is self.rows[-1]:
            return found
        if self.steps == 0:
            start = self.config.get("start_from") or "an untrained network"
            found.append(
                f"{name}: the start is still the best checkpoint. {total} steps of training did "
                f"not improve on it, so these figures are those of {start}."
            )
        if fall := _fall(measured, self.rows[-1]):
            found.append(
                f"{name} got worse after step {self.steps:,}, which is the step measured here. "
                f"By the end, at step {total}, {fall}."
            )
        return found


def _fall(best: dict[str, float], last: dict[str, float]) -> str | None:
    if "regret" in best and "regret" in last:
        before, after = best["regret"], last["regret"]
        worse = after > before * _REGRET_RATIO + _REGRET_GAP
        return f"its validation regret had risen from {before:.2f} to {after:.2f}" * worse or None
    scores = [key for key in best if key.startswith(SCORE) and key in last]
    before, after = (fmean([row[key] for key in scores] or [0]) for row in (best, last))
    worse = after < before - _SCORE_GAP
    return f"its validation score had fallen from {before:.2f} to {after:.2f}" * worse or None


def of_origin(origin: Origin) -> History:
    config: dict[str, Any] = {"algorithm": origin.algorithm, "seed": origin.seed}
    if origin.file != "pretrained":
        config = checkpoint.header(Path(origin.file)).config
    rows = []
    if origin.run and (Path(origin.run) / METRICS).exists():
        try:
            rows = [row for row in read_metrics(Path(origin.run)) if "steps" in row]
        except InputError as error:  # The games have been played by now, and must not be lost.
            warnings.warn(f"the learning curves are left out: {error}", stacklevel=1)
    return History(config, as_rules(origin.rules), origin.steps, rows)


def read_metrics(folder: Path) -> Curve:
    rows = csv.DictReader(io.StringIO(read_text(folder / METRICS, 1 << 28)))
    try:
        return [{key: float(value) for key, value in row.items() if value} for row in rows]
    except (ValueError, TypeError) as error:
        raise InputError(f"{folder / METRICS}, line {rows.line_num}: {error}") from None
