"""Stable-Baselines3 models and torch modules as agents, with no file in between."""

import pickle
import random
import threading
from copy import deepcopy

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

from mancala_agents import evaluate, exploit, make_agent, tournament
from mancala_env import BatchEnv, Rules
from mancala_training.vec_env import MancalaVecEnv

RULES = Rules(3, 2)
STEP = BatchEnv(60, rules=RULES, random_opening=3).reset(seed=0)
BOARDS, MASKS = STEP.observation, STEP.action_mask
QUICK = {"rules": RULES, "games": 4, "grade": False}


def favourites(scores):
    return np.where(MASKS, np.asarray(scores), -np.inf).argmax(axis=1)


def moves_of(agent):
    return agent.act(BOARDS, np.random.default_rng(0))


def layers():
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(8, 16), nn.BatchNorm1d(16), nn.Dropout(), nn.Linear(16, 3))


def trained(algorithm, env=None, policy="MlpPolicy"):
    settings = {"learning_starts": 8, "buffer_size": 50} if algorithm is DQN else {"n_steps": 8}
    env = env or MancalaVecEnv(2, rules=RULES)
    model = algorithm(policy, env, seed=0, batch_size=16, **settings).learn(16)
    for weights in model.policy.parameters():
        nn.init.normal_(weights, std=0.3)
    return model


def generators():
    return random.getstate(), np.random.get_state(), torch.get_rng_state().numpy()  # noqa: NPY002


class Noisy(nn.Linear):
    """It draws random numbers in any mode, and keeps a tensor that is part of a graph."""

    def forward(self, boards):
        self.latest = super().forward(boards)
        return self.latest + 1e-6 * torch.randn(3)


@pytest.mark.parametrize("make", [layers, lambda: Noisy(8, 3), lambda: trained(MaskablePPO)])
def test_playing_leaves_the_model_and_the_generators_as_they_were(make):
    model = make()
    module = getattr(model, "policy", model).train()
    module(torch.tensor(BOARDS))
    weights, states = deepcopy(module.state_dict()), generators()
    result = evaluate(model, ["random", model], rules=RULES, games=4, sample=20)
    assert result.agent == type(model).__name__
    assert result.grade
    np.testing.assert_equal(generators(), states)
    torch.testing.assert_close(module.state_dict(), weights, rtol=0, atol=0)
    assert all(each.training for each in module.modules())
    assert all(each.requires_grad for each in module.parameters())


def test_a_module_that_draws_random_numbers_gets_no_exact_result():
    assert exploit(Noisy(8, 3), rules=RULES, queries=2000).random
    assert exploit(layers(), rules=RULES, queries=20_000).exact


@pytest.mark.parametrize("convert", [lambda net: net, nn.Module.double])
def test_a_module_plays_as_it_was_when_the_agent_was_made(convert):
    module = layers()
    expected = favourites(module.eval()(torch.tensor(BOARDS)).detach())
    agent = make_agent(convert(module.train()), RULES)
    for weights in module.parameters():
        nn.init.zeros_(weights)
    np.testing.assert_equal(moves_of(pickle.loads(pickle.dumps(agent))), expected)
    assert (moves_of(make_agent(module, RULES)) != expected).any()


@pytest.mark.parametrize("algorithm", [MaskablePPO, DQN])
def test_an_sb3_model_plays_as_its_archive_does(algorithm, tmp_path):
    env = VecNormalize(MancalaVecEnv(2, rules=RULES))
    model = trained(algorithm, env)
    model.save(tmp_path / "mine")
    env.save(tmp_path / "stats.pkl")
    live = make_agent(model)
    model.learn(16)  # Its statistics change too.
    saved = make_agent(f"sb3:{tmp_path}/mine:normalize={tmp_path}/stats.pkl")
    assert live.rules == RULES
    np.testing.assert_equal(pickle.loads(pickle.dumps(live)).predict(BOARDS), saved.predict(BOARDS))
    with pytest.raises(ValueError, match="behind VecNormalize"):
        make_agent(algorithm.load(tmp_path / "mine"))


def test_sb3_agents_predict_sample_and_search():
    model = trained(MaskablePPO)
    with torch.no_grad():
        chances = model.policy.get_distribution(torch.tensor(BOARDS), MASKS).distribution.probs
        values = model.policy.predict_values(torch.tensor(BOARDS)).ravel()
    for given in (model, model.policy):
        logits, predicted = make_agent(given).predict(BOARDS)
        np.testing.assert_equal(favourites(logits), favourites(chances))
        np.testing.assert_allclose(predicted, values, atol=1e-5)

    row = int(chances.max(axis=1).values.argmin())
    sampled = make_agent(model, temperature=1).act(BOARDS[[row] * 4000], np.random.default_rng(0))
    np.testing.assert_allclose(np.bincount(sampled, minlength=3) / 4000, chances[row], atol=0.03)

    searching = make_agent(model, simulations=300)
    assert searching.network.reward == "win"
    alone, searched = (evaluate(each, games=0, sample=60).grade for each in (model, searching))
    assert searched.overall.regret.value < alone.overall.regret.value / 4


def test_a_dqn_gives_its_q_values_and_the_best_legal_one():
    model = trained(DQN, MancalaVecEnv(2, rules=RULES, reward="margin"))
    for key, network in ((None, model.q_net), ("q_net_target", model.q_net_target)):
        q = network(torch.tensor(BOARDS)).detach().numpy()
        agent = make_agent(model, key=key)
        logits, values = agent.predict(BOARDS)
        np.testing.assert_allclose(logits, q, atol=1e-5)
        np.testing.assert_allclose(values, np.where(MASKS, q, -np.inf).max(axis=1), atol=1e-5)
    assert agent.network.reward == "margin"
    with pytest.raises(ValueError, match="It holds policy, q_net, q_net_target"):
        make_agent(model, key="online")


def test_a_recurrent_model_plays_but_cannot_search():
    model = trained(RecurrentPPO, policy="MlpLstmPolicy")
    assert evaluate(make_agent(model, temperature=1), model, **QUICK).matches
    with pytest.raises(ValueError, match="cannot guide a search"):
        make_agent(model, simulations=9)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("make", [layers, lambda: trained(MaskablePPO)])
def test_a_model_is_an_opponent(make):
    model = make()
    env = gymnasium.make("mancala_env:Mancala-v0", rules=RULES, opponent=model, seat=1)
    assert env.spec
    batch = MancalaVecEnv(1, rules=RULES, seat=1)
    batch.set_attr("opponent", model)
    by_its_agent = MancalaVecEnv(1, make_agent(model, RULES), seat=1)
    np.testing.assert_equal(env.reset(seed=0)[0], by_its_agent.reset()[0])
    np.testing.assert_equal(batch.reset(), by_its_agent.reset())


class WithEpsilon(nn.Linear):
    def act(self, state, epsilon):
        raise AssertionError


class WithActivation(nn.Linear):
    def __init__(self, *sizes):
        super().__init__(*sizes)
        self.act = nn.ReLU()


class Player(nn.Linear):
    def act(self, boards, generator):
        return RULES.action_masks(boards).argmax(axis=1)


def test_only_our_own_act_takes_the_place_of_forward():
    for module in (WithEpsilon(8, 3), WithActivation(8, 3)):
        expected = favourites(module(torch.tensor(BOARDS)).detach())
        np.testing.assert_equal(moves_of(make_agent(module, RULES)), expected)
    player = Player(8, 3)
    assert make_agent(player, RULES) is player


def test_a_result_says_when_a_models_rules_are_assumed():
    def notes(model, **rules):
        return " ".join(evaluate(model, games=0, grade=False, **rules).notes)

    assert "does not state its rules" in notes(nn.Linear(14, 6))
    assert "does not state" not in notes(nn.Linear(14, 6), rules="kalah")


def test_what_cannot_play_is_refused_with_the_way_to_mend_it():
    with pytest.raises(ValueError, match=r"add outputs=value .* keywords of make_agent"):
        evaluate(nn.Linear(8, 1), **QUICK)
    with pytest.raises(ValueError, match=r"in_features=8.*other rules"):
        evaluate(layers())
    with pytest.raises(ValueError, match="unknown option 'output'"):
        make_agent(layers(), RULES, output="q")
    with pytest.raises(ValueError, match="mcts:simulations=9"):
        make_agent("mcts", simulations=9)
    module = layers()
    module.lock = threading.Lock()
    with pytest.raises(ValueError, match="copying the Sequential"):
        make_agent(module, RULES)


@pytest.mark.slow
def test_models_play_in_processes_of_their_own():
    result = tournament({"ppo": trained(PPO), "net": layers()}, move_seconds=20, **QUICK)
    assert not any(any(standing.faults.values()) for standing in result.standings)
