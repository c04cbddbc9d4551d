import copy
import pickle
from functools import reduce

import numpy as np
import pytest

from mancala_env import Rules, State
from support import FIXTURES

CHASE = "0,0,1,11/0,0,1,11/A", "oware,pits=3"  # It comes back after the actions 2, 2, 0, 0, 1, 1.


def test_a_state_cannot_be_changed():
    state = State.initial()
    for name in ("rules", "board", "player", "is_over", "anything_else"):
        with pytest.raises(AttributeError):
            setattr(state, name, 1)
    state.legal_actions().clear()
    state.play(0)
    assert (state.legal_actions(), state) == (list(range(6)), State(Rules(), state.board))


def test_states_are_equal_by_position_and_rules():
    played, typed = State.initial().play(0), State.parse("0,5,5,5,5,4,0/4,4,4,4,4,4,0/B")
    assert {played: "found"}[typed] == "found"
    assert typed != State(typed.rules, typed.board, 0)
    assert typed != State("free_turns=false", typed.board, 1)
    assert typed != typed.board
    assert eval(repr(typed)) == typed


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_copy_or_a_pickle_remembers_the_earlier_positions(protocol):
    state = reduce(State.play, [2, 2, 0, 0, 1], State.parse(*CHASE))
    for twin in (pickle.loads(pickle.dumps(state, protocol)), copy.deepcopy(state)):
        assert twin == state and twin.play(1).is_over
    assert not State(state.rules, state.board, state.player).play(1).is_over


def test_states_that_were_pickled_by_0_2_0_open():
    kalah, oware = pickle.loads((FIXTURES / "states-0.2.0.pickle").read_bytes())
    assert (str(kalah), kalah.rules) == ("4,4,0,5,5,5,1/4,4,4,4,4,4,0/A", Rules())
    assert kalah.play(0) == State.initial().play(2).play(0)
    assert oware.play(1).scores == (12, 12)


def test_only_whole_numbers_are_actions():
    state = State.initial()
    for action in (np.int64(1), np.uint8(1), np.array(1)):
        assert state.play(action) == state.play(1)
    for action in (True, 1.0, "1", None, -1, 6, 2**70, np.array([1, 2])):
        with pytest.raises(ValueError, match="an action is a whole number from 0 to 5"):
            state.play(action)
