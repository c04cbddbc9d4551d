import pytest

import reference
import reference_relay
from mancala_agents import Solver
from mancala_env import Rules, State


@pytest.mark.parametrize(
    ("rules", "values"),
    [
        ("congkak,pits=3,stones=3", [10, -4, 8]),
        ("congkak,pits=4,stones=2", [2, 2, 6, -2]),
        ("avalanche,pits=3,stones=3", [6, -8, -10]),
        ("avalanche,pits=4,stones=2", [-2, 0, 2, 0]),
    ],
)
def test_the_values_of_first_moves(rules, values):
    assert list(Solver(rules).action_values(State.initial(rules)).values()) == values


@pytest.mark.parametrize(("stones", "value"), [(1, 2), (2, 8)])
def test_avalanche_has_the_values_that_cmancala_gives(stones, value):
    rules = Rules(stones=stones, game="avalanche")
    assert Solver(rules).value(State.initial(rules)) == value


@pytest.mark.parametrize(
    ("slow", "variant"),
    [
        (reference, "ends=mover"),
        (reference, "ends=mover,leftovers=finisher"),
        (reference_relay, "congkak,empty_capture=false"),
        (reference_relay, "avalanche,ends=mover"),
    ],
)
def test_games_that_the_mover_ends_equal_brute_force(slow, variant):
    rules = Rules.parse(f"{variant},pits=3,stones=2")
    start = State.initial(rules)
    assert Solver(rules).action_values(start) == slow.action_values(rules, start.board, 0)
