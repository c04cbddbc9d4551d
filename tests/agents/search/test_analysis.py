import pytest

import reference
from mancala_agents.search.analysis import Analyst
from mancala_env import Rules, State


def moves_of(state, seconds):
    return Analyst(state.rules).analyse(state, seconds, every_move=True).moves


@pytest.mark.parametrize("game", ["oware", "awari"])
def test_analysis_sees_an_end_by_repetition(game):
    state = State.parse("0,0,1,3/0,0,1,1/A", Rules(3, 1, game=game))
    for _ in range(5):
        state = state.play(*state.legal_actions())
    (moves,) = moves_of(state, seconds=1).values()
    assert (moves.value, moves.exact) == (-2, True)


def test_analysis_is_exact_only_when_proved():
    late = State.parse("0,0,3,0,0,1,20/1,3,0,0,0,0,20/A")
    moves = moves_of(late, seconds=60)
    assert {
        action: each.value for action, each in moves.items() if each.exact
    } == reference.action_values(Rules(), late.board, 0)
    for rules in (Rules(stones=6), Rules(sow_store=False)):
        moves = moves_of(State.initial(rules), seconds=0.05)
        assert [each.exact for each in moves.values()] == [False] * 6


def test_analysis_is_exact_in_awari():
    rules = Rules(3, 2, game="awari")
    moves = moves_of(State.initial(rules), seconds=60)
    # From an independent solver.
    assert [(each.value, each.exact) for each in moves.values()] == [
        (-2, True),
        (3, True),
        (0, True),
    ]
