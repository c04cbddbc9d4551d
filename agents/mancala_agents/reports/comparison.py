"""A sweep's settings side by side: their means across seeds, and whether one is really ahead."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

from mancala_agents.evaluation.stats import intervals, paired
from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.evaluation.stats.paired import Figure, Samples
from mancala_agents.reports.answers import listed
from mancala_agents.reports.history import EXACT, TrainingHistory, no_gain
from mancala_agents.reports.tables import SCORE, TextTable, label, limits
from mancala_env.game.rules import total_stones

_MEASURE_AGAIN = (
    "Some runs kept only their means, so this is less precise than a comparison in pairs. "
    "To measure them again, delete their result.json and repeat the command."
)
_ABOUT_EQUAL = 1.25  # The largest ratio between two amounts of play that goes unremarked.


@dataclass(frozen=True)
class Trial:
    """One run. In a sweep, its figures are its best checkpoint's, on the test set and openings."""

    seed: int
    folder: str  # Inside the sweep's.
    figures: dict[str, float]
    graded_on: str | None
    history: TrainingHistory
    notes: list[str]
    keys: dict[str, Any] = field(default_factory=dict)  # Its config, by dotted key.
    estimates: dict[str, Estimate] = field(default_factory=dict)  # `figures`, with their intervals.
    parameters: int | None = None
    samples: dict[str, Samples] = field(default_factory=dict, repr=False)  # Behind `figures`.

    def estimate(self, figure: str) -> Estimate:
        return self.estimates.get(figure, Estimate(self.figures[figure], None, None))


@dataclass(frozen=True)
class Combination:
    """One point of a sweep's grid, across its seeds."""

    settings: dict[str, str]
    trials: list[Trial]
    title: str = ""  # For seeds that are from no sweep, and so have no settings to go by.

    @property
    def name(self) -> str:
        if self.title:
            return self.title
        return ", ".join(f"{key}={value}" for key, value in self.settings.items()) or "all runs"

    @property
    def seeds(self) -> int:
        return len(self.trials)

    @property
    def figures(self) -> dict[str, Estimate]:
        """The mean and 95% interval of each figure that every seed has."""
        means = {}
        for name in _shared_figures(self.trials):
            estimates = [trial.estimate(name) for trial in self.trials]
            means[name] = intervals.across_seeds(estimates, *limits_in(self.trials, name))
        return means

    def samples(self, figure: str) -> list[float]:
        return [trial.figures[figure] for trial in self.trials]

    def table(self) -> TextTable:
        rows = [(label(figure), estimate.show()) for figure, estimate in self.figures.items()]
        seeds = "1 seed" if self.seeds == 1 else f"{self.seeds} seeds"
        return TextTable(f"{self.name} ({seeds})", ("figure", "mean (95% interval)"), rows)


class Verdict(NamedTuple):
    best: str | None
    beyond_noise: bool  # Whether the best is clear of every other setting.
    text: str


def _shared_figures(trials: Sequence[Trial]) -> list[str]:
    if not trials:
        return []
    return [name for name in trials[0].figures if all(name in trial.figures for trial in trials)]


def limits_in(trials: Sequence[Trial], figure: str) -> tuple[float, float]:
    """The range that a mean of these runs can have. A few seeds' interval can be far wider."""
    least, most = limits(figure, max(total_stones(trial.history.rules) for trial in trials))
    if figure == "regret" and all(figure in trial.samples for trial in trials):
        # No agent does worse than one that always plays the worst move.
        worst_play = max(trial.samples[figure].most for trial in trials)
        own_ends = [trial.estimate(figure).high or trial.figures[figure] for trial in trials]
        most = max(worst_play, *own_ends)
    return least, most


def shared_scores(trials: Sequence[Trial]) -> list[str]:
    """Scores compare only against the opponents that every run met."""
    return [name for name in _shared_figures(trials) if name.startswith(SCORE)]


def opponents(scores: Sequence[str]) -> str:
    return ", ".join(name.removeprefix(SCORE) for name in scores)


def mean_of(trial: Trial, figures: Sequence[str]) -> Figure:
    return paired.average([trial.samples.get(name) or trial.estimate(name) for name in figures])


def ranked_by(trials: Sequence[Trial]) -> list[str]:
    is_graded = all(trial.graded_on for trial in trials)
    return ["regret"] if is_graded and _graded_alike(trials) else shared_scores(trials)


def _graded_alike(trials: Sequence[Trial]) -> bool:
    """Two sets may have one name and one size, if each run's own positions were left out."""
    names = {trial.graded_on for trial in trials if trial.graded_on}
    digests = {trial.samples["regret"].on for trial in trials if "regret" in trial.samples}
    return len(names) < 2 and len(digests) < 2


def verdict(combinations: Sequence[Combination], if_unpaired: str = _MEASURE_AGAIN) -> Verdict:
    finished = [each for each in combinations if each.trials]
    trials = [trial for each in finished for trial in each.trials]
    if len(finished) < 2:
        return Verdict(None, False, "")
    if len({trial.history.rules for trial in trials}) > 1:
        return Verdict(None, False, "These settings play by different rules, so none is the best.")
    figures = ranked_by(trials)
    if figures == ["regret"]:
        claim = f"the lowest mean regret on {trials[0].graded_on}"
    elif figures:
        claim = f"the highest mean score against {opponents(figures)}"
    else:
        text = "These settings share no test positions and no opponent, so none is the best."
        return Verdict(None, False, text)
    runs = {each.name: [mean_of(trial, figures) for trial in each.trials] for each in finished}
    least, most = limits_in(trials, figures[0])
    found = _ranked(runs, claim, if_unpaired, widest_gap=most - least, lowest=figures == ["regret"])
    left_out = [each.name for each in combinations if not each.trials]
    if left_out:
        return found._replace(text=f"{found.text} No run finished for {'; '.join(left_out)}.")
    return found


def _ranked(
    runs: Mapping[str, Sequence[Figure]],
    claim: str,
    if_unpaired: str,
    *,
    widest_gap: float,
    lowest: bool,
) -> Verdict:
    """The best is picked after seeing the results, so the test allows for every possible pair."""
    means = {name: fmean(map(paired.value_of, runs[name])) for name in runs}
    best, *others = sorted(means, key=means.__getitem__, reverse=not lowest)
    tied = [name for name in means if round(means[name] - means[best], 3) == 0]
    if len(tied) > 1:
        return Verdict(best, False, f"{listed(tied)} tie for {claim}.")

    pairs = math.comb(len(runs), 2)
    if lowest:
        leads = [paired.difference(runs[other], runs[best], pairs) for other in others]
    else:
        leads = [paired.difference(runs[best], runs[other], pairs) for other in others]
    lead_over_next = leads[0].within(-widest_gap, widest_gap)
    text = f"{best} has {claim}. It is ahead of {others[0]} by {lead_over_next.show()}"
    if pairs > 1 and leads[0].low is not None:
        text += f", allowing for all {pairs} pairs of settings"
    if any(lead.low is None for lead in leads):
        seeds = "One seed" if min(map(len, runs.values())) < 2 else "Seeds that all agree"
        return Verdict(best, False, f"{text}. {seeds} cannot tell whether that is beyond noise.")

    close = sum(paired.beyond_noise(lead) <= 0 for lead in leads)
    if len(leads) == 1:
        text += f". That is {'within' if close else 'beyond'} the noise"
    elif close:
        text += f". Its lead over {close} of the {len(leads)} others is within the noise"
    else:
        text += ". Its lead over every other setting is beyond the noise"
    text += " of the seeds and the test."
    if not all(lead.paired for lead in leads):
        text += f" {if_unpaired}"
    return Verdict(best, not close, text)


def cautions(combinations: Sequence[Combination]) -> list[str]:
    trials = [trial for each in combinations for trial in each.trials]
    found = [note for trial in trials for note in trial.notes]
    flat = [trial.folder for trial in trials if trial.history.is_flat]
    if flat:
        found.append(no_gain(flat))
    found += [note for trial in trials for note in trial.history.setbacks(trial.folder)]
    if not _graded_alike(trials):
        found.append("These runs were graded on different positions, so grades do not compare.")
    bounds = sum(trial.history.measured.get(EXACT) == 0 for trial in trials)
    if bounds:
        found.append(
            f"In {bounds} of the {len(trials)} runs, exploitability is only a lower bound. "
            "A larger evaluation.exploit may find more."
        )
    if all(trial.history.config.get("steps") for trial in trials):
        found += unequal_play(combinations)  # Equal steps may pass for equal play.
    if unnamed := _unnamed_differences(combinations):
        found.append(f"These runs differ in more than their names say: {', '.join(unnamed)}.")
    return list(dict.fromkeys(found))


def unequal_play(combinations: Sequence[Combination]) -> list[str]:
    """A note, if some settings have had far more moves than others."""
    for column in ("moves", "simulated_moves"):
        means = {}
        for each in combinations:
            last_rows = [trial.history.rows[-1] for trial in each.trials if trial.history.rows]
            if last_rows and all(column in row for row in last_rows):
                means[each.name] = fmean(row[column] for row in last_rows)
        names = sorted(means, key=means.__getitem__)
        if names and means[names[-1]] > _ABOUT_EQUAL * means[names[0]]:
            fewest, most = names[0], names[-1]
            return [
                f"These runs are not ranked at equal play: {most} had {means[most]:,.0f} "
                f"{column.replace('_', ' ')}, and {fewest} had {means[fewest]:,.0f}. "
                "The curves compare them at equal amounts."
            ]
    return []


def _unnamed_differences(combinations: Sequence[Combination]) -> list[str]:
    """Several commands may have trained into one folder, each with other fixed settings."""
    varied = ["seed", *(key for each in combinations for key in each.settings)]
    configs = [trial.keys for each in combinations for trial in each.trials]
    if not configs:
        return []
    unnamed = []
    for key, value in configs[0].items():
        is_varied = any(key == name or key.startswith(f"{name}.") for name in varied)
        if not is_varied and any(config.get(key, value) != value for config in configs):
            unnamed.append(key)
    return unnamed
