"""What a run's validations show: whether it learned, and whether it is still improving."""

from typing import NamedTuple

from mancala_agents.evaluation.grading import ESTIMATED_REGRET
from mancala_agents.evaluation.stats import paired
from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.evaluation.stats.paired import Difference, Figure, Samples, beyond_noise
from mancala_agents.evaluation.stats.sample_log import SampleLog
from mancala_agents.reports.answers import listed
from mancala_agents.reports.goals import Goal
from mancala_agents.reports.tables import SCORE, MetricRows

_REGRETS = ("regret", ESTIMATED_REGRET)  # A run is judged by the first of these that it logs.
_NEAR_THE_TOP = 0.01
_HOPELESS_SCORE = 0.05
_NOT_PAIRED = "The run kept only means, which cannot tell whether that is beyond noise."


class Progress(NamedTuple):
    text: str
    flat: bool = False  # Whether training brought no gain beyond noise.


class _Point(NamedTuple):
    """One validation: its regret, exact or estimated, or else its mean score."""

    steps: int
    is_regret: bool
    figure: Figure

    @property
    def value(self) -> float:
        return paired.value_of(self.figure)

    @property
    def merit(self) -> float:
        return -self.value if self.is_regret else self.value

    def gain_over(self, other: "_Point", picked_from: int = 1) -> Difference:
        """One that was picked as the best of several has had as many chances to look better."""
        if self.is_regret:
            return paired.difference(other.figure, self.figure, picked_from)
        return paired.difference(self.figure, other.figure, picked_from)

    def beats(self, other: "_Point", picked_from: int = 1) -> bool:
        return beyond_noise(self.gain_over(other, picked_from)) > 0

    def to(self, later: "_Point") -> str:
        return f"from {self.value:.2f} to {later.value:.2f}"


def judged_by(rows: MetricRows, goal: Goal | None) -> list[str]:
    """The figures that tell whether a run is doing what it is for."""
    if goal and goal.is_logged(rows):
        return [goal.figure]
    return _strength_columns(rows)


def _strength_columns(rows: MetricRows) -> list[str]:
    last = rows[-1] if rows else {}
    for regret in _REGRETS:
        if regret in last:
            return [regret]
    return [key for key in last if key.startswith(SCORE)]


def _points(rows: MetricRows, log: SampleLog) -> list[_Point]:
    """Without those that are known to be of other positions or opponents than the last."""
    keys = _strength_columns(rows)
    points = []
    for row in rows:
        if keys and row.keys() >= set(keys):
            samples = log.of_row(row)
            figures = [samples.get(key) or _logged(row, key) for key in keys]
            points.append(_Point(int(row["steps"]), keys[0] in _REGRETS, paired.average(figures)))
    return [each for each in points if not _known_to_differ(each.figure, points[-1].figure)]


def _logged(row: dict[str, float], key: str) -> Estimate:
    return Estimate(row[key], row.get(f"low_{key}"), row.get(f"high_{key}"))


def _known_to_differ(first: Figure, second: Figure) -> bool:
    return isinstance(first, Samples) and isinstance(second, Samples) and first.on != second.on


def fall(rows: MetricRows, log: SampleLog, steps: int) -> str | None:
    """How the run ended, if that is clearly worse than it was at this step."""
    points = _points(rows, log)
    for then in points[:-1]:
        last = points[-1]
        if then.steps == steps and then.beats(last, picked_from=len(points) - 1):
            if then.is_regret:
                return f"its {_name_of_figure(rows)} had risen {then.to(last)}"
            return f"its validation score had fallen {then.to(last)}"
    return None


def of(rows: MetricRows, log: SampleLog, goal: Goal | None = None) -> Progress:
    if goal and goal.is_logged(rows):
        return Progress(goal.missed if goal.is_missed(rows) else goal.reached)
    points = _points(rows, log)
    if len(points) < 2:
        return Progress("It has too few validations to show whether it learned.")

    first, last = points[0], points[-1]
    peak = max(points, key=lambda point: point.merit)
    figure = _name_of_figure(rows)
    change = f"its {figure} went {first.to(last)} in {last.steps - first.steps:,} steps"
    gain = last.gain_over(first)
    if beyond_noise(gain) > 0:
        return Progress(f"It learned: {change}. {_recent_trend(points, peak)}")
    if peak.beats(first, picked_from=len(points) - 1):
        return Progress(
            f"It learned for a while: its {figure} went {first.to(peak)} by step {peak.steps:,}, "
            f"but ended at {last.value:.2f}."
        )
    if beyond_noise(gain) < 0:
        return Progress(f"It got worse with training: {change}.", flat=True)
    if not last.is_regret and max(first.value, last.value) < _HOPELESS_SCORE:
        return Progress(f"Its opponents are too strong to show whether it learned: {change}.")
    if _is_at_the_top(first) and _is_at_the_top(last):
        return Progress(f"It began about as well as validation can show: {change}.")
    if not gain.paired:
        return Progress(f"In training, {change}. {_NOT_PAIRED}")
    return Progress(f"It shows no learning: {change}. {_within_noise(gain)}", flat=True)


def _name_of_figure(rows: MetricRows) -> str:
    keys = _strength_columns(rows)
    if keys == ["regret"]:
        return "validation regret"
    if keys == [ESTIMATED_REGRET]:
        return "estimated regret in validation"
    opponents = listed([key.removeprefix(SCORE) for key in keys])
    score = "mean validation score" if len(keys) > 1 else "validation score"
    return f"{score} against {opponents}"


def _recent_trend(points: list[_Point], peak: _Point) -> str:
    last = points[-1]
    if peak.beats(last, picked_from=len(points) - 1):
        return f"It is past its best, which was {peak.value:.2f} at step {peak.steps:,}."
    if _is_at_the_top(last):
        return "That is about as good as this figure gets, so it cannot show further gains."
    # Compare the end with the validation nearest to two thirds of the way.
    earlier = min(points[:-1], key=lambda point: abs(point.steps - 2 * last.steps / 3))
    if earlier.steps < last.steps / 3:
        return "It has too few validations to show whether it is still improving."
    change = f"since step {earlier.steps:,}, that went {earlier.to(last)}"
    gain = last.gain_over(earlier)
    if beyond_noise(gain) > 0:
        return f"It is still improving: {change}, a gain of {gain.show('.2f')}."
    if beyond_noise(gain) < 0:
        return f"It has lately got worse: {change}."
    if not gain.paired:
        return f"Lately, {change}. {_NOT_PAIRED}"
    return f"It is no longer clearly improving: {change}. {_within_noise(gain)}"


def _is_at_the_top(point: _Point) -> bool:
    return point.value < _NEAR_THE_TOP if point.is_regret else point.value > 1 - _NEAR_THE_TOP


def _within_noise(gain: Difference) -> str:
    return f"That gain of {gain.show('.2f')} is within noise."
