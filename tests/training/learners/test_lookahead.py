import numpy as np
import pytest
import torch

import reference
from mancala_agents import make_agent
from mancala_agents.storage.positions import held_out
from mancala_env import Rules
from support import weights

CONFIG = """
algorithm: lookahead
rules: {pits: 3, stones: 2}
threads: 1
network: {width: 48, blocks: 1}
evaluation: {games: 2, against: random}
lookahead: {games: 128, batch_size: 128, decay_steps: 2e5, learning_rate: 0.03}
"""


def test_it_learns_a_small_game_and_resumes_exactly(mancala, tmp_path):
    """Ungraded, since the graded sets of so small a game would hold out most of it."""
    (tmp_path / "small.yaml").write_text(CONFIG)
    mancala("train", "small.yaml", "--out", "whole", "--set", "steps=100000", "--no-grade")
    mancala("train", "small.yaml", "--out", "parts", "--set", "steps=10000", "--no-grade")
    mancala("train", "--resume", "parts", "--set", "steps=100000", "--no-grade")
    assert weights("whole/last.safetensors") == weights("parts/last.safetensors")
    rules, rng = Rules(3, 2), np.random.default_rng(0)
    boards = [reference.view(rules, *each) for each in reference.random_positions(rules, rng, 30)]
    exact = [max(reference.action_values(rules, tuple(board), 0).values()) for board in boards]
    boards = np.array(boards)
    _, values = make_agent("whole/last.safetensors").predict(boards)
    to_win = exact - (boards[:, 3] - boards[:, -1])
    assert np.abs(values - to_win).mean() < np.abs(to_win).mean() / 3


def test_graded_positions_are_never_learned_from(learner):
    pits = next(iter(held_out(Rules())))
    boards = torch.tensor([[*pits[:6], 3, *pits[6:], 1], [4, 4, 4, 4, 4, 4, 0] * 2])
    lookahead = learner(algorithm="lookahead", rules="kalah", lookahead={"games": 2})
    assert [rows.tolist() for rows in lookahead._batches(boards)] == [[1, 1]]
    assert lookahead._batches(boards[:1]) == []


@pytest.mark.filterwarnings("ignore:.*(has only|will do nothing)")
def test_it_trains_every_stage(tiny):
    settings = {"lookahead": {"games": 32, "batch_size": 128}, "network.stages": [6]}
    first = weights(tiny("first", lambda row: False, algorithm="lookahead", **settings).last)
    last = weights(tiny("last", algorithm="lookahead", **settings).last)
    assert all(first[name] != last[name] for name in ("input.bias", "stages.0.input.bias"))
