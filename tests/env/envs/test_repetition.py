"""Games with a repetition rule, in every kind of environment."""

import copy

import gymnasium
import numpy as np
import pytest
from pettingzoo.test import api_test

import mancala_env
import reference
import reference_oware
from mancala_env import BatchEnv, Rules

pytestmark = pytest.mark.parametrize("game", ["oware", "awari"])
CHASE = "0,0,0,0,0,1,24/0,0,0,0,0,1,22/A"


@pytest.mark.parametrize(("pits", "stones", "count"), [(3, 2, 300), (6, 1, 40)])
def test_batches_match_the_reference(game, pits, stones, count):
    rules, rng = Rules(pits, stones, game=game), np.random.default_rng(0)
    env = BatchEnv(count, rules=rules, reward="margin")
    step, games = env.reset(seed=0), [reference_oware.Game(rules) for _ in range(count)]
    repetitions = 0
    for _ in range(40 * pits):
        actions = (rng.random(step.action_mask.shape) + step.action_mask).argmax(axis=1)
        step = env.step(actions)
        for row, expected in enumerate(games):
            before = expected.lead()
            expected.play(actions[row])
            assert step.rewards[row, 0] == expected.lead() - before
            assert step.terminated[row] == expected.over
            if expected.over:
                assert tuple(step.final_board[row]) == expected.board
                repetitions += expected.repeated
                games[row] = expected = reference_oware.Game(rules)
            view = reference.view(rules, expected.board, expected.player)
            assert step.observation[row].tolist() == view
            assert list(np.flatnonzero(step.action_mask[row])) == expected.legal()
    assert repetitions > 3


def test_a_copy_and_the_state_both_keep_the_history(game):
    env = mancala_env.raw_env(rules=game, max_moves=12)
    for _ in range(2):
        env.reset(options={"position": CHASE})
        for _ in range(11):
            env = copy.deepcopy(env)
            env.step(*env.game.legal_actions())
        assert not any(env.terminations.values())
        end = env.game.play(*env.game.legal_actions())
        env.step(*env.game.legal_actions())
        assert end.is_over and env.game.is_over and env.game.scores == end.scores
        assert all(env.terminations.values()) and not any(env.truncations.values())
        assert env.rewards == {"player_0": 1, "player_1": -1}


def test_the_one_seat_environment_ends_on_the_opponents_repetition(game):
    env = gymnasium.make("mancala_env:Mancala-v0", rules=game, seat=0, starts=[CHASE])
    _, info = env.reset(seed=0)
    results = []
    for _ in range(6):
        _, reward, terminated, _, info = env.step(info["action_mask"].argmax())
        results.append((reward, terminated))
    assert results == [(0, False)] * 5 + [(1, True)]


def test_a_filled_pit_that_may_not_be_played_forfeits(game):
    env = mancala_env.env(rules=game)
    env.reset(options={"position": "1,0,0,0,0,1,0/0,0,0,0,0,0,0/A"})
    env.step(0)
    assert env.rewards["player_0"] == -1 and env.infos["player_0"]["illegal_move"]


def test_a_random_opening_leaves_a_game_to_play(game):
    env = BatchEnv(200, rules=f"{game},pits=3,stones=2", random_opening=30)
    assert env.reset(seed=0).action_mask.any(axis=1).all()
    assert not any(env.game(row).is_over for row in range(200))


@pytest.mark.filterwarnings("ignore")
def test_pettingzoos_checks(game):
    api_test(mancala_env.env(rules=game))
