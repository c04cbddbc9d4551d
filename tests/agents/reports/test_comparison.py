import numpy as np
import pytest
from scipy import stats

from mancala_agents.evaluation import intervals
from mancala_agents.reports import comparison
from mancala_agents.reports.comparison import Combination, Trial
from mancala_agents.reports.history import History
from mancala_env import Rules


def setting(name, regrets, rules="", graded_on="a set", **config):
    history = History({}, Rules.parse(rules), 0, [])
    trials = [
        Trial(
            seed,
            name,
            {"regret": regret, "score_vs_x": regret / 10},
            graded_on,
            history,
            [],
            config,
        )
        for seed, regret in enumerate(regrets)
    ]
    return Combination({"key": name}, trials)


def test_a_difference_has_welchs_interval():
    first, second = [1.0, 1.4, 0.9], [2.0, 3.1, 2.2, 2.5]
    test = stats.ttest_ind(first, second, equal_var=False)
    for comparisons in (1, 6):
        found = intervals.difference(first, second, comparisons)
        expected = test.confidence_interval(1 - 0.05 / comparisons)
        assert (found.low, found.high) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(
    ("others", "beyond_noise", "words"),
    [
        ([2.0, 2.1, 2.2], True, "is beyond the noise"),
        ([0.9, 1.2, 1.5], False, "is within the noise"),
        ([9.0], False, "One seed cannot tell"),
    ],
)
def test_the_verdict_says_whether_a_lead_is_beyond_noise(others, beyond_noise, words):
    found = comparison.verdict([setting("a", others), setting("b", [1.0, 1.1, 1.2])])
    assert (found.best, found.beyond_noise) == ("key=b", beyond_noise)
    assert words in found.text


def test_settings_that_do_not_differ_seldom_have_a_clear_winner():
    rng = np.random.default_rng(0)
    sweeps = ([setting(name, rng.normal(5, 1, 3)) for name in "abcd"] for _ in range(200))
    assert sum(comparison.verdict(each).beyond_noise for each in sweeps) <= 10


def test_only_figures_that_were_measured_alike_are_compared():
    first = setting("a", [1, 2])
    assert comparison.verdict([first, setting("b", [3, 4], rules="stones=3")]).best is None
    unlike = [first, setting("b", [3, 4], graded_on="another set")]
    assert comparison.verdict(unlike).best == "key=b"  # By its score, not by its regret.
    assert "grades do not compare" in comparison.cautions(unlike)[0]


def test_a_difference_that_no_name_shows_is_pointed_out():
    settings = [setting("a", [1], key="a", steps=5), setting("b", [1], key="b", steps=6)]
    assert comparison.cautions(settings) == [
        "These runs differ in more than their names say: steps."
    ]


def test_an_interval_stays_in_its_figures_range():
    figures = setting("a", [0.1, 9]).figures
    assert (figures["regret"].low, figures["score_vs_x"].high) == (0, 1)
    assert figures["regret"].high > 9


@pytest.mark.parametrize(
    ("figure", "values", "steps", "expected"),
    [
        ("regret", [3, 0.6, 2.5], 1, ["risen from 0.60 to 2.50"]),
        ("regret", [3, 0.6, 0.62], 1, []),
        ("regret", [3, 0.6, 2.5], 2, []),
        ("regret", [0.48, 0.5, 0.67], 0, ["those of pretrained", "risen from 0.48 to 0.67"]),
        ("score_vs_x", [0.5, 0.9, 0.4], 1, ["fallen from 0.90 to 0.40"]),
    ],
)
def test_a_collapse_and_an_unbeaten_start_are_pointed_out(figure, values, steps, expected):
    rows = [{"steps": step, figure: value} for step, value in enumerate(values)]
    found = History({"start_from": "pretrained"}, Rules(), steps, rows).cautions("run")
    assert all(words in note for words, note in zip(expected, found, strict=True))
