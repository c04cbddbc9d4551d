from pathlib import Path

import pytest

import reference
from mancala_agents import Solver
from mancala_agents.tasks.fair_starts import candidates
from mancala_env import BatchEnv, Rules, State
from mancala_env.game.starts import as_starts


def stones_moved(board, rules):
    usual = State.initial(rules).board
    return sum(abs(one - other) for one, other in zip(board, usual, strict=True)) // 2


def test_the_command_finds_just_the_draws(mancala):
    rules = Rules(2, 3)
    Path("fair.txt").write_text(mancala("fair-starts", "--rules", rules))
    every = [each.board for each in candidates(rules)]
    assert {stones_moved(board, rules) for board in every} == {0, 1, 2}
    draws = {board for board in every if reference.value(rules, board, 0) == 0}
    assert {each.board for each in as_starts("fair.txt", rules)} == draws


def test_fairkalah_names_the_shipped_starts_of_the_standard_game(mancala):
    shipped = as_starts("fairkalah", Rules())
    assert len(set(shipped)) == len(shipped) > 100
    assert {stones_moved(each.board, Rules()) for each in shipped} <= {1, 2}
    env = BatchEnv(1, starts="fairkalah")
    env.reset(seed=0)
    assert env.game(0) in shipped
    command = "evaluate", "greedy", "--against", "random", "--no-grade", "--starts", "fairkalah"
    assert mancala.json(*command)["matches"]
    assert "not under" in mancala.refusal(*command, "--rules", "stones=5")


@pytest.mark.slow
def test_some_shipped_starts_are_worth_exactly_nothing():
    solver = Solver()
    assert {solver.value(each) for each in as_starts("fairkalah", Rules())[::60]} == {0}
