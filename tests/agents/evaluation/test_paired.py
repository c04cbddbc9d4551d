"""The one comparison, on seeded samples from populations whose true difference is known."""

import math

import numpy as np
import pytest
from scipy import stats

from mancala_agents import evaluate, load_positions, make_agent
from mancala_agents.evaluation.stats import intervals, paired
from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.evaluation.stats.paired import Samples, beyond_noise, difference

TRIALS = 400


def samples(values, most=1, on="the same"):
    return Samples(on, np.asarray(values, float).tolist(), most)


def median_width(found, truth):
    """Fail if so many miss that a true 95% is not credible."""
    lows, highs = np.array([(each.low, each.high) for each in found]).T
    assert ((truth < lows) | (highs < truth)).sum() <= stats.binom.ppf(0.99, len(found), 0.05)
    return np.median(highs - lows)


def regrets(spec):
    solved = load_positions("test")
    moves = make_agent(spec).act(solved.boards, np.random.default_rng(0))
    return np.nanmax(solved.values, axis=1) - solved.values[np.arange(len(moves)), moves]


def test_a_result_keeps_each_regret_and_each_score():
    result = evaluate("pretrained", "heuristic", games=40)
    assert result.grade.regrets.values == regrets("pretrained").tolist()
    assert result.grade.regrets.estimate() == result.grade.overall.regret
    (match,) = result.matches
    assert len(match.opening_scores.values) == 20
    assert np.mean(match.opening_scores.values) == pytest.approx(match.score.value)

    other = evaluate("greedy", "heuristic", games=40)
    assert difference(result.grade.regrets, other.grade.regrets).paired
    assert difference(match.opening_scores, other.matches[0].opening_scores).paired
    unlike = evaluate("greedy", "heuristic", games=40, seed=1, sample=1999)
    assert not difference(result.grade.regrets, unlike.grade.regrets).paired
    assert not difference(match.opening_scores, unlike.matches[0].opening_scores).paired


@pytest.mark.parametrize("size", [1, 20, 200, 1000])
def test_a_difference_of_regrets_is_covered(size):
    first, second = regrets("alphabeta:depth=4"), regrets("alphabeta:depth=6")
    rows = np.random.default_rng(0).integers(len(first), size=(TRIALS, size))
    found = [difference(samples(first[each], 14), samples(second[each], 14)) for each in rows]
    ideal = 2 * 1.96 * np.std(first - second) / math.sqrt(size)
    assert median_width(found, np.mean(first - second)) < 1.1 * ideal + 100 / size


def test_pairs_show_a_gain_that_the_two_intervals_hide():
    rng = np.random.default_rng(0)
    before = rng.choice([0, 20], 1000, p=[0.9, 0.1])
    after = before * (rng.random(1000) < 0.8)
    first, second = samples(before, 14), samples(after, 14)
    assert beyond_noise(difference(first, second)) == 1
    assert beyond_noise(difference(second, first)) == -1
    assert beyond_noise(difference(first.estimate(), second.estimate())) == 0


@pytest.mark.parametrize("seeds", [2, 3, pytest.param(10, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kept", [True, False], ids=["samples", "means"])
@pytest.mark.parametrize(
    ("between_seeds", "between_positions", "both"),
    [(0, 1, 0), (0, 0, 1), (0.2, 0, 0.1), (0.07, 1, 1)],
)
def test_a_difference_of_settings_is_covered(seeds, kept, between_seeds, between_positions, both):
    """A setting has weak positions of its own, which all its seeds share."""
    rng, size = np.random.default_rng(0), 200

    def setting(mean):
        table = mean + between_positions * rng.normal(size=size)
        table = table + between_seeds * rng.normal(size=(seeds, 1))
        runs = [samples(row) for row in table + both * rng.normal(size=(seeds, size))]
        return runs if kept else [run.estimate() for run in runs]

    found = [difference(setting(6), setting(5)) for _ in range(TRIALS // 2)]
    width = median_width(found, truth=1)
    variance = 2 * (between_seeds**2 + both**2 / size) / seeds + 2 * between_positions**2 / size
    if kept:
        assert width < 1.3 * 2 * stats.t.ppf(0.975, 1.5 * (seeds - 1)) * math.sqrt(variance)


def test_more_seeds_do_not_average_away_the_luck_of_the_positions():
    first, second = samples(regrets("greedy"), 14), samples(regrets("heuristic"), 14)
    alone = difference(first, second)
    for seeds in (2, 10):
        found = difference([first] * seeds, [second] * seeds)
        assert (found.low, found.high) == pytest.approx((alone.low, alone.high))


def test_bare_means_have_welchs_interval():
    first, second = [1.0, 1.4, 0.9], [2.0, 3.1, 2.2, 2.5]
    test = stats.ttest_ind(first, second, equal_var=False)
    for comparisons in (1, 6):
        runs = ([Estimate(each, None, None) for each in group] for group in (first, second))
        found = difference(*runs, comparisons)
        expected = test.confidence_interval(1 - 0.05 / comparisons)
        assert (found.low, found.high) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("scores", [[1], [0] * 9, [0.5] * 9, [0, 0.25, 1, 1, 0.75]])
def test_a_match_has_the_interval_of_its_share(scores):
    found, expected = paired.match_score(samples(scores)), intervals.share(scores)
    assert vars(found) == pytest.approx(vars(expected))
