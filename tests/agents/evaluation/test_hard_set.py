"""The shipped positions that plain deep alpha-beta misplays."""

import numpy as np
import pytest

from mancala_agents import Solver, evaluate, load_positions
from mancala_agents.evaluation.positions import graded_sets
from mancala_agents.evaluation.stats import paired
from mancala_agents.storage import positions
from mancala_env import Rules


def test_it_has_2000_openings_that_no_other_set_has_and_nothing_may_learn_from():
    hard = load_positions("hard")
    arrangements = set(hard.arrangements)
    assert len(arrangements) == len(hard.positions) == 2000
    assert min(map(sum, arrangements)) > 32
    assert arrangements.isdisjoint(load_positions("test").arrangements)
    assert arrangements.isdisjoint(positions.held_out(Rules(), "validation"))
    assert arrangements <= positions.held_out(Rules())
    assert arrangements <= graded_sets.held_out(Rules(stones=5))
    outcomes = np.sign(hard.values)
    assert (np.nanmax(outcomes, axis=1) > np.nanmin(outcomes, axis=1)).all()


def test_deep_alpha_beta_keeps_few_of_its_outcomes(mancala):
    command = "evaluate", "alphabeta:depth=12", "--games", 0, "--positions", "hard", "--sample", 100
    grade = mancala.json(*command)["grade"]
    assert grade["source"] == "6x4-hard.jsonl"
    assert grade["overall"]["outcome_kept"]["value"] < 0.35  # Its ties go by chance.


def test_other_rules_have_none(mancala):
    command = "evaluate", "random", "--positions", "hard", "--rules", "stones=3"
    assert "only for the standard game" in mancala.refusal(*command)


@pytest.mark.slow
def test_its_values_are_the_solvers():
    hard = load_positions("hard")
    rows = np.argsort([sum(each) for each in hard.arrangements], kind="stable")[:5]
    solved = Solver(memory_mb=64).values_by_action(hard.boards[rows])
    np.testing.assert_array_equal(solved, hard.values[rows])


@pytest.mark.slow
def test_it_tells_a_longer_search_from_a_shorter():
    short, long = (
        evaluate(f"pretrained:simulations={count}", games=0, positions="hard", sample=300).grade
        for count in (10, 100)
    )
    assert paired.beyond_noise(paired.difference(short.regrets, long.regrets)) == 1
