import csv

import numpy as np
import pytest

import reference
import reference_oware
from mancala_agents import evaluate, load_positions, make_agent, tournament
from mancala_agents.evaluation.positions import estimated_sets, graded_sets
from mancala_agents.evaluation.positions.estimated_sets import estimated_set
from mancala_agents.network.estimator import NO_WEIGHTS
from mancala_agents.storage import positions
from mancala_agents.storage.positions import stones_in_play
from mancala_agents.tasks.track import track
from mancala_env import Rules


def test_a_search_that_sees_the_end_gives_the_true_values():
    rules = Rules(3, 2)
    solved = load_positions("test", rules)
    boards = solved.boards[stones_in_play(solved.boards) <= 6][:30].tolist()
    assert len(boards) > 10
    for each in estimated_sets.estimated(rules, boards, NO_WEIGHTS, nodes=20_000):
        true = reference.action_values(rules, tuple(each["board"]), 0)
        assert each["values"] == [true.get(action) for action in range(3)]


@pytest.mark.parametrize("rules", ["oware", "awari", "stones=6", "toguz"])
def test_shipped_sets_lie_beyond_the_solver_and_are_held_out(rules):
    rules = Rules.parse(rules)
    test, validation = (positions.shipped_estimates(rules, use) for use in ("test", "validation"))
    assert len(test.positions) >= 1000
    assert len(validation.positions) >= 500
    assert set(test.arrangements).isdisjoint(validation.arrangements)
    assert {*test.arrangements, *validation.arrangements} <= positions.held_out(rules)
    assert stones_in_play(test.boards).min() > estimated_sets.solvers_reach(rules)


def shipped_rules(folder):
    return [positions.stated_rules(path) for path in sorted(folder.glob("*-test*.jsonl"))]


def test_estimates_ship_wherever_a_shipped_solved_set_misses_the_opening():
    estimated = shipped_rules(positions.SHIPPED_ESTIMATES)
    for rules in shipped_rules(positions.SHIPPED_ESTIMATES.parent):
        misses_the_opening = estimated_sets.solvers_reach(rules) <= 8 * rules.stones
        assert (rules in estimated) == misses_the_opening, rules


def test_oware_positions_come_straight_after_a_capture():
    """A capture empties a pit of the player who moves next, and fills the other's store."""
    boards = estimated_set(Rules.parse("oware"), "test").boards
    assert (boards[:, :6] == 0).any(axis=1).all()
    assert (boards[:, -1] >= 2).all()


def test_oware_gets_an_estimate_that_is_never_called_exact(mancala, tmp_path):
    regrets = []
    for agent in ("random", "alphabeta:depth=2", "alphabeta:depth=6"):
        result = evaluate(agent, rules="oware", games=0, sample=400)
        assert result.grade is None
        assert "master's search" in result.estimated_grade.estimated_by
        regrets.append(result.estimated_grade.overall.regret.value)
    assert regrets == sorted(regrets, reverse=True)

    command = "evaluate", "random", "--rules", "oware", "--games", 0, "--sample", 400
    out = mancala(*command, "--moves-out", "moves.csv")
    assert f"Estimated regret: {regrets[0]:.2f}" in out
    assert "perfect play" not in out
    with (tmp_path / "moves.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert "regret" not in rows[0]
    assert np.mean([int(row["estimated_regret"]) for row in rows]) == pytest.approx(regrets[0])

    file = positions.SHIPPED_ESTIMATES / "6x4-awari-test-estimates.jsonl"
    assert "mancala-estimates" in mancala.refusal("evaluate", "random", "--positions", file)


def test_exact_and_estimated_grades_share_no_position():
    result = evaluate("greedy", rules="awari", games=0)
    assert result.grade.estimated_by is None
    assert result.grade.max_stones < result.estimated_grade.min_stones
    assert "opening" in result.estimated_grade.phases
    assert not result.notes
    assert evaluate("greedy", games=0, sample=10).estimated_grade is None
    assert evaluate("greedy", rules="awari", games=0, grade=False).estimated_grade is None


def test_the_named_sets_give_estimates_too():
    result = evaluate("greedy", rules="oware", games=0, positions="validation", sample=10)
    assert "validation" in result.estimated_grade.source
    assert any("grade on the test set" in note for note in result.notes)


def test_a_tournament_estimates_every_entrant_alike():
    result = tournament(["greedy", "random"], rules="oware", games=2, grade=True)
    alone = evaluate("greedy", rules="oware", games=0).estimated_grade
    grades = {each.agent: each.estimated_grade for each in result.standings}
    assert grades["greedy"].overall == alone.overall
    assert grades["random"].regrets.on == alone.regrets.on
    assert all(each.grade is None for each in result.standings)


def test_a_tracked_run_logs_the_estimate(tmp_path):
    with track(tmp_path / "run", rules="oware", against=[]) as run:
        row = run.validate(make_agent("pretrained", "oware"), moves=0)
    alone = evaluate("pretrained", rules="oware", games=0, positions="validation").estimated_grade
    assert row["estimated_regret"] == pytest.approx(alone.overall.regret.value)
    assert "regret" not in row


def test_other_sets_are_made_once_and_held_out(monkeypatch):
    monkeypatch.setattr(estimated_sets, "_SIZES", {"test": 40, "validation": 20})
    rules = Rules.parse("oware,pits=4,stones=4")
    made = estimated_set(rules, "test")
    assert len(made.positions) == 40
    assert "no network" in made.estimated_by
    for each in made.positions:
        valued = [action for action, value in enumerate(each["values"]) if value is not None]
        assert valued == reference_oware.legal(rules, each["board"], 0)
    assert set(made.arrangements) <= graded_sets.held_out(rules)
    monkeypatch.setattr(estimated_sets, "make", None)
    assert estimated_set(rules, "test") == made
