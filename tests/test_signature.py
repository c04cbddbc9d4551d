"""Fixed seeds and budgets give fixed moves and node counts, so a refactoring must not move these.

They say nothing of being right. Learners' weights are left out, since processors round differently.
"""

import zlib

import numpy as np
import pytest

from mancala_agents import evaluate, guided, make_agent
from mancala_agents.search.graph_search import Search
from mancala_agents.solver import endgame, proof, provers
from mancala_agents.storage import records
from mancala_env import BatchEnv, Rules, State
from mancala_env.compiled import threads
from mancala_env.game.state import sides


def digest(numbers):
    return zlib.crc32(repr(np.asarray(numbers).tolist()).encode())


def boards(rules):
    return BatchEnv(32, rules=rules, random_opening=12).reset(seed=0).observation.astype(np.int64)


def by_rows(boards):
    """Whole numbers only, which every processor adds alike."""
    return boards[:, :6] % 3, boards[:, :6].sum(axis=1) - boards[:, 7:13].sum(axis=1)


def moves(spec, rules):
    agent = guided(by_rows, rules, 40) if spec == "guided" else make_agent(spec, rules)
    return digest(agent.act(boards(rules), np.random.default_rng(0)))


@pytest.mark.parametrize(
    ("spec", "kalah", "oware"),
    [
        ("heuristic", 2651404100, 2842744120),
        ("alphabeta:depth=6", 948717970, 1288907549),
        ("mcts:simulations=200", 852015515, 1518785971),
        ("guided", 3224250096, 3665957292),
    ],
)
def test_moves(spec, kalah, oware):
    assert (moves(spec, "kalah"), moves(spec, "oware")) == (kalah, oware)


def graph_nodes():
    search = Search(Rules(), by_rows, "margin", boards("kalah"), 100, 4)
    while search.advance():
        pass
    return int(search._graphs.sizes.sum())


def proof_nodes():
    rules = Rules(4, 4)
    memory = provers.new_memory(rules, endgame.load(rules, 8), 1 << 20)
    question = *sides(State.initial(rules)), 17
    return proof.prove(memory, *question, proof.new_stack(), 10**9, threads.new_flag())


def test_node_counts():
    assert (graph_nodes(), proof_nodes()) == (3181, (17, 45870))


def games(path):
    evaluate("greedy", "random", games=20, grade=False, record=path)
    return digest([move for game in records.read(path) for move in game.moves])


def test_the_games_of_a_match(tmp_path):
    assert games(tmp_path / "games.jsonl") == 3227233675
