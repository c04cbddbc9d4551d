"""The tutor's labels against brute force, and what it keeps out of training."""

import numpy as np
import pytest

import reference
from mancala_agents import load_positions
from mancala_agents.storage.positions import held_out
from mancala_env import Rules, State
from mancala_env.errors import InputError
from mancala_env.game.boards import positions_of
from mancala_training import train
from mancala_training.config_files.algorithms import FullConfig
from mancala_training.learners.stopwatch import Stopwatch
from mancala_training.learners.tutored.config import TutoredConfig
from mancala_training.learners.tutored.games import TutoredGames
from mancala_training.learners.tutored.table import Table
from support import weights

pytestmark = pytest.mark.filterwarnings("ignore:.*(has only|will do nothing)")
SMALL = {"algorithm": "tutored", "tutored": {"games": 32, "batch_size": 128, "buffer_size": 700}}


def ignorant(pits, value=0):
    return lambda positions: np.full((len(positions), pits + 1), value, np.float32)


def played(rules, starts=None, **settings):
    config = FullConfig(algorithm="tutored", rules=rules, tutored=settings)
    games = TutoredGames(config, starts, np.random.default_rng(0), Stopwatch(), held_out(rules))
    return games.play(ignorant(rules.pits))


def still_to_win(rules, board):
    lead, values = board[rules.pits] - board[-1], reference.action_values(rules, tuple(board), 0)
    return np.array([values.get(action, np.nan) for action in range(rules.pits)]) - lead


@pytest.mark.parametrize("rules", [Rules(3, 2), Rules(3, 2, leftovers="finisher")], ids=str)
def test_the_table_answers_within_its_reach_and_the_network_beyond(rules):
    found = reference.random_positions(rules, np.random.default_rng(0), 40)
    boards = np.array([reference.view(rules, *each) for each in found])
    outputs = Table(rules, 7).evaluate(ignorant(3, 99), positions_of(boards, rules))
    within = boards.sum(axis=1) - boards[:, 3] - boards[:, -1] <= 7
    assert 0 < within.sum() < len(boards)
    assert (outputs[~within] == 99).all()
    for board, (*logits, value) in zip(boards[within].tolist(), outputs[within], strict=True):
        exact = still_to_win(rules, board)
        assert value == np.nanmax(exact)
        np.testing.assert_equal(np.where(np.isnan(exact), np.nan, logits), exact - value)


def test_a_network_that_knows_nothing_gets_the_true_values_as_targets():
    rules = Rules(3, 2)
    found = played(rules, games=16)
    exact = np.array([still_to_win(rules, board) for board in found.boards.tolist()])
    legal = ~np.isnan(exact)
    np.testing.assert_allclose(found.action_values[legal], exact[legal], atol=0.1)


def test_graded_positions_are_never_learned_from():
    rules = Rules()
    sets = [load_positions(use).boards.tolist() for use in ("test", "validation")]
    # Those with the emptiest stores, since chance also drops positions near the end.
    boards = [min(each, key=lambda board: board[6] + board[13]) for each in sets]
    full = [4, 4, 4, 4, 4, 4, 0] * 2
    starts = tuple(State(rules, board) for board in (*boards, full))
    learned = played(rules, starts, games=64, table_stones=4).boards.tolist()
    assert [board in learned for board in (*boards, full)] == [False, False, True]


@pytest.mark.parametrize("rules", ["pits=3,stones=2", "game=oware,pits=3,stones=2"])
def test_a_run_resumes_exactly(tiny, rules):
    whole, half = (tiny(f"{steps}", rules=rules, steps=steps, **SMALL) for steps in (2048, 1024))
    assert weights(half.last) != weights(whole.last)
    resumed = train(resume="1024", overrides={"steps": 2048}, grade=False)
    assert weights(resumed.last) == weights(whole.last)


def test_the_table_suits_the_rules():
    found = map(TutoredConfig().table_reach, (Rules(), Rules(3, 2), Rules(game="oware")))
    assert list(found) == [18, 12, 0]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"reward": "win"}, "only for the margin"),
        ({"rules": "oware", "tutored.table_stones": 8}, "cannot be solved"),
        ({"rules": "pits=8", "tutored.table_stones": 48}, "tutored.table_stones"),
    ],
)
def test_what_cannot_be_tutored(tiny, settings, cause):
    with pytest.raises(InputError, match=cause):
        tiny("run", algorithm="tutored", **settings)
