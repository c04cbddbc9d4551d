import numpy as np
import pytest

import reference
from mancala_agents import Solver, SolverTimeout
from mancala_env import Rules, State
from mancala_env.game.state import mover_view

RULES = Rules(3, 2)


@pytest.mark.parametrize("seconds", [None, 60])
def test_many_positions_equal_brute_force_as_states_or_as_boards(seconds):
    positions = list(reference.random_positions(RULES, np.random.default_rng(0), 4))
    expected = np.full((len(positions), 3), np.nan)
    for row, position in zip(expected, positions, strict=True):
        for action, value in reference.action_values(RULES, *position).items():
            row[action] = value
    solver, states = Solver(RULES, seconds=seconds), [State(RULES, *each) for each in positions]
    for given in (states, np.array([mover_view(each) for each in states], np.float32)):
        np.testing.assert_equal(solver.values_by_action(given), expected)
        np.testing.assert_equal(solver.values(given), np.nanmax(expected, axis=1))


def test_finished_games_and_no_games():
    solver, finished = Solver(RULES), [State.parse("0,0,0,7/1,0,2,2/B", RULES)] * 3
    assert solver.values(finished).tolist() == [-2] * 3
    assert np.isnan(solver.values_by_action(finished)).all()
    assert (solver.values([]).shape, solver.values_by_action([]).shape) == ((0,), (0, 3))


def test_a_game_that_cycles_gives_the_values_of_single_calls():
    start = State.initial("awari,pits=3,stones=1")
    states = [start, *map(start.play, range(3))]
    solver = Solver(start.rules)
    assert solver.values(states).tolist() == [Solver(start.rules).value(each) for each in states]


def test_each_position_has_the_time_limit():
    with pytest.raises(SolverTimeout):
        Solver("stones=6", seconds=0.05).values([State.initial("stones=6")] * 4)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (State.initial(RULES), "many states or boards"),
        (["2,2,2,0/2,2,2,0/A"], "State.parse reads text"),
        ([State.initial()], "has the rules"),
        ([[1, 2, 3]], "shape"),
    ],
)
def test_anything_else_is_refused(given, cause):
    with pytest.raises(ValueError, match=cause):
        Solver(RULES).values(given)
