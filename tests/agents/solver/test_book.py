import numpy as np
import pytest

import reference
from mancala_agents import Solver, make_agent
from mancala_agents.search.analysis import Analyst
from mancala_agents.solver import book, make_book
from mancala_agents.solver.engine import Engine
from mancala_agents.solver.solution import Solution
from mancala_env import Rules, State
from mancala_env.compiled.sides import unpack_side
from mancala_env.game.state import sides


def test_a_book_of_a_small_game_equals_brute_force():
    rules = Rules(3, 2)
    made = make_book.solved(rules, 3)
    for (own, other), value in made.items():
        board = (*unpack_side(own, 3), 0, *unpack_side(other, 3), 0)
        assert value == max(reference.action_values(rules, board, 0).values(), default=0)
    assert len(made) > 20


def test_the_start_needs_no_table(monkeypatch):
    start, analyst = State.initial(), Analyst(Rules())
    monkeypatch.setattr(Engine, "prepare", lambda *_, **__: pytest.fail("it built a table"))
    values = Solver().action_values(start)
    assert max(values.values()) == 10  # Irving, Donkers and Uiterwijk, "Solving Kalah".
    assert (
        values[make_agent("perfect").act(np.array([start.board]), np.random.default_rng(0))[0]]
        == 10
    )
    moves = analyst.analyse(start, 1e-3, every_move=True).moves
    assert {action: each.value for action, each in moves.items() if each.exact} == values


def test_it_is_for_the_standard_rules_alone():
    assert sides(State.initial()) in book.for_rules(Rules(stones=5))
    assert not any(map(book.for_rules, [Rules(empty_capture=False), Rules(game="awari"), Rules(5)]))


@pytest.mark.slow
def test_some_of_its_values_are_proved_again():
    engine, state = Engine(Rules(), use_book=False), State.initial()
    for action in (5, 5, 4, 4):
        state = state.play(action)
    value = Solution.of(state).value
    with engine.team(value) as prove:
        assert value.solve(prove) == value.lead + book.for_rules(Rules())[sides(state)]
