import csv
from pathlib import Path

import pytest

import reference
from mancala_env import Rules, State


def test_reasoning_gym_scores_answers_as_brute_force_does(example, mancala):
    import reasoning_gym
    from reasoning_gym.utils import extract_answer

    example("reasoning_gym_positions")
    rules = Rules(3, 3, free_turns=False)
    mancala("positions", "--rules", rules, "--count", 10, "--out", "positions.jsonl")
    data = reasoning_gym.create_dataset("mancala", size=10)
    for entry in data:
        values = reference.action_values(
            rules, State.parse(entry["metadata"]["position"], rules).board, 0
        )
        scores = {action: data.score_answer(rf"\boxed{{{action + 1}}}", entry) for action in values}
        assert sorted(values, key=values.get) == sorted(scores, key=scores.get)
        assert data.score_answer(entry["answer"], entry) == 1
        for action, score in scores.items():  # In the form that the library's own prompts ask for.
            reply = f"<think>Not pit 9.</think>\n<answer>{action + 1}</answer>"
            assert data.score_answer(extract_answer(reply), entry) == score
            assert data.score_answer(reply, entry) == score
        assert [data.score_answer(each, entry) for each in (None, "", "1 or 2 or 3")] == [0, 0, 0]


def test_textarena_pays_the_winner_and_punishes_two_invalid_moves(example):
    recipe = example("textarena_game")
    for seed in range(10):
        rewards, end = recipe.main([recipe.any_pit] * 2, seed=seed)
        lead = reference.lead(Rules(), end.board, 0)
        assert end.is_over and rewards[0] == -rewards[1] == (lead > 0) - (lead < 0)
    assert recipe.main([recipe.any_pit, lambda _: "Pass."])[0] == {0: 1, 1: -1}


def test_a_real_model_is_graded_on_its_replies(example):
    grade = example("language_model").main(sample=4)
    rows = list(csv.DictReader(Path("moves.csv").read_text().splitlines()))
    assert len(rows) == 4 and any(row["reply"] for row in rows)
    assert grade.illegal.value == pytest.approx(sum(row["legal"] == "False" for row in rows) / 4)
