import numpy as np
import pytest

from mancala_agents.evaluation import intervals
from mancala_agents.reports import comparison, progress
from mancala_agents.reports.comparison import Combination, Trial
from mancala_agents.reports.history import History
from mancala_env import Rules


def logged(figure, values, reach=0.1):
    return [
        {
            "steps": 100 * at,
            figure: each,
            f"low_{figure}": each - reach,
            f"high_{figure}": each + reach,
        }
        for at, each in enumerate(values)
    ]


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
        ("score_vs_x", [0.5, 0.6, 0.55], True, ["no learning"]),
    ],
)
def test_a_curve_is_put_into_words(figure, values, flat, words):
    found = progress.of(logged(figure, values))
    assert found.flat == flat
    assert all(each in found.text for each in words), found.text


def test_noise_is_seldom_taken_for_learning_or_for_a_fall():
    rng, misread = np.random.default_rng(0), 0
    for _ in range(200):
        scores = [intervals.share(rng.random(50) < 0.5) for _ in range(12)]
        rows = [
            {"steps": at, "score_vs_x": s.value, "low_score_vs_x": s.low, "high_score_vs_x": s.high}
            for at, s in enumerate(scores)
        ]
        best = max(rows, key=lambda row: row["score_vs_x"])["steps"]
        misread += not progress.of(rows).flat or bool(progress.fall(rows, best))
    assert misread <= 10


def test_a_flat_run_gets_a_caution_and_a_sweep_gives_it_once():
    flat, good = (History({}, Rules(), 200, logged("regret", [8, 8, end])) for end in (7.95, 2))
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


def test_a_repair_is_not_judged_by_its_regret():
    rows = [row | {"proved": 1} for row in logged("regret", [0.5, 0.5, 0.5])]
    assert History({}, Rules(), 200, rows).cautions("run") == []
    assert "is proved" in progress.of(rows).text
