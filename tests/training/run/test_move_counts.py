"""The columns `moves` and `simulated_moves`, against counts that the learners do not keep."""

import shutil

import numpy as np
import pytest

from mancala_env import Rules
from mancala_env.envs.one_seat import Versus
from mancala_training import train
from mancala_training.learners.alphazero import gumbel
from mancala_training.learners.lookahead.self_play import SelfPlay as LookaheadGames
from support import FIXTURES

pytestmark = pytest.mark.filterwarnings("ignore:.*(has only|will do nothing|validation)")


def counts(run):
    return run.metrics[-1]["moves"], run.metrics[-1]["simulated_moves"]


def test_ppo_counts_both_seats(tiny, monkeypatch):
    played = []
    play = Versus._play

    def watched(versus, rows, actions):
        before = versus.games.records["moves"].sum()
        waiting = play(versus, rows, actions)
        played.append(versus.games.records["moves"].sum() - before)
        return waiting

    monkeypatch.setattr(Versus, "_play", watched)
    run = tiny("run", lambda row: row["steps"] or played.clear(), algorithm="ppo")
    assert counts(run) == (sum(played), sum(played))
    assert sum(played) > 1.5 * run.metrics[-1]["steps"]


@pytest.mark.parametrize("algorithm", ["alphazero", "tutored"])
def test_a_tree_search_counts_its_simulations(tiny, monkeypatch, algorithm):
    roots, leaves = [], []
    search = gumbel.search

    def watched(rules, evaluate, positions, *others, **options):
        def counted(batch):
            leaves.append(len(batch))
            return evaluate(batch)

        roots.append(len(positions))
        return search(rules, counted, positions, *others, **options)

    monkeypatch.setattr(gumbel, "search", watched)
    run = tiny("run", algorithm=algorithm, steps=300, **{"tutored.games": 32})
    assert counts(run) == (sum(roots), sum(leaves))


def test_lookahead_counts_each_legal_move(tiny, monkeypatch):
    boards = []
    play = LookaheadGames.play

    def watched(games):
        examples = play(games)
        boards.extend(examples.boards.tolist())
        return examples

    monkeypatch.setattr(LookaheadGames, "play", watched)
    run = tiny("run", algorithm="lookahead", **{"lookahead.games": 64})
    legal = Rules(3, 2).action_masks(np.array(boards)).sum()
    assert counts(run) == (len(boards), len(boards) + legal)


def test_a_resumed_run_goes_on_counting(tiny):
    whole = tiny("whole", algorithm="ppo")
    tiny("parts", algorithm="ppo", steps=1024)
    assert counts(train(resume="parts", overrides={"steps": 2048}, grade=False)) == counts(whole)


@pytest.mark.usefixtures("tiny")
def test_a_run_of_an_earlier_release_goes_on_without_made_up_counts():
    shutil.copytree(FIXTURES / "run-v4-ppo", "run")
    run = train(resume="run", overrides={"steps": 4096}, grade=False)
    assert run.metrics[-1]["steps"] >= 4096
    assert not any("moves" in row for row in run.metrics)
