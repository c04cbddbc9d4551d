"""`observe`, `outputs` and `key`: networks with board layouts, inputs and files of their own."""

import argparse
import pickle
import sys
from collections import defaultdict, deque
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import spaces, wrappers
from safetensors.torch import save_file
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from torch import nn

from mancala_agents import evaluate, make_agent
from mancala_agents.players import specs
from mancala_agents.storage import records
from mancala_env import BatchEnv, Rules, State
from mancala_env.agent import Mover
from mancala_training.config import digests

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
RULES = Rules(3, 2)
STEP = BatchEnv(60, rules=RULES, random_opening=3).reset(seed=0)
BOARDS, MASKS = STEP.observation.astype(np.int64), STEP.action_mask


@pytest.fixture(autouse=True)
def _importable(mancala, monkeypatch):
    monkeypatch.setitem(sys.modules, "authors", sys.modules[__name__])
    torch.manual_seed(0)


def pits_only(boards, seats):
    return boards[:, [6, 5, 4, 0, 1, 2]]


def q_network(hidden=16):
    return nn.Sequential(nn.Linear(6, hidden), nn.ReLU(), nn.Linear(hidden, 3))


def q_values(module):
    return module(torch.tensor(pits_only(BOARDS, None)).float()).detach().numpy()


def export(module, example, path, *, any_batch=True):
    names = [f"input_{index}" for index in range(len(example))]
    axes = {name: {0: "N"} for name in names} if any_batch else None
    torch.onnx.export(module, example, path, input_names=names, dynamic_axes=axes, dynamo=False)


def refusal(spec):
    with pytest.raises(ValueError) as error:
        make_agent(spec, RULES)
    return str(error.value)


def save_a_training_state(module):
    optimiser = torch.optim.Adam(module.parameters())
    module(torch.ones(6)).sum().backward()
    optimiser.step()
    state = {
        "online": module.state_dict(),
        "older": {"target": q_network().state_dict()},
        "optimizer": optimiser.state_dict(),
        "epsilon": np.float64(0.1),
        "returns": defaultdict(list, all=np.zeros(3), latest=deque([1, 2], maxlen=9)),
        "args": argparse.Namespace(seed=1),
    }
    torch.save(state, "q.pth")


def save_two_networks(module):
    save_file(
        nn.ModuleDict({"target": q_network(), "online": module}).state_dict(), "q.safetensors"
    )


Q_FILES = {
    "q.pth:network=authors.q_network,key=online,": save_a_training_state,
    "q.safetensors:network=authors.q_network,key=online,": save_two_networks,
    "q.onnx:": lambda module: export(module, (torch.zeros(2, 6),), "q.onnx"),
    "one.onnx:": lambda module: export(module, (torch.zeros(1, 6),), "one.onnx", any_batch=False),
}


@pytest.mark.parametrize("spec", Q_FILES)
def test_a_q_network_with_its_own_layout(spec):
    module = q_network()
    Q_FILES[spec](module)
    agent = make_agent(f"{spec}observe=authors.pits_only,outputs=q", RULES)
    logits, values = pickle.loads(pickle.dumps(agent)).predict(BOARDS)
    q = q_values(module)
    np.testing.assert_allclose(logits, q, atol=1e-5)
    np.testing.assert_allclose(values, np.where(MASKS, q, -np.inf).max(axis=1), atol=1e-5)

    message = refusal(spec + "outputs=q")
    assert "add observe=MODULE.FUNCTION" in message
    assert "in_features=6" in message or ", 6)" in message
    assert "add outputs=q" in refusal(f"{spec}observe=authors.pits_only,simulations=9")
    assert specs.read(f"{spec}observe=authors.pits_only").identity is None


def test_a_q_network_guides_a_search():
    alone, searching = (
        make_agent(q_network(), RULES, observe=pits_only, outputs="q", reward="win", simulations=n)
        for n in (0, 300)
    )
    regrets = [
        evaluate(each, games=0, sample=60).grade.overall.regret for each in (alone, searching)
    ]
    assert regrets[1].value < regrets[0].value / 4


def test_the_error_lists_what_a_file_holds_and_the_key_to_add():
    save_a_training_state(q_network())
    save_two_networks(q_network())
    options = "network=authors.q_network,observe=authors.pits_only"
    for spec in (f"q.pth:{options}", f"q.pth:{options},key=model"):
        assert refusal(spec).endswith(
            "It holds online (4 tensors), older, optimizer, epsilon, returns, args. "
            "Add key=online or key=older.target to its options"
        )
    assert "online (4 tensors)" in refusal("q.pth")
    assert make_agent(f"q.pth:{options},key=older.target", RULES)
    assert "Add key=online or key=target" in refusal(f"q.safetensors:{options}")
    torch.save(q_network(hidden=5).state_dict(), "narrow.pt")
    assert "0.weight (5, 6)" in refusal(f"narrow.pt:{options}")


class ValueFirst(nn.Module):
    """With a softmax, and with an embedding of each count, which needs integers."""

    def __init__(self):
        super().__init__()
        self.counts = nn.Embedding(13, 2)
        self.heads = nn.Linear(12, 4)

    def forward(self, pits):
        heads = self.heads(self.counts(pits).flatten(1))
        return heads[:, 0].tanh().squeeze(), heads[:, 1:].softmax(dim=1)


def test_outputs_are_told_apart_by_their_shapes():
    module = ValueFirst()
    values, chances = module(torch.tensor(pits_only(BOARDS, None)))
    found = make_agent(module, RULES, observe=pits_only).predict(BOARDS)
    np.testing.assert_allclose(found[0], chances.detach().log(), atol=1e-5)
    np.testing.assert_allclose(found[1], values.detach(), atol=1e-5)


class Lead(nn.Module):
    """The chance of winning, by the stores."""

    def forward(self, boards):
        return (boards[:, 3:4] - boards[:, 7:8]).sigmoid()


def test_a_value_alone_plays_one_move_ahead():
    export(Lead(), (torch.zeros(2, 8),), "v.onnx")
    assert "add outputs=value" in refusal("v.onnx")
    assert "reward=probability" in refusal("v.onnx:outputs=value")
    spec = "v.onnx:outputs=value,reward=probability"
    logits, _ = make_agent(spec, RULES).predict(BOARDS)
    for row, board in enumerate(BOARDS):
        state = State(RULES, board)
        for action in state.legal_actions():
            after = state.play(action)
            lead = after.board[3] - after.board[7]
            expected = np.sign(lead) if after.is_over else np.tanh(lead / 2)
            assert logits[row, action] == pytest.approx(expected, abs=1e-5)
    assert "one move ahead" in " ".join(evaluate(spec, rules=RULES, games=0, grade=False).notes)


def from_a(boards, seats):
    """A's side first, whoever moves, and the seat as a second input."""
    return np.where(seats[:, None] == 0, boards, np.roll(boards, 4, axis=1)), seats


class TakesTheSeat(nn.Module):
    def __init__(self, outputs=3):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(9, 16), nn.Tanh(), nn.Linear(16, outputs))

    def forward(self, board, seat):
        return self.layers(torch.cat([board, 9 * seat[:, None]], dim=1))

    def of_state(self, state):
        board, seat = torch.tensor([state.board]).float(), torch.tensor([state.player]).float()
        return self(board, seat)[0].tolist()


def value_with_the_seat():
    return TakesTheSeat(outputs=1)


def by_its_logits(module, state, action):
    return module.of_state(state)[action]


def by_its_value(module, state, action):
    after = state.play(action)
    sign_for_a = 1 if state.player == 0 else -1
    lead = sign_for_a * (after.board[3] - after.board[7])
    if after.is_over:
        return lead
    (value,) = module.of_state(after)
    return lead + (value if after.player == state.player else -value)


@pytest.mark.parametrize(
    ("make", "file", "score"),
    [
        (TakesTheSeat, "a.pt:network=authors.TakesTheSeat", by_its_logits),
        (TakesTheSeat, "a.onnx:outputs=q", by_its_logits),
        (value_with_the_seat, "a.onnx:outputs=value,reward=margin", by_its_value),
    ],
)
def test_a_network_that_takes_the_seat_plays_as_its_author_would_have_it(make, file, score):
    module = make()
    torch.save(module.state_dict(), "a.pt")
    export(module, (torch.zeros(2, 8), torch.zeros(2)), "a.onnx")
    spec = f"{file},observe=authors.from_a"
    assert evaluate(spec, "random", rules=RULES, games=12, sample=20, record="g.jsonl").grade
    seats = set()
    for game in records.read(Path("g.jsonl")):
        for state, action in zip(game.states(), game.moves, strict=False):
            if game.players[state.player] == spec:
                assert action == max(state.legal_actions(), key=partial(score, module, state))
                seats.add(state.player)
    assert seats == {0, 1}


def test_a_search_tells_the_network_the_seat_of_each_position():
    shown = set()

    def watching(boards, seats):
        inputs = from_a(boards, seats)
        shown.update(zip(map(tuple, inputs[0].tolist()), seats.tolist(), strict=True))
        return inputs

    agent = make_agent(
        TakesTheSeat(), RULES, observe=watching, outputs="q", reward="win", simulations=300
    )
    start = State(RULES, [3, 1, 2, 0, 1, 4, 1, 0], 1)
    reachable, frontier = set(), [start]
    while frontier:
        state = frontier.pop()
        if not state.is_over and (state.board, state.player) not in reachable:
            reachable.add((state.board, state.player))
            frontier += map(state.play, state.legal_actions())
    shown.clear()
    Mover(agent, "seated").choose(start, (), np.random.default_rng(0))
    assert len(shown) > 30
    assert shown <= reachable


def test_a_network_that_takes_the_seat_is_an_opponent_in_many_games():
    module = TakesTheSeat()
    agent = make_agent(module, RULES, observe=from_a)
    games = gymnasium.make_vec("mancala_env:Mancala-v0", 3, opponent=agent, seat=1)
    games.reset(seed=0)
    state = State.initial(RULES)
    while state.player == 0:
        state = state.play(max(state.legal_actions(), key=module.of_state(state).__getitem__))
    assert [each.board for each in games.unwrapped.get_attr("game")] == [state.board] * 3
    with pytest.raises(ValueError, match="seats must be 0 or 1"):
        agent.predict(BOARDS, [0])


def scaled(boards, seats):
    return pits_only(boards, seats) / 12


def their_environment():
    env = gymnasium.make("mancala_env:Mancala-v0", rules=RULES)
    space = spaces.Box(0, 1, (6,), np.float64)
    env = wrappers.TransformObservation(env, lambda board: scaled(board[None], None)[0], space)
    env.action_space = spaces.Discrete(3)
    return env


@pytest.mark.parametrize("normalised", [False, True])
@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_an_sb3_model_from_another_environment(algorithm, normalised):
    env = DummyVecEnv([their_environment])
    seen = scaled(BOARDS, None)
    spec = "sb3:theirs:observe=authors.scaled"
    env = VecNormalize(env) if normalised else env
    settings = {"buffer_size": 50} if algorithm is DQN else {"n_steps": 16}
    model = algorithm("MlpPolicy", env, seed=0, batch_size=16, **settings).learn(16)
    model.save("theirs")
    assert "add observe=MODULE.FUNCTION" in refusal("sb3:theirs")
    assert "It observes Box(0.0, 1.0, (6,)" in refusal(
        "sb3:theirs:observe=authors.unchanged,check=false"
    )
    if normalised:
        assert "behind VecNormalize" in refusal(spec)
        env.save("stats.pkl")
        spec += ",normalize=stats.pkl"
        seen = env.normalize_obs(seen)
    with torch.no_grad():
        if algorithm is DQN:
            expected = model.q_net(torch.tensor(seen))
        else:
            expected = model.policy.get_distribution(torch.tensor(seen)).distribution.logits
    if algorithm is DQN and normalised:
        expected = env.unnormalize_reward(expected.numpy())
    for agent in (make_agent(spec, RULES), make_agent(model, RULES, observe=scaled)):
        np.testing.assert_allclose(agent.predict(BOARDS)[0], expected, atol=1e-4)
    assert specs.read(spec).identity is None


def unchanged(boards, seats):
    return boards


def test_a_mistake_in_observe_is_blamed_on_it():
    with pytest.raises(ValueError, match="observe=<lambda> raised IndexError"):
        make_agent(q_network(), RULES, observe=lambda boards, seats: boards[:, 99])
    with pytest.raises(ValueError, match="must return a row for each board"):
        make_agent(q_network(), RULES, observe=lambda boards, seats: boards[0])


def test_a_run_notices_a_change_in_an_opponents_observe(monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    export(q_network(), (torch.zeros(2, 6),), "q.onnx")
    found = []
    for columns in (":6", "-6:"):
        Path("their_layout.py").write_text(f"def observe(b, seats):\n    return b[:, {columns}]\n")
        found.append(digests.of_agents("opponent", ["q.onnx:observe=their_layout.observe"]))
        del sys.modules["their_layout"]
    assert digests.changed(*found)
