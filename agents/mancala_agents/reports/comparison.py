"""A sweep's settings side by side: their means across seeds, and whether one is really ahead."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

from mancala_agents.evaluation import intervals
from mancala_agents.evaluation.intervals import Estimate
from mancala_agents.reports.history import History
from mancala_agents.reports.tables import SCORE, Table, label, limits


@dataclass(frozen=True)
class Trial:
    """One finished run, with its best checkpoint's figures on the test positions and openings."""

    seed: int
    folder: str  # Inside the sweep's.
    figures: dict[str, float]
    graded_on: str | None
    history: History
    notes: list[str]
    keys: dict[str, Any] = field(default_factory=dict)  # Its config, by dotted key.


@dataclass(frozen=True)
class Combination:
    """One point of a sweep's grid, across its seeds."""

    settings: dict[str, str]
    trials: list[Trial]

    @property
    def name(self) -> str:
        return ", ".join(f"{key}={value}" for key, value in self.settings.items()) or "all runs"

    @property
    def seeds(self) -> int:
        return len(self.trials)

    @property
    def figures(self) -> dict[str, Estimate]:
        """The mean and 95% interval of each figure that every seed has."""
        return {
            name: intervals.mean(self.samples(name), *limits(name))
            for name in (self.trials[0].figures if self.trials else ())
            if all(name in trial.figures for trial in self.trials)
        }

    def samples(self, figure: str) -> list[float]:
        return [trial.figures[figure] for trial in self.trials]

    def table(self) -> Table:
        rows = [(label(figure), estimate.show()) for figure, estimate in self.figures.items()]
        seeds = f"{self.seeds} seed{'s' * (self.seeds != 1)}"
        return Table(f"{self.name} ({seeds})", ("figure", "mean (95% interval)"), rows)


class Verdict(NamedTuple):
    best: str | None
    beyond_noise: bool  # Whether the best is clear of every other setting.
    text: str


def mean_score(trial: Trial) -> float:
    return fmean(value for name, value in trial.figures.items() if name.startswith(SCORE))


def verdict(combinations: Sequence[Combination]) -> Verdict:
    """The best is picked after seeing the results, so the test allows for every possible pair."""
    finished = [each for each in combinations if each.trials]
    trials = [trial for each in finished for trial in each.trials]
    if len(finished) < 2:
        return Verdict(None, False, "")
    if len({trial.history.rules for trial in trials}) > 1:
        return Verdict(None, False, "These settings play by different rules, so none is the best.")
    sets = {trial.graded_on for trial in trials}
    by_regret = len(sets) == 1 and None not in sets
    merits = {
        each.name: [-one.figures["regret"] if by_regret else mean_score(one) for one in each.trials]
        for each in finished
    }
    best, second, *rest = sorted(merits, key=lambda name: -fmean(merits[name]))
    pairs = len(merits) * (len(merits) - 1) // 2
    leads = [intervals.difference(merits[best], merits[name], pairs) for name in (second, *rest)]
    figure = "the lowest mean regret" if by_regret else "the highest mean score"
    text = f"{best} has {figure}. It is ahead of {second} by {leads[0].show()}. "
    if any(lead.low is None for lead in leads):
        return Verdict(best, False, text + "One seed cannot tell whether that is beyond noise.")
    close = sum(lead.low is not None and lead.low <= 0 for lead in leads)
    if not rest:
        text += f"That is {'within' if close else 'beyond'} the noise between seeds."
    elif close:
        text += (
            f"Its lead over {close} of the {len(leads)} others is within the noise between seeds."
        )
    else:
        text += "Its lead over every other setting is beyond the noise between seeds."
    return Verdict(best, not close, text)


def cautions(combinations: Sequence[Combination]) -> list[str]:
    trials = [trial for each in combinations for trial in each.trials]
    found = [note for trial in trials for note in trial.notes]
    found += [note for trial in trials for note in trial.history.cautions(trial.folder)]
    if len({trial.graded_on for trial in trials if trial.graded_on}) > 1:
        found.append("These runs were graded on different positions, so grades do not compare.")
    if unnamed := _unnamed_differences(combinations):
        found.append(f"These runs differ in more than their names say: {', '.join(unnamed)}.")
    return list(dict.fromkeys(found))


def _unnamed_differences(combinations: Sequence[Combination]) -> list[str]:
    """Several commands may have trained into one folder, each with other fixed settings."""
    varied = ["seed", *(key for each in combinations for key in each.settings)]
    configs = [trial.keys for each in combinations for trial in each.trials]
    return [
        key
        for key in (configs[0] if configs else ())
        if not any(f"{key}.".startswith(f"{name}.") for name in varied)
        and any(config.get(key, configs[0][key]) != configs[0][key] for config in configs)
    ]
