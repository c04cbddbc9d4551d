"""More than eight pits, in the environments and in users' games. See also each game's own tests."""

from dataclasses import replace

import numpy as np
import pytest

from mancala_env import BatchEnv, Rules, State, register_game
from mancala_env.contract.moves import check_moves
from mancala_env.game.kalah import KALAH
from mancala_env.kit import occupied
from support import ROOT


@pytest.fixture
def toll():
    exec((ROOT / "examples/toll.py").read_text(), {"__name__": "a_notebook"})


@pytest.mark.usefixtures("toll")
def test_a_game_that_uses_only_the_kit_can_be_wide():
    rules = Rules(12, 3, game="toll")
    after = State(rules, [0] * 7 + [8] + [0] * 17 + [0]).play(7)
    assert str(after) == "0,0,0,0,0,0,0,0,1,1,1,1,1/1,1,1,0,0,0,0,0,0,0,0,0,0/B"
    check_moves(rules, 2, np.random.default_rng(0))


def test_a_game_that_works_on_the_bits_of_a_side_stays_narrow():
    register_game(replace(KALAH, name="bits", legal=lambda rules, own, other: occupied(own) & 255))
    assert State.initial("bits,pits=8").legal_actions() == [0]
    with pytest.raises(ValueError, match=r"more than 8 pits.*`legal` does not compile"):
        Rules.parse("bits,pits=9")


def test_a_chase_comes_back_by_way_of_the_last_pits():
    rules = Rules(12, 1, game="oware")
    start = State(rules, [*[0] * 11, 1, 11] * 2)
    env = BatchEnv(3, rules=rules, starts=[start])
    step = env.reset(seed=0)
    for _ in range(23):
        step = env.step(step.action_mask.argmax(axis=1))
        assert not step.terminated.any()
    state = env.game(2)
    assert state.play(*state.legal_actions()).is_over
    assert env.step(step.action_mask.argmax(axis=1)).terminated.all()
