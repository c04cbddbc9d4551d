"""What a run's validations show: whether it learned, and whether it is still improving."""

import math
from statistics import fmean
from typing import NamedTuple

from mancala_agents.reports.answers import listed
from mancala_agents.reports.tables import EXPLOITABILITY, SCORE, Curve

# For runs that logged no intervals, the changes that count as more than noise.
_REGRET_RATIO, _REGRET_GAP, _SCORE_GAP = 1.2, 0.05, 0.1
_NEAR_THE_TOP = 0.01


class Progress(NamedTuple):
    text: str
    flat: bool = False  # Whether training brought no gain beyond noise.


class _Point(NamedTuple):
    """One validation: its regret, or else its mean score."""

    steps: int
    figure: str
    value: float
    worse: float  # How far its interval reaches, each way. NaN if it was not logged.
    better: float

    @property
    def merit(self) -> float:
        return -self.value if self.figure == "regret" else self.value

    def beats(self, other: "_Point", *, picked: bool = False) -> bool:
        """Beyond noise. One `picked` as the best of many must clear the other's whole interval."""
        noise = self.worse + other.better if picked else math.hypot(self.worse, other.better)
        if math.isnan(noise):
            relative = (_REGRET_RATIO - 1) * self.value + _REGRET_GAP
            noise = relative if self.figure == "regret" else _SCORE_GAP
        return self.merit - other.merit > noise

    def to(self, later: "_Point") -> str:
        return f"from {self.value:.2f} to {later.value:.2f}"


def judged_by(rows: Curve) -> list[str]:
    """The figures that tell whether a run is doing what it is for."""
    return [EXPLOITABILITY] if "proved" in rows[-1] else _strength(rows)


def _strength(rows: Curve) -> list[str]:
    last = rows[-1] if rows else {}
    return ["regret"] if "regret" in last else [key for key in last if key.startswith(SCORE)]


def _points(rows: Curve) -> list[_Point]:
    keys = _strength(rows)

    def point(row: dict[str, float]) -> _Point:
        down, up = (
            math.hypot(*(row.get(end + key, math.nan) - row[key] for key in keys)) / len(keys)
            for end in ("low_", "high_")
        )
        steps, value = int(row["steps"]), fmean(row[key] for key in keys)
        if keys == ["regret"]:
            return _Point(steps, "regret", value, up, down)
        return _Point(steps, "score", value, down, up)

    return [point(row) for row in rows if keys and row.keys() >= set(keys)]


def fall(rows: Curve, steps: int) -> str | None:
    """How the run ended, if that is clearly worse than it was at this step."""
    points = _points(rows)
    for then in points:
        if then.steps == steps and then.beats(last := points[-1], picked=True):
            verb = "risen" if then.figure == "regret" else "fallen"
            return f"its validation {then.figure} had {verb} {then.to(last)}"
    return None


def of(rows: Curve) -> Progress:
    if rows and "proved" in rows[-1]:  # A repair closes holes, and is not meant to move the rest.
        if rows[-1]["proved"]:
            return Progress("The repair is proved: its last walk found no hole.")
        return Progress("The repair stopped before it was proved.")
    if len(points := _points(rows)) < 2:
        return Progress("It has too few validations to show whether it learned.")
    first, last, peak = points[0], points[-1], max(points, key=lambda point: point.merit)
    opponents = [key.removeprefix(SCORE) for key in rows[-1] if key.startswith(SCORE)]
    figure = "validation regret"
    if last.figure == "score":
        figure = f"{'mean ' * (len(opponents) > 1)}validation score against {listed(opponents)}"
    change = f"its {figure} went {first.to(last)} in {last.steps - first.steps:,} steps"
    if last.beats(first):
        return Progress(f"It learned: {change}. {_lately(points, peak)}")
    if peak.beats(first, picked=True):
        return Progress(
            f"It learned for a while: its {figure} went {first.to(peak)} by step {peak.steps:,}, "
            f"but ended at {last.value:.2f}."
        )
    if first.beats(last):
        return Progress(f"It got worse with training: {change}.", flat=True)
    return Progress(f"It shows no learning: {change}, which is within noise.", flat=True)


def _lately(points: list[_Point], peak: _Point) -> str:
    last = points[-1]
    if peak.beats(last, picked=True):
        return f"It is past its best, which was {peak.value:.2f} at step {peak.steps:,}."
    if last.merit > (last.figure == "score") - _NEAR_THE_TOP:
        return "That is about as good as this figure gets, so it cannot show further gains."
    earlier = min(points[:-1], key=lambda point: abs(point.steps - 2 * last.steps / 3))
    if earlier.steps < last.steps / 3:
        return "It has too few validations to show whether it is still improving."
    change = f"since step {earlier.steps:,}, that went {earlier.to(last)}"
    if last.beats(earlier):
        return f"It is still improving: {change}."
    return f"It is no longer clearly improving: {change}, which is within noise."
