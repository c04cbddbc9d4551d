import copy
import pickle
from collections import Counter

import numpy as np
import pettingzoo
import pytest
from gymnasium.error import ResetNeeded
from pettingzoo.test import api_test, render_test, seed_test

import mancala_env
import reference
from mancala_env import Rules, State


def play_out(env, seed=0):
    """Return each agent's total reward, and everything that `last` gave."""
    rng, totals, trace = np.random.default_rng(seed), Counter(), []
    for agent in env.agent_iter():
        seen, reward, terminated, truncated, info = env.last()
        totals[agent] += reward
        trace.append((agent, seen["observation"].tolist(), reward, terminated, truncated, info))
        env.step(
            None if terminated or truncated else rng.choice(np.flatnonzero(seen["action_mask"]))
        )
    return totals, trace


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "options",
    [{}, {"encoding": "planes"}, {"reward": "margin", "random_opening": 4}, {"max_moves": 5}],
)
def test_pettingzoo_api(options):
    api_test(pettingzoo.make("aec", "mancala/mancala-v0", **options), num_cycles=200)


def test_pettingzoo_seeding_and_rendering():
    seed_test(lambda: mancala_env.env(first_player="random", random_opening=3))
    render_test(mancala_env.env)


@pytest.mark.parametrize("reward", ["win", "margin"])
def test_rewards_sum_to_the_result_and_the_last_board_is_swept(reward):
    env = mancala_env.env(reward=reward, random_opening=5, first_player="random")
    for seed in range(30):
        env.reset(seed=seed)
        totals, trace = play_out(env, seed)
        end = env.unwrapped.game
        margin = end.scores[0] - end.scores[1]
        result = margin if reward == "margin" else np.sign(margin)
        assert (totals["player_0"], totals["player_1"]) == (result, -result)
        for agent, observation, *_ in trace[-2:]:
            assert observation == reference.view(end.rules, end.board, int(agent[-1]))
            assert observation[6] + observation[13] == 48


def test_each_player_sees_its_own_side_first():
    env = mancala_env.env()
    env.reset(options={"position": "1,2,3,4,5,6,7/0,1,0,2,0,3,9/B"})
    mover, waiter = env.observe("player_1"), env.observe("player_0")
    assert mover["observation"].tolist() == [0, 1, 0, 2, 0, 3, 9, 1, 2, 3, 4, 5, 6, 7]
    assert mover["action_mask"].tolist() == [0, 1, 0, 1, 0, 1]
    assert not waiter["action_mask"].any()
    env.reset(options={"position": State.parse("0,1,0,2,0,3,9/1,2,3,4,5,6,7/A")})
    assert env.last()[0]["observation"].tolist() == mover["observation"].tolist()


def test_planes_are_one_hot_counts():
    env = mancala_env.env(encoding="planes")
    env.reset(options={"position": "1,2,3,4,5,6,7/0,1,0,2,0,3,9/A"})
    planes = env.last()[0]["observation"]
    assert planes.shape == (14, 49)
    assert planes.sum() == 14
    assert tuple(planes.argmax(axis=1)) == env.game.board


@pytest.mark.parametrize(("reward", "loss"), [("win", 1), ("margin", 48)])
def test_an_illegal_move_forfeits_and_leaves_no_trace(reward, loss):
    env, fresh = mancala_env.env(reward=reward), mancala_env.env(reward=reward)
    env.reset()
    env.step(2)
    env.step(2)
    totals, trace = play_out(env)
    earned_before = reward == "margin"  # The first move's stone, which this loop did not collect.
    assert (totals["player_0"] + earned_before, totals["player_1"]) == (-loss, loss)
    assert {agent: info["illegal_move"] for agent, *_, info in trace} == {
        "player_0": 1,
        "player_1": 0,
    }
    env.reset(seed=1)
    fresh.reset(seed=1)
    assert play_out(env) == play_out(fresh)


def test_raw_env_raises_and_plays_on():
    env = mancala_env.raw_env()
    env.reset()
    env.step(2)
    with pytest.raises(ValueError, match="empty"):
        env.step(2)
    env.step(0)
    assert env.game == State.initial().play(2).play(0)


@pytest.mark.parametrize("action", [-1, 6, None, 1.5, "1", True, 2**70])
def test_an_action_outside_the_space_always_raises(action):
    env = mancala_env.env()
    env.reset()
    with pytest.raises(ValueError, match="0 to 5"):
        env.step(action)


def test_call_order():
    env = mancala_env.env()
    for call in (env.last, env.render, lambda: env.step(0), lambda: env.observe("player_0")):
        with pytest.raises(ResetNeeded):
            call()
    env.reset()
    with pytest.raises(RuntimeError, match="step"):
        list(env.agent_iter())


def test_truncation():
    env = mancala_env.env(max_moves=4)
    env.reset()
    totals, trace = play_out(env)
    assert [truncated for *_, truncated, _ in trace] == [False] * 4 + [True] * 2
    assert not any(totals.values())


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_continues_identically_and_independently(clone):
    env = mancala_env.env(random_opening=2)
    env.reset(seed=3)
    env.step(env.game.legal_actions()[0])
    twin, before = clone(env), env.game
    result = play_out(twin)
    assert env.game == before
    assert play_out(env) == result


def test_masked_sampling_is_uniform_and_still_checks_its_mask():
    space = mancala_env.env().action_space("player_0")
    space.seed(0)
    counts = Counter(space.sample(np.array([0, 1, 0, 1, 1, 0], np.int8)) for _ in range(3000))
    assert set(counts) == {1, 3, 4}
    assert min(counts.values()) > 900
    with pytest.raises((AssertionError, ValueError)):
        space.sample(np.full(6, 2, np.int8))


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"rewards": "win"}, "'reward'"), ({"stones": 3}, "rules="), ({"max_moves": 0}, "max_moves")],
)
def test_bad_options(options, cause):
    with pytest.raises(ValueError, match=cause):
        mancala_env.env(**options)


@pytest.mark.parametrize(
    ("position", "cause"),
    [
        (State.initial(Rules(4)), "rules"),
        ("0,0,0,0,0,0,24/0,0,0,0,0,0,24/A", "over"),
        ("9,9,9,9,9,9,0/1,1,1,1,1,1,0/A", "60 stones"),
    ],
)
def test_bad_starting_positions(position, cause):
    with pytest.raises(ValueError, match=cause):
        mancala_env.env().reset(options={"position": position})


def test_a_deep_copy_shares_nothing_that_changes():
    env = mancala_env.env(rules="oware", random_opening=4)
    env.reset(seed=0)
    env.action_space("player_0").seed(0)
    env.observation_space("player_0").seed(0)
    env.notes = {"mine": [np.zeros(1)], "env": env}
    twin = copy.deepcopy(env)
    assert twin.notes["env"] is twin and twin.notes["mine"][0] is not env.notes["mine"][0]

    def future(each):
        each.step(each.last()[0]["action_mask"].argmax())
        seen = [each.last(), str(each.game), each.observation_space("player_0").sample()]
        each.reset()
        return [*seen, str(each.game), [each.action_space("player_0").sample() for _ in range(9)]]

    np.testing.assert_equal(future(twin), future(env))
