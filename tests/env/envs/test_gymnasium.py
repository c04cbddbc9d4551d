import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

from mancala_agents import make_agent
from mancala_env import State

ID = "mancala_env:Mancala-v0"


class FirstLegal:
    def act(self, boards, rng):
        return (boards[:, : boards.shape[1] // 2 - 1] > 0).argmax(axis=1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [{}, {"encoding": "planes", "opponent": "greedy", "seat": 1}])
def test_gymnasium_checker(options):
    check_env(gymnasium.make(ID, **options).unwrapped)


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("reward", ["win", "margin"])
def test_the_learner_gets_its_true_result(seat, reward):
    env = gymnasium.make(ID, opponent="heuristic", seat=seat, reward=reward)
    env.action_space.seed(0)
    totals = []
    for seed in range(20):
        _, info = env.reset(seed=seed)
        total, done = 0, False
        while not done:
            assert env.unwrapped.game.player == seat
            assert (env.unwrapped.action_masks() == info["action_mask"]).all()
            observation, gain, done, _, info = env.step(
                env.action_space.sample(info["action_mask"])
            )
            total += gain
        scores = env.unwrapped.game.scores
        margin = scores[seat] - scores[1 - seat]
        assert observation[6] - observation[13] == margin
        assert total == (margin if reward == "margin" else np.sign(margin))
        assert info["winner"] == (env.unwrapped.game.winner if margin else -1)
        assert info["is_success"] == (margin > 0)
        totals.append(total)
    assert min(totals) < 0
    with pytest.raises(ResetNeeded):
        env.step(0)


@pytest.mark.parametrize(
    ("seat", "position"),
    [(0, "2,0,0,0,0,0,10/0,0,0,0,0,1,35/A"), (1, "0,0,0,0,0,1,35/2,0,0,0,0,0,10/B")],
)
def test_the_opponents_move_can_end_the_game(seat, position):
    env = gymnasium.make(ID, seat=seat, rules="empty_capture=false")
    env.reset(options={"position": position})
    assert env.step(0)[1:4] == (-1, True, False)


def test_a_game_that_ends_before_the_learner_moves_is_reported_on_the_first_step():
    env = gymnasium.make(ID, seat=1, rules="pits=1,stones=3")
    _, info = env.reset()
    scores = env.unwrapped.game.scores
    assert env.unwrapped.game.is_over
    assert info["action_mask"].all()
    assert env.step(0)[1:3] == (np.sign(scores[1] - scores[0]), True)


def test_an_illegal_move_forfeits():
    env = gymnasium.make(ID, seat=0)
    env.reset()
    env.step(2)
    _, reward, terminated, _, info = env.step(2)
    assert (reward, terminated, info["illegal_move"], info["winner"]) == (-1, True, True, 1)


def test_an_opponent_that_cheats_is_named():
    class Cheat:
        def act(self, boards, rng):
            return np.full(len(boards), 9)

    with pytest.raises(ValueError, match=r"'Cheat'.*illegal action 9"):
        gymnasium.make(ID, opponent=Cheat(), seat=1).reset()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_continues_identically(clone):
    env = gymnasium.make(ID, opponent="mcts:simulations=5").unwrapped
    env.reset(seed=0)
    twin = clone(env)
    for _ in range(5):
        action = env.action_masks().argmax()
        np.testing.assert_equal(env.step(action), twin.step(action))


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize("more", [{}, {"max_moves": 9}, {"max_episode_steps": 6}], ids=str)
def test_the_vector_env_equals_gymnasiums_own_over_single_envs(mode, more):
    options = {"opponent": FirstLegal(), "seat": 1, "reward": "margin", **more}
    ours = gymnasium.make_vec(ID, 21, autoreset_mode=mode, **options)
    theirs = gymnasium.make_vec(ID, 21, "sync", vector_kwargs={"autoreset_mode": mode}, **options)
    assert ours.metadata["autoreset_mode"] is mode
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    rng, endings = np.random.default_rng(0), 0
    (_, info), _ = ours.reset(seed=0), theirs.reset(seed=0)
    for _ in range(50):
        assert info["action_mask"].any(axis=1).all()
        actions = (rng.random((21, 6)) + 0.8 * info["action_mask"]).argmax(axis=1)  # Some forfeit.
        *step, info = ours.step(actions)
        *expected, expected_info = theirs.step(actions)
        np.testing.assert_equal(step, expected)
        for key in ("illegal_move", "winner", "is_success"):
            np.testing.assert_equal(info[key], expected_info[key])
        ended = step[2] | step[3]
        cut = step[3] & ("max_episode_steps" in more)  # TimeLimit leaves the mask as it was.
        np.testing.assert_equal(info["action_mask"][~cut], expected_info["action_mask"][~cut])
        endings += ended.sum()
        if ended.any() and mode is AutoresetMode.SAME_STEP:
            np.testing.assert_equal(info["_final_obs"], ended)
            for key in ("winner", "is_success"):
                final, expected_final = info["final_info"][key], expected_info["final_info"][key]
                np.testing.assert_equal(final[ended], expected_final[ended])
            np.testing.assert_equal(
                info["final_obs"][ended], np.stack(expected_info["final_obs"][ended])
            )
        if ended.any() and mode is AutoresetMode.DISABLED:
            with pytest.raises(ResetNeeded):
                ours.step(actions)
            observation, info = ours.reset(options={"reset_mask": ended})
            np.testing.assert_equal(observation, theirs.reset(options={"reset_mask": ended})[0])
    assert endings > 10


def test_the_action_sent_to_a_finished_game_is_ignored():
    envs = gymnasium.make_vec(ID, 1, seat=0, on_illegal="raise")
    envs.reset(options={"position": "0,0,0,0,0,1,24/0,0,0,0,2,3,18/A"})
    assert envs.step([5])[1:3] == ([1], [True])
    observation, reward, terminated, *_ = envs.step([0])
    assert (tuple(observation[0]), reward, terminated) == (State.initial().board, [0], [False])


def test_seats_are_drawn_for_each_game():
    _, info = gymnasium.make_vec(ID, 1000).reset(seed=0)
    assert 400 < info["seat"].sum() < 600


@pytest.mark.parametrize(
    "mode", ["vector_entry_point", "sync", pytest.param("async", marks=pytest.mark.slow)]
)
def test_a_batch_samples_from_masks_in_any_form(mode):
    envs = gymnasium.make_vec(ID, 2, vectorization_mode=mode, rules="oware")
    assert envs.action_space == gymnasium.spaces.MultiDiscrete([6, 6])
    assert envs.single_action_space == gymnasium.spaces.Discrete(6)
    assert envs.single_action_space.rules == "game=oware,pits=6,stones=4"
    _, info = envs.reset(seed=0)
    envs.action_space.seed(0)
    for _ in range(20):
        masks, small = envs.call("action_masks"), info["action_mask"]
        for form in (masks, list(masks), np.array(masks), small, tuple(small), list(small)):
            actions = envs.action_space.sample(form)
            assert actions in envs.action_space and small[[0, 1], actions].all()
        info = envs.step(actions)[-1]
    envs.close()


@pytest.mark.parametrize("games", [8, 300])
def test_a_network_plays_alike_as_a_spec_and_as_an_object(games):
    """A spec is asked about packed positions, and an object about boards."""
    spec, seen = "pretrained:temperature=1", []
    for opponent in (spec, make_agent(spec)):
        envs = gymnasium.make_vec("mancala_env:Mancala-v0", games, opponent=opponent)
        boards, infos = envs.reset(seed=0)
        for _ in range(12):
            boards, *_, infos = envs.step(infos["action_mask"].argmax(axis=1))
        seen.append(boards)
    np.testing.assert_equal(*seen)
