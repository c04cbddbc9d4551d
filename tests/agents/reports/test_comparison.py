from dataclasses import replace

import numpy as np
import pytest

from mancala_agents.evaluation.stats import intervals
from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.evaluation.stats.paired import Samples
from mancala_agents.reports import comparison, curves
from mancala_agents.reports.comparison import Combination, Trial
from mancala_agents.reports.history import TrainingHistory
from mancala_agents.reports.sweep_page import write_sweep_report
from mancala_env import Rules


def setting(name, regrets, rules="", graded_on="a set", **config):
    history = TrainingHistory({"algorithm": "ppo"}, Rules.parse(rules), 0, [])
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


def scored(name, *runs):
    history, trials = TrainingHistory({}, Rules(), 0, []), []
    for seed, scores in enumerate(runs):
        found = {f"score_vs_{key}": intervals.share(games) for key, games in scores.items()}
        figures = {key: each.value for key, each in found.items()}
        trials.append(Trial(seed, name, figures, None, history, [], {}, found))
    return Combination({"key": name}, trials)


@pytest.mark.parametrize(
    "seeds", [2, pytest.param(3, marks=pytest.mark.slow), pytest.param(5, marks=pytest.mark.slow)]
)
@pytest.mark.parametrize(("chance", "games"), [(0.5, 2), (0.9, 10), (0.99, 100), (0.5, 100)])
def test_coarse_figures_that_often_tie_seldom_give_a_false_winner(seeds, chance, games):
    rng = np.random.default_rng(0)

    def one(name):
        return scored(name, *({"x": won} for won in rng.random((seeds, games)) < chance))

    assert sum(comparison.verdict([one("a"), one("b")]).beyond_noise for _ in range(200)) <= 10


def test_tied_seeds_show_a_large_lead_but_not_a_small_one():
    def tied(name, wins):
        return scored(name, *[{"x": np.arange(100) < wins}] * 2)

    assert comparison.verdict([tied("a", 80), tied("b", 50)]).beyond_noise
    assert not comparison.verdict([tied("a", 52), tied("b", 50)]).beyond_noise
    assert not comparison.verdict([setting("a", [1, 1]), setting("b", [2, 2])]).beyond_noise
    found = comparison.verdict([tied("a", 50), tied("b", 50)])
    assert found.text == "key=a and key=b tie for the highest mean score against x."


def graded(name, *regrets, on="a digest"):
    trials = [
        replace(trial, samples={"regret": Samples(on, list(each), 10)})
        for trial, each in zip(setting(name, np.mean(regrets, axis=1)).trials, regrets, strict=True)
    ]
    return Combination({"key": name}, trials)


def test_settings_are_compared_position_by_position():
    hard = np.repeat([0, 10], [400, 100])
    better = np.repeat([0, 10], [412, 88])
    assert comparison.verdict([graded("a", hard, hard), graded("b", better, better)]).beyond_noise
    # The same means, but the two settings err on different positions.
    apart = [graded("a", *[hard] * 9), graded("b", *[better[::-1]] * 9)]
    assert not comparison.verdict(apart).beyond_noise
    unlike = [graded("a", hard, hard), graded("b", better, better, on="another")]
    assert "mean score" in comparison.verdict(unlike).text
    assert "grades do not compare" in comparison.cautions(unlike)[0]


def test_the_verdict_says_what_it_compared():
    settings = [setting("a", [1, 2]), setting("b", [3, 5]), setting("c", [6, 7]), setting("d", [])]
    text = comparison.verdict(settings).text
    assert text.startswith("key=a has the lowest mean regret on a set. It is ahead of key=b by 2.5")
    assert "all 3 pairs" in text
    assert text.endswith("No run finished for key=d.")


def test_scores_compare_only_against_the_same_opponents():
    flattered = scored("a", {"x": [0.4], "weak": [1]})
    assert comparison.verdict([flattered, scored("b", {"x": [0.5]})]).best == "key=b"
    assert comparison.verdict([flattered, scored("b", {"y": [0.5]})]).best is None


def test_a_curves_band_stays_open_where_seeds_tie():
    def band(**logged):
        rows = [{"steps": steps, "score_vs_x": 0.5, **logged} for steps in (0, 10)]
        run = TrainingHistory({}, Rules(), 0, rows)
        (section,) = curves.sections({"a": [run, replace(run, steps=10)]}, {"a": "red"})
        return np.array(section.panels[0].lines[0].band).T

    assert band(low_score_vs_x=0.4, high_score_vs_x=0.7) == pytest.approx(
        np.tile([0.4, 0.7], (2, 1))
    )
    assert np.isnan(band()).all()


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


def test_no_interval_of_two_seeds_reaches_further_than_the_game_allows():
    history = TrainingHistory({}, Rules(pits=4, stones=3), 0, [])
    trials = [Trial(0, "", {"exploitability": each}, None, history, []) for each in (10, 14)]
    assert Combination({}, trials).figures["exploitability"] == Estimate(12, 0, 24)

    # The worst move costs 10 on these positions.
    settings = [graded("a", [1] * 9, [5] * 9), graded("b", [2] * 9, [8] * 9)]
    assert settings[0].figures["regret"] == Estimate(3, 0, 10)
    assert "by 2.000 (-10.000 to 10.000)" in comparison.verdict(settings).text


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
    rows = [
        {
            "steps": step,
            figure: value,
            f"low_{figure}": value - 0.05,
            f"high_{figure}": value + 0.05,
        }
        for step, value in enumerate(values)
    ]
    found = TrainingHistory({"start_from": "pretrained"}, Rules(), steps, rows).cautions("run")
    assert all(words in note for words, note in zip(expected, found, strict=True))


@pytest.mark.parametrize(("others", "marks"), [([2.0, 2.1, 2.2], 1), ([0.9, 1.2, 1.5], 0)])
def test_the_page_marks_a_best_setting_only_beyond_noise(tmp_path, others, marks):
    settings = [setting("a", others), setting("b", [1.0, 1.1, 1.2]), setting("unfinished", [])]
    write_sweep_report(tmp_path / "a.html", "ppo", settings, [])
    page = (tmp_path / "a.html").read_text()
    assert page.count("<b>(best") == page.count("key=b <b>(best by regret)") == marks
    assert page.count("not measured") == 2
