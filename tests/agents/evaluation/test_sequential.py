"""The test that stops a match keeps its error rate, however long it may run."""

import numpy as np
import pytest

from mancala_agents.evaluation.stats import sequential
from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.evaluation.stats.sequential import PAIR_SCORES, is_above

MATCHES = 2000
EVEN = {
    "independent games": [0.25, 0, 0.5, 0, 0.25],
    "both games alike": [0.5, 0, 0, 0, 0.5],
    "the opening decides": [0.01, 0.01, 0.96, 0.01, 0.01],
    "rare heavy losses": [0.1, 0, 0.7, 0.2, 0],
}


def counts_at_each_look(chances, pairs):
    """`(looks, matches, 5)`."""
    rng = np.random.default_rng(0)
    rounds = [rng.multinomial(len(each), chances, MATCHES) for each in sequential.rounds(pairs)]
    return np.cumsum(rounds, axis=0)


def ever_unequal(counts):
    return (is_above(counts, 0.5) | is_above(counts[..., ::-1], 0.5)).any(axis=0)


@pytest.mark.parametrize("chances", EVEN.values(), ids=EVEN)
def test_equal_players_are_seldom_called_unequal_in_a_million_games(chances):
    assert ever_unequal(counts_at_each_look(chances, 500_000)).mean() <= 0.05


def test_a_usual_interval_fails_the_same_simulation():
    counts = counts_at_each_look(EVEN["independent games"], 500_000)
    pairs = counts.sum(axis=-1)
    z = (counts @ PAIR_SCORES / pairs - 0.5) / np.sqrt(0.125 / pairs)
    assert (abs(z) > 1.96).any(axis=0).mean() > 0.4


def test_the_error_rate_holds_where_a_few_lopsided_openings_repeat():
    rng = np.random.default_rng(0)
    chances_of_a_win = np.tile(rng.permuted([[0.1, 0.9] * 10] * 200, axis=1), 20)
    scores = rng.binomial(2, chances_of_a_win).T / 2
    assert ever_unequal(np.cumsum(scores[..., None] == PAIR_SCORES, axis=0)).mean() <= 0.05


def test_a_score_of_six_tenths_is_found_in_a_thousand_games():
    counts = counts_at_each_look([0.16, 0, 0.48, 0, 0.36], 500)
    assert is_above(counts, 0.5).any(axis=0).mean() > 0.98


def test_every_interval_of_a_match_holds_the_true_score():
    rng = np.random.default_rng(0)
    missed = 0
    for _ in range(60):
        scores = rng.binomial(2, 0.8, 400) / 2
        intervals = [sequential.score(scores[:pairs]) for pairs in (1, 10, 50, 400)]
        assert all(0 <= each.low <= each.value <= each.high <= 1 for each in intervals)
        assert intervals[-1].high - intervals[-1].low < 0.11
        missed += not all(each.low < 0.8 < each.high for each in intervals)
    assert missed <= 3


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        (0.501, 0.7, "better"),
        (0.501, 0.51, "better"),
        (0.3, 0.499, "worse"),
        (0.481, 0.519, "equal"),
        (0.479, 0.51, "undecided"),
        (0.49, 0.521, "undecided"),
    ],
)
def test_verdicts(low, high, verdict):
    assert sequential.verdict(Estimate((low + high) / 2, low, high), within=0.02) == verdict
