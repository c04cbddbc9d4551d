"""A setting takes effect, or gets a warning that names it. And what the libraries' docs promise."""

import pydoc

import gymnasium
import numpy as np
import pytest

import mancala_env
from mancala_agents import make_agent
from mancala_env import State
from mancala_env.adapters import TianshouMasks
from mancala_env.envs.options import Options
from mancala_training.vec_env import MancalaVecEnv

ID = "mancala_env:Mancala-v0"
POSITION = "1,2,3,4,5,6,0/6,5,4,3,2,1,0/A"
EVERY_KIND = {
    "aec": mancala_env.env,
    "batch": lambda: mancala_env.BatchEnv(2),
    "single": lambda: gymnasium.make(ID).unwrapped,
    "vector": lambda: gymnasium.make_vec(ID, 2),
}


class Opens:
    def __init__(self, action):
        self.action = action

    def act(self, boards, rng):
        return np.full(len(boards), self.action)


def openings(observations):
    """Which pit the opponent emptied."""
    return observations[:, 7:13].argmin(axis=1).tolist()


@pytest.mark.parametrize("make", [*EVERY_KIND.values(), lambda: MancalaVecEnv(2)])
def test_help_describes_the_game_the_spaces_the_rewards_and_every_option(make):
    text = pydoc.render_doc(make(), renderer=pydoc.plaintext)
    for word in ("Oware", "Observation space", "Action space", "Rewards", *Options.__annotations__):
        assert word in text


@pytest.mark.parametrize("make", EVERY_KIND.values())
def test_a_misspelt_reset_option_is_named(make):
    with pytest.warns(UserWarning, match="'postion'. Did you mean 'position'"):
        make().reset(options={"postion": POSITION})
    with pytest.warns(UserWarning, match="'starts'. Give it when making"):
        make().reset(options={"starts": [POSITION]})


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_set_attr_changes_gymnasiums_opponents(mode):
    envs = gymnasium.make_vec(ID, 3, mode, opponent=Opens(0), seat=1)
    assert openings(envs.reset()[0]) == [0, 0, 0]
    envs.set_attr("opponent", [Opens(3), Opens(1), Opens(5)])
    assert openings(envs.reset()[0]) == [3, 1, 5]
    with pytest.raises(ValueError, match="gredy"):
        envs.set_attr("opponent", "gredy")
    assert openings(envs.reset()[0]) == [3, 1, 5]
    envs.set_attr("opponent", "heuristic")
    assert envs.get_attr("opponent") == ("heuristic",) * 3
    assert (envs.reset()[0][:, 13] == 2).all()  # It takes the free turn.


def test_set_attr_changes_sb3s_opponents():
    envs = MancalaVecEnv(3, seat=1)
    envs.set_attr("opponent", Opens(1))
    envs.set_attr("opponent", last := Opens(4), indices=2)
    assert openings(envs.reset()) == [1, 1, 4]
    assert envs.get_attr("opponent", [2]) == [last]


@pytest.mark.parametrize("make", [EVERY_KIND["vector"], lambda: MancalaVecEnv(2)])
def test_any_other_attribute_gets_a_warning(make):
    with pytest.warns(UserWarning, match="'reward'.*does not change"):
        make().set_attr("reward", "margin")


@pytest.mark.parametrize("make", [lambda: gymnasium.make_vec(ID, 2), lambda: MancalaVecEnv(2)])
def test_assigning_the_opponent_is_set_attr(make):
    envs = make()
    envs.opponent = "greedy"
    assert list(envs.get_attr("opponent")) == ["greedy", "greedy"]


def test_set_options_reaches_each_game_once():
    envs, other = MancalaVecEnv(3, seat=0), "1,0,0,0,0,0,9/1,0,0,0,0,0,9/A"
    envs.set_options([{}, {"position": POSITION}, {"position": other}])
    envs.reset()
    assert envs.get_attr("game") == [State.initial(), State.parse(POSITION), State.parse(other)]
    envs.reset()
    assert envs.get_attr("game") == [State.initial()] * 3
    envs.set_options([{}, {}, {"positon": POSITION}])
    with pytest.warns(UserWarning, match="positon"):
        envs.reset()


@pytest.mark.parametrize("rules", ["kalah", "oware"])
def test_an_opponent_plays_alike_as_a_spec_and_as_an_object(rules):
    def trace(opponent):
        envs = gymnasium.make_vec(ID, 300, opponent=opponent, rules=rules)
        envs.reset(seed=0)
        envs.action_space.seed(0)
        return [envs.step(envs.action_space.sample(envs.action_masks())) for _ in range(40)]

    steps = trace("greedy")
    np.testing.assert_equal(steps, trace(make_agent("greedy", rules)))
    assert not any(info["illegal_move"].any() for *_, info in steps)


def test_a_list_of_seeds_begins_each_game_as_a_single_environment_would():
    seeds, options = [5, 6, 5, 7], {"random_opening": 3}
    envs, single = gymnasium.make_vec(ID, 4, **options), gymnasium.make(ID, **options)
    expected = [single.reset(seed=seed)[0] for seed in seeds]
    traces = []
    for _ in range(2):
        np.testing.assert_equal(envs.reset(seed=seeds)[0], expected)
        traces.append([envs.step(envs.action_masks().argmax(axis=1)) for _ in range(20)])
    np.testing.assert_equal(*traces)
    np.testing.assert_equal(envs.reset(seed=[None, 6, None, None])[0][1], expected[1])
    with pytest.raises(ValueError, match="one seed or 4"):
        envs.reset(seed=[1, 2])


def test_call_answers_as_gymnasiums_own_vector_environment_does():
    options = {"seat": 0, "render_mode": "ansi"}
    both = [gymnasium.make_vec(ID, 2, mode, **options) for mode in (None, "sync")]
    for envs in both:
        envs.reset(options={"position": "0,2,3,4,5,0,0/6,5,4,3,2,1,0/A"})
    for name in ("action_masks", "render", "game", "opponent", "render_mode", "action_space"):
        np.testing.assert_equal(*(envs.call(name) for envs in both))


def test_the_action_space_samples_from_action_masks():
    env = gymnasium.make(ID, seat=0)
    env.reset(options={"position": "0,2,0,4,0,0,0/6,5,4,3,2,1,0/A"})
    assert {env.action_space.sample(env.unwrapped.action_masks()) for _ in range(60)} == {1, 3}


def test_sb3_renders_in_every_mode(capsys):
    text, human, drawn = (
        MancalaVecEnv(2, seat=0, render_mode=mode) for mode in ("ansi", "human", "rgb_array")
    )
    for envs in (text, human, drawn):
        envs.reset()
    assert text.render().count("A to move") == capsys.readouterr().out.count("A to move") == 2
    human.step(np.array([2, 2]))
    human.render()
    assert capsys.readouterr().out.count("last move: bin 3") == 4
    assert drawn.render().shape == (2 * 320, 672, 3)
    assert drawn.metadata["render_fps"] == 2


def test_a_wrapped_environment_can_be_made_again_from_its_spec():
    again = gymnasium.make(TianshouMasks(gymnasium.make(ID, seat=0)).spec)
    assert again.reset()[0]["mask"].all()


@pytest.mark.parametrize("encoding", ["counts", "planes"])
def test_the_full_state_says_who_moves(encoding):
    env = mancala_env.env(encoding=encoding)
    env.reset()
    for action, player in [(2, 0), (0, 1)]:
        env.step(action)
        assert env.full_state().tolist() == [*env.state().ravel(), player]
        assert env.full_state() in env.full_state_space
