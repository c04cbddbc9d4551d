import numpy as np
import pytest

from mancala_agents.evaluation.stats.paired import Samples
from mancala_agents.evaluation.stats.sample_log import SampleLog
from mancala_agents.reports import comparison, goals, progress
from mancala_agents.reports.comparison import Combination, Trial
from mancala_agents.reports.history import TrainingHistory
from mancala_env import Rules
from mancala_env.errors import InputError
from support import FIXTURES


def validated(figure, tables, on=None):
    """Rows and their samples, from a list of the results on each position for each validation."""
    rows, log = [], SampleLog()
    for at, values in enumerate(tables):
        samples = Samples(on[at] if on else "the same", np.asarray(values, float).tolist(), 1)
        mean = samples.estimate()
        ends = {f"low_{figure}": mean.low, f"high_{figure}": mean.high}
        rows.append({"steps": 100 * at, figure: mean.value, **ends})
        log.add(100 * at, {figure: samples})
    return rows, log


def logged(figure, means):
    """Neighbours err on different positions, so that changes up to about 0.1 are noise."""
    signs = np.tile([1, -1], 50)
    spreads = [0.5 if figure == "regret" else 0.6 * min(each, 1 - each) for each in means]
    return validated(
        figure, [each + spreads[at] * np.roll(signs, at) for at, each in enumerate(means)]
    )


@pytest.mark.parametrize(
    ("figure", "values", "flat", "words"),
    [
        ("regret", [8, 5, 3, 2], False, ["It learned", "from 8.00 to 2.00", "is still improving"]),
        ("regret", [8, 2, 1.05, 1], False, ["It learned", "no longer clearly improving"]),
        (
            "regret",
            [8, 1, 2, 3],
            False,
            ["It learned", "past its best, which was 1.00 at step 100"],
        ),
        ("regret", [8, 2], False, ["It learned", "too few validations"]),
        ("regret", [8, 2, 8], False, ["learned for a while", "ended at 8.00"]),
        ("regret", [8, 7.9, 8.1, 7.95], True, ["no learning", "within noise"]),
        ("regret", [2, 3, 4], True, ["got worse"]),
        ("regret", [8], False, ["too few validations"]),
        ("score_vs_x", [0.2, 0.4, 0.6, 0.8], False, ["score against x", "is still improving"]),
        ("score_vs_x", [0.5, 1, 1, 1], False, ["It learned", "cannot show further gains"]),
        ("score_vs_x", [0.5, 0.6, 0.52], True, ["no learning"]),
        ("score_vs_x", [0.01, 0, 0.01], False, ["opponents are too strong"]),
        ("score_vs_x", [1, 1, 1], False, ["as well as validation can show"]),
    ],
)
def test_a_curve_is_put_into_words(figure, values, flat, words):
    found = progress.of(*logged(figure, values))
    assert found.flat == flat
    assert all(each in found.text for each in words), found.text


def test_a_gain_is_judged_position_by_position():
    """The intervals of the last two overlap, but the later is never worse and often better."""
    rows, log = validated(
        "regret", [np.repeat([0, 10], [1000 - n, n]) for n in (800, 300, 130, 111)]
    )
    assert rows[-1]["high_regret"] > rows[-2]["regret"]
    assert (
        "still improving: since step 200, that went from 1.30 to 1.11"
        in progress.of(rows, log).text
    )
    without_samples = progress.of(rows, SampleLog()).text
    assert "It learned" in without_samples and "kept only means" in without_samples


def test_validations_on_other_positions_are_not_compared():
    tables = [np.full(100, each) for each in (8, 2, 2)]
    assert "It learned" in progress.of(*validated("regret", tables)).text
    assert "no learning" in progress.of(*validated("regret", tables, on="abb")).text


def test_noise_is_seldom_taken_for_learning_or_for_a_fall():
    rng, misread = np.random.default_rng(0), 0
    for _ in range(200):
        rows, log = validated("score_vs_x", rng.random((12, 50)) < 0.5)
        best = max(rows, key=lambda row: row["score_vs_x"])["steps"]
        misread += not progress.of(rows, log).flat or bool(progress.fall(rows, log, best))
    assert misread <= 10


def test_a_flat_run_gets_a_caution_and_a_sweep_gives_it_once():
    runs = (logged("regret", [8, 8, end]) for end in (8, 2))
    flat, good = (TrainingHistory({}, Rules(), 200, rows, None, log) for rows, log in runs)
    assert good.cautions("run") == []
    assert flat.cautions("run") == [
        "Training brought no gain beyond the noise of validation in run."
    ]
    trials = [
        Trial(0, name, {}, None, run, [])
        for name, run in zip("abc", (flat, good, flat), strict=True)
    ]
    (caution,) = comparison.cautions([Combination({}, trials)])
    assert caution.endswith("in a; c.")


def test_a_run_with_a_goal_is_not_judged_by_its_regret():
    goal = goals.Goal("tamed", "optimal", "It is tame.", "It is wild.", "still bites.")
    flat, log = logged("regret", [0.5, 0.5, 0.5])
    assert progress.of(flat, log, goal).flat
    for tamed, text, cautions in [(1, "It is tame.", []), (0, "It is wild.", ["run still bites."])]:
        rows = [row | {"tamed": tamed} for row in flat]
        assert TrainingHistory({}, Rules(), 200, rows, None, log, goal).cautions("run") == cautions
        assert progress.of(rows, log, goal).text == text
        assert progress.judged_by(rows, goal) == ["optimal"]


def test_a_learners_own_column_does_not_make_its_run_a_repair():
    rows, log = logged("regret", [0.5, 0.5, 0.5])
    assert "no learning" in progress.of([row | {"proved": 1} for row in rows], log).text


def test_a_stored_goal_is_read_and_a_damaged_one_is_named(tmp_path):
    assert goals.read(tmp_path, "ppo") is None
    stored = (FIXTURES / "goal-v1.json").read_text()
    (tmp_path / "goal.json").write_text(stored)
    assert goals.read(tmp_path, "ppo").column == "proved"
    (tmp_path / "goal.json").write_text(stored[:40])
    with pytest.raises(InputError, match=r"goal\.json"):
        goals.read(tmp_path, "ppo")
