import time
from functools import cache

import numpy as np
import pytest

import reference
import reference_oware
from mancala_agents import load_positions
from mancala_agents.network import estimator, pretrained
from mancala_agents.search import selective
from mancala_agents.search.deepening import best_move
from mancala_agents.search.selective_state import new_shared_state, stack_for
from mancala_env import Rules, State
from mancala_env.compiled import threads


def without_estimator(rules):
    return new_shared_state(rules, estimator.NO_WEIGHTS, endgame_stones=0, table_bits=16)


def searched(shared, state, visits):
    stack, root = stack_for(state)
    _, value, action = selective.deepen(shared, stack, root, 32, visits, threads.new_flag())
    return action, value / estimator.UNIT


@pytest.mark.parametrize("count", [1, 3])
def test_given_time_it_equals_brute_force(count):
    rules, rng = Rules(3, 2), np.random.default_rng(0)
    shared = without_estimator(rules)
    for board, player in reference.random_positions(rules, rng, 5):
        exact = reference.action_values(rules, board, player)
        with threads.limited(count):
            action, value = best_move(shared, State(rules, board, player), time.monotonic() + 60)
        assert value == exact[action] == max(exact.values())


@cache
def oware_values(rules, board, player, seen):
    """Each move's final margin by brute force, with every repetition that the history allows."""
    values, seen = {}, seen | {(board, player)}
    for action in reference_oware.legal(rules, board, player):
        after, over = reference_oware.play(rules, board, player, action, seen)
        if over:
            values[action] = reference.lead(rules, after, player)
        else:
            values[action] = -max(oware_values(rules, after, 1 - player, seen).values())
    return values


def test_in_oware_the_history_changes_the_result_as_brute_force_says():
    rules, rng, changed = Rules(3, 1, game="oware"), np.random.default_rng(0), 0
    shared = without_estimator(rules)  # Kept, so that results from other histories could mislead.
    for _ in range(150):
        seeds = rng.multinomial(3, [1 / 6] * 6).tolist()
        state, seen = State(rules, [*seeds[:3], 1, *seeds[3:], 1]), frozenset()
        while not state.is_over and state.board[3] == state.board[7]:
            known, unknown = (
                {at: np.sign(value) for at, value in values.items()}
                for values in (
                    oware_values(rules, state.board, state.player, each)
                    for each in (seen, frozenset())
                )
            )
            if known != unknown and len(set(known.values())) > 1:
                assert known[searched(shared, state, 20_000)[0]] == max(known.values())
                changed += 1
            seen |= {(state.board, state.player)}
            state = state.play(rng.choice(state.legal_actions()))
    assert changed >= 10


def test_it_keeps_its_work_for_the_next_search():
    rules = Rules(stones=6)
    shared = new_shared_state(
        rules, pretrained.estimator_for(rules), endgame_stones=0, table_bits=18
    )
    depths = []
    for visits in (3000, 200_000, 3000):
        stack, root = stack_for(State.initial(rules))
        depths.append(selective.deepen(shared, stack, root, 32, visits, threads.new_flag())[0])
    assert depths[2] >= depths[0] + 4 * selective.ONE_PLY


def test_a_millisecond_of_search_keeps_nearly_every_outcome():
    rules, solved = Rules(), load_positions("validation")
    shared = new_shared_state(
        rules, pretrained.estimator_for(rules), endgame_stones=0, table_bits=18
    )
    actions = [searched(shared, State(rules, board), 6000)[0] for board in solved.boards[:400]]
    played, best = solved.values[np.arange(400), actions], np.nanmax(solved.values[:400], axis=1)
    assert np.mean(np.sign(played) == np.sign(best)) > 0.97


@pytest.mark.parametrize("visits", [1, 5, 10, 20, 50])
def test_a_search_that_stops_in_its_first_iteration_has_a_legal_move(visits):
    rules, rng = Rules(), np.random.default_rng(0)
    for board, player in reference.random_positions(rules, rng, 2):
        state = State(rules, board, player)
        assert searched(without_estimator(rules), state, visits)[0] in state.legal_actions()
