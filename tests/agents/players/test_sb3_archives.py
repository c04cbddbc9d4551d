import base64
import functools
import io
import json
import pickle
import sys
import types
import warnings
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import spaces, wrappers
from sb3_contrib import ARS, QRDQN, TRPO, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO, SAC
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.sb2_compat.rmsprop_tf_like import RMSpropTFLike
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecFrameStack, VecNormalize

import reference
from mancala_agents import evaluate, exploit, make_agent, tournament
from mancala_agents.players import sb3_pickles, specs
from mancala_agents.players.sb3_files import Archive
from mancala_agents.players.sb3_observations import last_observations
from mancala_agents.storage import records
from mancala_env import Rules
from mancala_env.agent import Mover
from mancala_env.game.state import mover_view
from mancala_training.vec_env import MancalaVecEnv
from support import FIXTURES

pytestmark = pytest.mark.usefixtures("mancala")
POSITIONS = reference.random_positions(Rules(), np.random.default_rng(0), 8)
BOARDS = np.array([reference.view(Rules(), *position) for position in POSITIONS])
PLANES = np.eye(49, dtype=np.float32)[BOARDS]


def env_of(wrap=lambda env: env, **options):
    return DummyVecEnv([lambda: wrap(gymnasium.make("mancala_env:Mancala-v0", **options))])


def saved(algorithm, env, policy="MlpPolicy", path="mine", **settings):
    """After a few steps of training, and with weights that make the move depend on the board."""
    if algorithm in (DQN, QRDQN, SAC):
        settings |= {"buffer_size": 50}
    elif algorithm is ARS:
        settings |= {"n_delta": 1}
    else:
        settings |= {"n_steps": 16} | ({} if algorithm is A2C else {"batch_size": 16})
    model = algorithm(policy, env, seed=0, **settings).learn(16)
    for weights in model.policy.parameters():
        torch.nn.init.normal_(weights, std=0.3 if weights.ndim > 1 else 0.01)
    model.save(path)
    return model


@pytest.mark.parametrize("encoding", ["counts", "planes"])
def test_a_model_that_saw_a_tuzdyk_plays_as_it_was_trained(encoding):
    rules, start = Rules(3, 3, game="toguz"), "X,5,4,0/5,X,4,0/A"
    model = saved(PPO, env_of(rules=rules, encoding=encoding, starts=[start]))
    boards = np.random.default_rng(0).integers(1, 3, (50, 8))
    boards[:, 4] = -1
    expected, _ = model.predict(rules.encode(boards, encoding), deterministic=True)
    assert make_agent("sb3:mine").act(boards, np.random.default_rng(0)).tolist() == list(expected)


def assert_plays_as(spec, model, observations):
    before = torch.get_rng_state()
    agent = pickle.loads(pickle.dumps(make_agent(spec)))
    assert torch.equal(before, torch.get_rng_state())
    actions, rows = agent.act(BOARDS, np.random.default_rng(0)), np.arange(len(BOARDS))
    expected = model.predict(observations, deterministic=True)[0]
    legal = BOARDS[rows, expected] > 0
    assert len(set(expected[legal])) > 1
    assert (actions[legal] == expected[legal]).all()
    assert (BOARDS[rows, actions] > 0).all()


def refusal(spec, rules=None):
    with pytest.raises(ValueError) as error:
        make_agent(spec, rules)
    return str(error.value)


@pytest.mark.parametrize("algorithm", [PPO, MaskablePPO, A2C, TRPO, DQN, QRDQN, ARS])
def test_every_algorithm_plays_as_its_model_does(algorithm):
    assert_plays_as("sb3:mine", saved(algorithm, env_of()), BOARDS)


def test_every_encoding_plays_as_its_model_does():
    assert_plays_as("sb3:mine.zip", saved(DQN, env_of(encoding="planes")), PLANES)
    flat = saved(PPO, env_of(wrappers.FlattenObservation, encoding="planes"))
    assert_plays_as("sb3:mine.zip", flat, PLANES.reshape(len(BOARDS), -1))

    def with_mask(board):
        return {"observation": board, "action_mask": (board[..., :6] > 0).astype(np.int8)}

    def wrap(env):
        parts = {"observation": env.observation_space, "action_mask": spaces.MultiBinary(6)}
        return wrappers.TransformObservation(env, with_mask, spaces.Dict(parts))

    assert_plays_as("sb3:mine", saved(PPO, env_of(wrap), "MultiInputPolicy"), with_mask(BOARDS))


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_vec_normalize_needs_its_statistics(algorithm):
    env = VecNormalize(env_of())
    model = saved(algorithm, env)
    assert "sb3:mine.zip:normalize=" in refusal("sb3:mine.zip")
    env.save("stats.pkl")
    assert_plays_as("sb3:mine.zip:normalize=stats.pkl", model, env.normalize_obs(BOARDS))
    assert "not a saved VecNormalize" in refusal("sb3:mine:normalize=mine.zip")
    saved(algorithm, env_of(), path="plain")
    assert "leave out normalize=" in refusal("sb3:plain:normalize=stats.pkl")


def test_a_model_that_was_loaded_and_saved_again_still_needs_them():
    saved(PPO, env := VecNormalize(env_of()))
    PPO.load("mine", env).save("again")
    assert "VecNormalize" in refusal("sb3:again")


@pytest.mark.parametrize(
    ("archive", "statistics"),
    [
        ("Mancala-v0_1/best_model.zip", "Mancala-v0_1/Mancala-v0/vecnormalize.pkl"),
        ("renamed/Mancala-v0.zip", "renamed/Mancala-v0/vecnormalize.pkl"),
        ("logs/rl_model_16_steps.zip", "logs/rl_model_vecnormalize_16_steps.pkl"),
    ],
)
def test_statistics_are_found_where_the_zoo_leaves_them(archive, statistics):
    Path(statistics).parent.mkdir(parents=True)
    model = saved(PPO, env := VecNormalize(env_of()), path=archive)
    env.save(statistics)
    assert_plays_as(f"sb3:{archive}", model, env.normalize_obs(BOARDS))


def test_normalising_only_the_rewards_needs_nothing():
    assert_plays_as("sb3:mine", saved(PPO, VecNormalize(env_of(), norm_obs=False)), BOARDS)


@pytest.mark.parametrize(
    ("wrap", "cause"),
    [
        (lambda env: wrappers.TransformObservation(env, lambda x: x / 48, None), "not boards"),
        (
            lambda env: wrappers.TransformObservation(env, lambda x: x.clip(0, 2), None),
            "not boards",
        ),
        (lambda env: wrappers.RescaleObservation(env, np.float32(0), np.float32(1)), "from 0 to 1"),
        (wrappers.NormalizeObservation, "from -inf to inf"),
        (lambda env: wrappers.FrameStackObservation(env, 2), "does not fit"),
    ],
)
def test_other_observations_are_refused(wrap, cause):
    saved(PPO, env_of(wrap))
    assert cause in refusal("sb3:mine")
    assert "observe=MODULE.FUNCTION" in refusal("sb3:mine")


def test_starts_with_fewer_stones_can_be_vouched_for():
    model = saved(PPO, env_of(starts=["2,2,2,2,2,2,0/2,2,2,2,2,2,0/A"]))
    assert "check=false" in refusal("sb3:mine")
    assert_plays_as("sb3:mine:check=false", model, BOARDS)


def test_a_recurrent_policy_remembers_its_game_as_the_library_does():
    settings = {"lstm_hidden_size": 16, "n_lstm_layers": 2}
    model = saved(RecurrentPPO, env_of(), "MlpLstmPolicy", policy_kwargs=settings)
    evaluate("sb3:mine", "random", games=12, grade=False, record="g.jsonl")
    memory_mattered = False
    for game in records.read(Path("g.jsonl")):
        memory, turns = None, zip(game.states(), game.moves, strict=False)
        for at, (state, action) in enumerate(turns):
            if game.players[state.player] == "sb3:mine":
                board, last = np.array(mover_view(state), np.float32), at
                expected, memory = model.predict(board, memory, deterministic=True)
                assert action == expected or not board[expected]
                memory_mattered |= action == expected != model.predict(board, deterministic=True)[0]
        after_an_undo = Mover(make_agent("sb3:mine"), "").choose(
            game.start, game.moves[:last], None
        )
        assert after_an_undo == game.moves[last]
    assert memory_mattered


def test_what_cannot_play_is_refused_at_load_with_the_reason(mancala, monkeypatch):
    saved(SAC, "Pendulum-v1", policy_kwargs={"net_arch": [4]})
    assert "continuous" in refusal("sb3:mine")
    saved(PPO, VecFrameStack(env_of(), 2))
    assert "shape (28,)" in refusal("sb3:mine")
    assert "does not fit" in refusal("sb3:mine", "pits=4")
    assert "sb3:mine.zip" in mancala.refusal("evaluate", "mine.zip")

    module = types.ModuleType("my_layers")
    module.Mine = type("Mine", (FlattenExtractor,), {"__module__": "my_layers"})
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "my_layers", module)
        saved(PPO, env_of(), policy_kwargs={"features_extractor_class": module.Mine})
    assert "needs my_layers.Mine" in refusal("sb3:mine")
    with pytest.raises(ValueError, match="needs the module 'my_layers'"):
        make_agent("sb3:mine:trust=true")
    zipfile.ZipFile("empty.zip", "w").close()
    assert "not a Stable-Baselines3 archive" in refusal("sb3:empty")


@pytest.mark.parametrize("spec", ["sb3:logs", "logs"])
def test_a_folder_of_archives_enters_a_tournament_in_order_of_steps(spec):
    model = saved(PPO, env_of(rules="pits=3,stones=2"))
    Path("logs").mkdir()
    for name, steps in {"a": 100, "round_10": 16, "round_9": 16, "z": 0}.items():
        model.num_timesteps = steps
        model.save(f"logs/{name}")
    result = tournament(f"{spec}:temperature=1", games=2)
    names = [f"sb3:logs/{name}.zip:temperature=1" for name in ("z", "round_9", "round_10", "a")]
    assert result.entrants == [*names, "random"]
    assert "is a folder" in refusal("sb3:logs")


def test_other_stones_give_a_warning():
    saved(PPO, env_of(rules="stones=3"))
    assert make_agent("sb3:mine").rules == Rules(stones=3)
    with pytest.warns(UserWarning, match="trained for pits=6,stones=3"):
        make_agent("sb3:mine", Rules())


def test_sb3_still_saves_its_last_observations():
    saved(PPO, VecNormalize(env_of()))
    found = last_observations(Archive(Path("mine"), trust=False))
    assert all(each is not None for each in found), "SB3 renamed _last_obs or _last_original_obs"


def test_an_archive_from_the_first_release_plays():
    path = FIXTURES / "sb3-v1.zip"
    assert_plays_as(f"sb3:{path}", MaskablePPO.load(path), BOARDS)


def in_a_subprocess(**options):
    return SubprocVecEnv([functools.partial(gymnasium.make, "mancala_env:Mancala-v0", **options)])


@pytest.mark.parametrize(
    "make",
    [
        functools.partial(env_of, Monitor),
        functools.partial(env_of, wrappers.FlattenObservation, encoding="planes"),
        lambda **options: VecNormalize(MancalaVecEnv(1, **options)),
        pytest.param(in_a_subprocess, marks=pytest.mark.slow),
    ],
)
def test_an_archive_states_its_rules(make):
    saved(PPO, env := make(rules="oware,pits=4,stones=3"))
    PPO.load("mine", env).save("again")
    env.close()
    assert (
        specs.read("sb3:mine").rules == Rules(4, 3, game="oware") == specs.read("sb3:again").rules
    )


def test_other_rules_are_treated_as_for_a_checkpoint():
    saved(PPO, env_of(rules="sow_store=false"))
    with warnings.catch_warnings(action="error"):
        assert make_agent("sb3:mine", Rules(sow_store=False)).rules == Rules(sow_store=False)
    with pytest.warns(UserWarning, match="trained for pits=6,stones=4,sow_store=false"):
        make_agent("sb3:mine", Rules())
    assert "does not fit game=oware" in refusal("sb3:mine", "oware")
    PPO.load("mine", env_of(rules="oware")).learn(16)


def test_a_result_says_that_an_archive_tells_only_its_first_rules():
    saved(PPO, env_of(rules="pits=3,stones=2"))
    later = "pits=3,stones=2,free_turns=false"
    PPO.load("mine", env_of(rules=later)).learn(16).save("mine")
    for result in (evaluate("sb3:mine", games=0, grade=False), exploit("sb3:mine", queries=9)):
        assert "trained further under others" in " ".join(result.notes)
    with pytest.warns(UserWarning, match="trained for"):
        result = evaluate("sb3:mine", games=0, grade=False, rules=later)
    assert (result.rules, "trained further" in " ".join(result.notes)) == (later, False)


@pytest.mark.parametrize("encoding", ["counts", "planes"])
def test_an_archive_without_rules_shows_its_board(encoding):
    env = env_of(wrappers.FlattenObservation, rules="oware,pits=4,stones=3", encoding=encoding)
    del env.action_space.rules
    saved(PPO, env)
    assert specs.read("sb3:mine").rules == Rules(4, 3)
    with warnings.catch_warnings(action="error"):
        make_agent("sb3:mine", "oware,pits=4,stones=3")


@pytest.mark.parametrize(
    ("activation", "optimizer"),
    [
        (torch.nn.GELU, torch.optim.AdamW),
        (functools.partial(torch.nn.LeakyReLU, 0.3), RMSpropTFLike),
    ],
)
def test_ordinary_policy_settings_need_no_trust(activation, optimizer):
    settings = {"activation_fn": activation, "optimizer_class": optimizer}
    settings["net_arch"] = {"pi": [np.int64(32)], "vf": [4]}
    env = env_of()
    env.action_space.seed(0)
    env.observation_space.seed(0)
    model = saved(PPO, env, policy_kwargs=settings, learning_rate=lambda left: left / 1000)
    assert_plays_as("sb3:mine", model, BOARDS)


class Payload:
    """Unpickling this makes the file `ran`."""

    def __reduce__(self):
        return Path.touch, (Path("ran"),)


class Nested:
    def __reduce__(self):
        return torch.storage._load_from_bytes, (torch_bytes(Payload()),)


def torch_bytes(value):
    torch.save(value, file := io.BytesIO())
    return file.getvalue()


def altered(name, value):
    """A copy of the released archive, with another value for a setting or for the weights."""
    with zipfile.ZipFile(FIXTURES / "sb3-v1.zip") as source:
        members = {each: source.read(each) for each in source.namelist()}
    if name in members:
        members[name] = torch_bytes(value)
    else:
        setting = {":serialized:": base64.b64encode(pickle.dumps(value)).decode()}
        members["data"] = json.dumps(json.loads(members["data"]) | {name: setting})
    with zipfile.ZipFile("theirs.zip", "w") as copy:
        for each, data in members.items():
            copy.writestr(each, data)
    return Path("theirs.zip")


@pytest.mark.parametrize("value", [Payload(), {"net_arch": [Nested()]}, np.array([Payload()])])
@pytest.mark.parametrize(
    "name",
    [
        "policy_class",
        "policy_kwargs",
        "observation_space",
        "action_space",
        "_last_obs",
        "policy.pth",
    ],
)
def test_code_in_an_archive_is_refused(name, value):
    assert "trust=true" in refusal(f"sb3:{altered(name, value)}")
    assert not Path("ran").exists()


@pytest.mark.parametrize("name", ["lr_schedule", "ep_info_buffer", "policy.optimizer.pth"])
def test_what_playing_does_not_need_is_not_read(name):
    make_agent(f"sb3:{altered(name, Payload())}")
    assert not Path("ran").exists()


def test_code_in_statistics_runs_only_with_trust():
    saved(PPO, env := VecNormalize(env_of()), path="model_16_steps")
    env.note = Payload()
    env.save(beside := "model_vecnormalize_16_steps.pkl")
    assert "trust=true" in refusal("sb3:model_16_steps")
    assert "trust=true" in refusal(f"sb3:model_16_steps:normalize={beside}")
    assert not Path("ran").exists()
    make_agent("sb3:model_16_steps:trust=true")
    assert Path("ran").exists()


def test_a_users_own_layers_play_with_trust():
    class Halved(FlattenExtractor):
        def forward(self, observations):
            return observations / 2

    model = saved(PPO, env_of(), policy_kwargs={"features_extractor_class": Halved})
    assert "trust=true" in refusal("sb3:mine")
    actions = make_agent("sb3:mine:trust=true").act(BOARDS, None)
    expected = model.predict(BOARDS, deterministic=True)[0]
    legal = BOARDS[np.arange(len(BOARDS)), expected] > 0
    assert legal.any() and (actions == expected)[legal].all()


@pytest.mark.parametrize(
    "data",
    [
        b"\x80\x04cgymnasium.spaces.box\nBox.__init__\n.",  # Through a listed name.
        b"cgymnasium.spaces.box\nnp\n.",  # Through a listed module.
        b"ctorch.nn.modules.activation\nReLU\n)R.",  # A call of a listed class.
        pickle.dumps(np.array([None])),
    ],
)
def test_only_the_listed_uses_of_the_listed_names_are_read(data):
    with pytest.raises(sb3_pickles.NeedsTrust):
        sb3_pickles.loads(data, trust=False)


@pytest.mark.parametrize("protocol", [4, 5])
def test_arrays_are_read_as_pickle_reads_them(protocol):
    cube = np.arange(24, dtype=">f4").reshape(2, 3, 4)
    arrays = [cube, cube.T, cube.transpose(1, 2, 0), cube[:0], cube > 3, np.int8(-3)]
    found = sb3_pickles.loads(pickle.dumps(arrays, protocol), trust=False)
    for got, expected in zip(found, arrays, strict=True):
        np.testing.assert_array_equal(got, expected)
