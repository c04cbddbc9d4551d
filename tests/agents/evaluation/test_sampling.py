from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import reference
from mancala_agents import Solver, evaluate, load_positions
from mancala_agents.evaluation.positions import graded_sets
from mancala_agents.evaluation.positions.candidates import Candidates
from mancala_agents.solver import labels
from mancala_agents.storage import files, positions
from mancala_agents.storage.positions import pits_of
from mancala_agents.tasks.positions import make_positions
from mancala_env import Rules, State
from mancala_env.compiled import threads

VARIATIONS = "capturer_stays=true", "leftovers=finisher", "free_turns=false", "sow_store=false"
SHIPPED = [
    "awari",
    *(f"stones={stones}" for stones in (3, 4, 5, 6)),
    *(f"stones={n},{each}" for n in (3, 4) for each in ("empty_capture=false", *VARIATIONS)),
]


def arrangements(solved):
    return {pits_of(each["board"]) for each in solved.positions}


@pytest.mark.parametrize("text", SHIPPED)
def test_the_shipped_sets(text):
    rules = Rules.parse(text)
    test, validation = (positions.shipped(rules, use) for use in ("test", "validation"))
    assert len(test.positions) >= 1999
    assert len(validation.positions) >= 950
    everything = arrangements(test) | arrangements(validation)
    assert len(everything) == len(test.positions) + len(validation.positions)
    assert everything <= positions.held_out(rules)
    assert (rules.stones,) * 12 not in everything
    for solved in (test, validation):
        outcomes = np.sign(solved.values)
        assert (np.nanmax(outcomes, axis=1) > np.nanmin(outcomes, axis=1)).all()
    solver, few = Solver(rules), 8 if text.endswith(("awari", "sow_store=false")) else 18
    late = [each for each in test.positions if sum(pits_of(each["board"])) <= few][:10]
    assert late
    for each in late:
        values = solver.action_values(State(rules, each["board"]))
        assert list(map(values.get, range(6))) == each["values"]


def test_no_game_validates_on_what_any_other_tests():
    test, validation = (
        set().union(*(arrangements(positions.shipped(Rules.parse(each), use)) for each in SHIPPED))
        for use in ("test", "validation")
    )
    assert test.isdisjoint(validation)


def test_a_set_of_no_part_shares_nothing_with_those_that_grade(tmp_path):
    rules = Rules(4, 3)
    made = arrangements(make_positions(tmp_path / "set.jsonl", rules, 100))
    assert len(made) == 100
    for use in ("test", "validation"):
        assert made.isdisjoint(arrangements(load_positions(use, rules)))
    assert load_positions(tmp_path / "set.jsonl").rules == rules


def test_a_grade_names_its_set_and_its_reach():
    grade, data = evaluate("random", [], rules="stones=5").grade, load_positions("test", "stones=5")
    in_play = 60 - data.boards[:, 6] - data.boards[:, 13]
    assert (grade.source, grade.max_stones) == ("6x5-test.jsonl", in_play.max())
    assert np.array_equal(np.isnan(data.values), data.boards[:, :6] == 0)


def test_making_a_set_is_exact_and_resumable(mancala, tmp_path):
    rules = Rules(3, 3, capturer_stays=True)
    mancala("positions", "--rules", rules, "--out", "whole.jsonl", "--count", 60)
    for count in (7, 60):
        mancala("positions", "--rules", rules, "--out", "parts.jsonl", "--count", count)
    assert (tmp_path / "whole.jsonl").read_text() == (tmp_path / "parts.jsonl").read_text()
    made = positions.read(tmp_path / "whole.jsonl", rules).positions
    assert len(made) == 60
    for each in made:
        values = reference.action_values(rules, tuple(each["board"]), 0)
        assert each["values"] == list(map(values.get, range(3)))
    graded = mancala.json(
        "evaluate", "perfect", "--rules", rules, "--games", 2, "--positions", "whole.jsonl"
    )
    assert graded["grade"]["overall"]["optimal"]["value"] == 1

    mancala(
        "positions",
        "--rules",
        rules,
        "--out",
        "more.jsonl",
        "--count",
        20,
        "--exclude",
        "whole.jsonl",
    )
    assert not any(
        each in made for each in positions.read(tmp_path / "more.jsonl", rules).positions
    )
    assert "not overwritten" in mancala.refusal(
        "positions", "--rules", rules, "--out", "whole.jsonl", "--seed", 1
    )


def test_a_tiny_board_runs_dry(mancala):
    assert (
        mancala.json("positions", "--rules", "pits=2,stones=1", "--out", "few.jsonl")["positions"]
        < 20
    )
    assert "gave only" in mancala.err


def test_max_stones_limits_a_set_and_stays_with_its_file(mancala, tmp_path):
    command = "positions", "--rules", "pits=4,stones=3", "--out", "set.jsonl"
    mancala(*command, "--count", 10, "--max-stones", 9)
    assert mancala.json(*command, "--count", 60)["max_stones"] == 9
    assert "with --max-stones 9" in mancala.refusal(*command, "--max-stones", 12)
    assert "without --part" in mancala.refusal(*command, "--part", "test")
    assert "reaches 21 seeds" in mancala.refusal(
        "positions", "--rules", "awari", "--out", "far.jsonl", "--max-stones", 30
    )


def test_a_game_with_no_fitting_position_gives_no_candidate():
    candidates = Candidates(Rules(3, 3), seed=0, max_stones=4)
    boards = [candidates.board(index) for index in range(256)]
    assert None in boards  # And not the start.
    assert max(sum(pits_of(board)) for board in boards if board) == 4


def test_hard_positions_are_passed_over_alike_on_any_threads(tmp_path, monkeypatch):
    def make(name, **options):
        return make_positions(tmp_path / name, Rules(4, 4), 40, memory_mb=1, **options)

    unlimited = make("unlimited")
    monkeypatch.setattr(labels, "MOST_NODES", 200)
    with threads.limited(1):
        alone = make("alone")
    with threads.limited(3), ThreadPoolExecutor(2) as executor:
        assert make("shared", executor=executor).positions == alone.positions
    assert alone.drawn > unlimited.drawn
    solver = Solver(Rules(4, 4))
    for each in alone.positions:
        values = solver.action_values(State(Rules(4, 4), each["board"]))
        assert list(map(values.get, range(4))) == each["values"]


def test_a_second_command_leaves_a_busy_file_alone(mancala, tmp_path):
    with files.sole_writer(tmp_path / "set.jsonl"):
        assert "another command" in mancala.refusal("positions", "--out", "./set.jsonl")
    assert not (tmp_path / "set.jsonl").exists()


@pytest.mark.parametrize("text", ["notes\n", '{"board":[1,1,0,1,1,0],"values":[0,0]}\n'])
def test_out_never_replaces_a_file_that_it_did_not_make(mancala, tmp_path, text):
    (tmp_path / "mine").write_text(text)
    mancala.refusal("positions", "--rules", "pits=2,stones=1", "--out", "mine")
    assert (tmp_path / "mine").read_text() == text


def test_other_rules_get_cached_sets_that_survive_damage(tmp_path, monkeypatch):
    monkeypatch.setenv("MANCALA_CACHE", str(tmp_path))
    monkeypatch.setattr(graded_sets, "_SIZES", {"test": 60, "validation": 60})
    monkeypatch.setattr(graded_sets, "_SEEDS", {"test": 0, "validation": 0})
    rules = Rules(3, 3, free_turns=False)
    test, validation = (load_positions(use, rules) for use in ("test", "validation"))
    assert len(test.positions) == 60
    assert arrangements(test).isdisjoint(arrangements(validation))
    for each in test.positions:
        values = reference.action_values(rules, tuple(each["board"]), 0)
        assert each["values"] == list(map(values.get, range(3)))

    (path,) = tmp_path.glob("*-test-*.bin")
    whole = path.read_bytes()
    for damaged in (whole.replace(b"-2", b"-4"), whole[:100], b""):
        assert damaged != whole
        path.write_bytes(damaged)
        assert load_positions("test", rules).positions == test.positions
    monkeypatch.delattr(graded_sets, "grow")
    assert evaluate("perfect", [], rules=rules, games=2).grade.overall.optimal.value == 1


def test_oware_has_no_set_and_points_to_awari():
    with pytest.raises(ValueError, match=r"history.*Awari"):
        load_positions("test", "oware")
