"""Each kind of interval, on seeded samples from a population whose true figure is known."""

import math
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from mancala_agents.evaluation.grading import mean_regret
from mancala_agents.evaluation.match import Entrant, play_match
from mancala_agents.evaluation.openings.drawing import draw
from mancala_agents.evaluation.stats import intervals
from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.evaluation.stats.ratings import Ratings, lead
from mancala_agents.players.specs import make_agent
from mancala_agents.storage import positions
from mancala_env import Rules

TRIALS = 400


def check(found, truth, least=-math.inf, most=math.inf):
    """Fail if so many miss that a true 95% is not credible. Return the median width."""
    values, lows, highs = np.array([(each.value, each.low, each.high) for each in found], float).T
    lows, highs = np.where(np.isnan(lows), least, lows), np.where(np.isnan(highs), most, highs)
    assert ((least <= lows) & (lows <= values) & (values <= highs) & (highs <= most)).all()
    assert (lows < highs).all()
    assert ((truth < lows) | (highs < truth)).sum() <= stats.binom.ppf(0.99, len(found), 0.05)
    return np.median(highs - lows)


def ideal_width(spread, size):
    """Of an interval that is told the population's standard deviation."""
    return 2 * 1.96 * spread / math.sqrt(size)


@pytest.mark.parametrize("size", [1, 2, 5, 20, 2000])
def test_a_share_has_clopper_and_pearsons_interval(size):
    for hits in {0, 1, size // 3, size - 1, size}:
        found = intervals.share(np.arange(size) < hits)
        expected = stats.binomtest(hits, size).proportion_ci()
        assert (found.low, found.high) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("pairs", [1, 3, 10, 100])
@pytest.mark.parametrize(
    "chances",  # Of 0, 0.5, 1, 1.5 and 2 points from a pair of games.
    [(0.25, 0, 0.5, 0, 0.25), (0, 0, 0.97, 0, 0.03), (0.02, 0, 0, 0, 0.98), (0, 0, 0.1, 0.1, 0.8)],
)
def test_a_score_is_covered(chances, pairs):
    scores = np.linspace(0, 1, 5)
    samples = np.random.default_rng(0).choice(scores, (TRIALS, pairs), p=chances)
    width = check([intervals.share(each) for each in samples], scores @ chances, 0, 1)
    assert width < ideal_width(samples.std(), pairs) + 4 / pairs


@pytest.mark.parametrize(
    "spec",
    [
        "random",
        "pretrained",
        pytest.param("pretrained:simulations=50", marks=pytest.mark.slow),
        pytest.param("alphabeta:depth=14", marks=pytest.mark.slow),
        "seldom the worst move",
    ],
)
def test_regret_is_covered(spec):
    rng, solved = np.random.default_rng(0), positions.shipped(Rules(), "test")
    values = solved.values
    best = np.nanmax(values, axis=1)
    stakes = best - np.nanmin(values, axis=1)
    if spec == "seldom the worst move":
        regret = stakes * (rng.random(len(best)) < 0.005)
    else:
        regret = best - values[np.arange(len(best)), make_agent(spec).act(solved.boards, rng)]
    endgames = np.flatnonzero(solved.boards[:, [6, 13]].sum(axis=1) >= 32)
    for population in (np.arange(len(regret)), endgames):
        truth = regret[population].mean()
        for size in (1, 20, 200, 2000):
            samples = rng.choice(population, (TRIALS, size))
            found = [mean_regret(regret[rows], stakes[rows], 48) for rows in samples]
            width = check(found, truth, least=0)
            assert width < 1.1 * ideal_width(regret[samples].std(), size) + 60 / size


def real_margins():
    entrants = (Entrant(spec, make_agent(spec)) for spec in ("heuristic", "random"))
    return play_match(*entrants, [each.state for each in draw(Rules(), 500, 0, moves=5)], 0).margins


@pytest.mark.parametrize(
    "population",
    [
        lambda: real_margins().mean(axis=1),
        lambda: real_margins()[:, 0],  # Single games from one seat, as in an exploit.
        lambda: np.zeros(1),
        lambda: np.repeat([0, 20], [97, 3]),
        lambda: np.repeat([40, -30], [95, 5]),
    ],
    ids=["pairs", "single games", "all equal", "nearly all equal", "skewed"],
)
def test_a_margin_is_covered(population):
    rng, margins = np.random.default_rng(0), population()
    for size in (1, 2, 10, 30, 200):
        found = [intervals.mean(each, -48, 48) for each in rng.choice(margins, (TRIALS, size))]
        width = check(found, margins.mean(), -48, 48)
        assert width < ideal_width(margins.std(), size) + 4 * 96 / size


def fit_elo(scores, anchor):
    ratings = Ratings(scores, anchor)
    return [ratings.elo(each) for each in ratings.entrants]


def round_robin(rng, truth, pairs, alike=False):
    """If `alike`, the two games of an opening always have the same winner."""
    games = 1 if alike else 2
    return {
        (a, b): rng.binomial(games, 1 / (1 + 10 ** ((truth[b] - truth[a]) / 400)), pairs) / games
        for a, b in combinations(range(len(truth)), 2)
    }


@pytest.mark.parametrize(
    ("truth", "pairs", "alike", "widest"),
    [
        ([0, 100], 100, False, 110),
        ([0, 100], 50, True, 230),
        ([0, 200], 3, False, 900),
        ([0, 0], 1, False, math.inf),
        ([0, 700], 100, False, 600),
        ([0, 1500], 100, False, math.inf),
        pytest.param([0, 100, 300], 100, False, 110, marks=pytest.mark.slow),
        pytest.param([0, 1200, 1300, 1400], 100, False, math.inf, marks=pytest.mark.slow),
        pytest.param([0, 300, 500, 800, 1100, 1300], 100, False, 200, marks=pytest.mark.slow),
    ],
)
def test_elo_is_covered(truth, pairs, alike, widest):
    rng = np.random.default_rng(0)
    found = [
        Ratings(round_robin(rng, truth, pairs, alike), 0).elo(len(truth) - 1) for _ in range(100)
    ]
    assert check(found, truth[-1]) <= widest


@pytest.mark.parametrize(
    ("truth", "pairs", "alike", "widest"),
    [
        ([0, 1200, 1300], 100, False, 120),
        pytest.param([0, 300, 900, 900], 30, True, 300, marks=pytest.mark.slow),
        pytest.param([0, 100, 200, 300], 5, False, 700, marks=pytest.mark.slow),
    ],
)
def test_a_lead_is_covered_however_far_off_the_anchor_is(truth, pairs, alike, widest):
    rng, top, found = np.random.default_rng(0), len(truth) - 1, []
    for _ in range(100):
        scores = round_robin(rng, truth, pairs, alike)
        ratings = Ratings(scores, 0)
        gap = ratings.elo(top).value - ratings.elo(top - 1).value
        found.append(lead(gap, intervals.share(1 - scores[top - 1, top])))
    assert check(found, truth[-1] - truth[-2]) <= widest


def test_a_clean_sweep_bounds_a_rating_on_one_side_only():
    loser, anchor, winner = fit_elo(dict.fromkeys([(0, 1), (0, 2), (1, 2)], np.zeros(50)), 1)
    assert anchor == Estimate(0, 0, 0)
    assert (loser.low, winner.high) == (None, None)
    assert loser.value < loser.high < -400 < 400 < winner.low < winner.value
    assert winner.show(".0f") == f"{winner.value:.0f} (at least {winner.low:.0f})"


@pytest.mark.parametrize("pairs", [1, 100])
def test_nothing_but_draws_leaves_a_rating_uncertain(pairs):
    _, found = fit_elo({(0, 1): np.full(pairs, 0.5)}, 0)
    even = stats.binomtest(pairs, 2 * pairs).proportion_ci(method="wilson")
    assert found.value == 0
    assert -found.low == pytest.approx(found.high, abs=1)
    assert 1 <= found.high / (400 * math.log10(even.high / even.low)) < 1.7


def test_an_opening_without_a_sample_counts_for_nothing():
    scores = np.array([1, 0.5, 0, 1, 1])
    padded = np.append(scores, [np.nan] * 20)
    assert fit_elo({(0, 1): padded}, 0) == fit_elo({(0, 1): scores}, 0)


@pytest.mark.parametrize("seeds", [2, 3, pytest.param(5, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("spread", "size"), [(0, 10), (0, 1000), (0.01, 1000), (0.1, 1000)])
def test_a_mean_across_seeds_is_covered(seeds, spread, size):
    """All seeds meet the same positions, so with no spread between them they tie."""
    rng, found = np.random.default_rng(0), []
    for _ in range(TRIALS // 2):
        hardness = rng.random(size)
        runs = [intervals.share(hardness < skill) for skill in rng.normal(0.6, spread, seeds)]
        found.append(intervals.across_seeds(runs, 0, 1))
    students = 2 * stats.t.ppf(0.975, seeds - 1) * spread / math.sqrt(seeds)
    assert check(found, 0.6, 0, 1) < 1.1 * (students + ideal_width(0.5, size))


def test_tied_seeds_keep_the_interval_of_one_run():
    run = Estimate(0.087, 0.06, 0.13)
    found = intervals.across_seeds([run, run], 0, math.inf)
    assert (found.low, found.high) == pytest.approx((0.06, 0.13))
    for bare in (Estimate(0.1, None, None), Estimate(0.1, 0.1, 0.1)):
        assert intervals.across_seeds([bare] * 3, 0, 1).show() == "0.100"
