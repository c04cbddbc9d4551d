import numpy as np
import pyspiel
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reference
from mancala_env import Rules, State

PERFECT_GAMES = [
    (3, 2, "4-5-35-250-2-154-451535452-53-3-54-2"),
    (4, 10, "25-10-3-3-5153-1-4-5-045-4-535452-53-4-1-3-2-0-54-1-3"),
    (5, 12, "12-02-05-2-4-51-53-3-45-20-3-2-2-345-5-4-351-0-54-1-52-354-4-254-3-3"),
]


def assert_matches_reference(rules, board, player):
    state = State(rules, board, player)
    assert state.legal_actions() == reference.legal(rules, board, player)
    for action in state.legal_actions():
        after = state.play(action)
        expected, mover = reference.play(rules, board, player, action)
        assert after.board == expected
        assert after.is_over == reference.is_over(rules, expected)
        assert after.is_over or after.player == mover


@pytest.mark.parametrize("variant", reference.VARIANTS, ids=reference.variant_id)
def test_games_match_the_reference(variant):
    rng = np.random.default_rng(0)
    for pits, stones in [(1, 3), (2, 5), (3, 1), (4, 4), (5, 7), (6, 4), (7, 2), (8, 15), (9, 3)]:
        rules = Rules(pits, stones, **variant)
        for board, player in reference.random_positions(rules, rng, 2):
            assert_matches_reference(rules, board, player)


@settings(max_examples=500, derandomize=True, deadline=None, database=None)
@given(st.data(), st.integers(1, 12), st.sampled_from(reference.VARIANTS), st.integers(0, 1))
def test_any_board_matches_the_reference(data, pits, variant, player):
    rules = Rules(pits, 1, **variant)
    board = data.draw(st.lists(st.integers(0, 3), min_size=2 * pits + 2, max_size=2 * pits + 2))
    board[data.draw(st.integers(0, len(board) - 1))] += data.draw(st.integers(0, 255 - sum(board)))
    if not reference.is_over(rules, board):
        assert_matches_reference(rules, board, player)


@pytest.mark.parametrize("sow_store", [True, False])
@pytest.mark.parametrize("pits", [1, 6, 8, 12])
def test_every_handful_from_every_pit(pits, sow_store):
    rules = Rules(pits, sow_store=sow_store)
    for player in (0, 1):
        for pit in reference.pits_of(rules, player):
            for stones in [*range(1, 41), 127, 128, 256 - 2 * pits]:
                board = ([1] * pits + [0]) * 2
                board[pit] = stones
                assert_matches_reference(rules, board, player)


def test_a_full_lap_captures_in_the_pit_it_came_from():
    after = State.parse("13,0,0,0,0,1,0/1,1,1,1,1,1,0/A").play(0)
    assert str(after) == "0,1,1,1,1,2,4/2,2,2,2,2,0,0/B"


def test_the_sweep_comes_before_the_verdict():
    end = State.parse("0,0,0,0,0,1,23/0,0,0,0,2,3,19/A").play(5)
    assert (end.is_over, end.winner, end.legal_actions()) == (True, None, [])
    assert end.board == (0, 0, 0, 0, 0, 0, 24) * 2


@pytest.mark.parametrize(("leftovers", "scores"), [("owner", (23, 25)), ("finisher", (28, 20))])
def test_an_unswept_final_board_is_scored_with_its_leftovers(leftovers, scores):
    end = State.parse("0,0,0,0,0,0,23/0,0,0,0,2,3,20/B", Rules(leftovers=leftovers))
    assert (end.is_over, end.scores, end.winner) == (True, scores, int(np.argmax(scores)))


def test_play_can_cycle_without_stores():
    start = state = State.parse("0,1,1,0,0,0,0/0,1,1,0,0,0,0/B", "sow_store=no,empty_capture=no")
    for action in [1, 1, 2, 2, 3, 3, 4, 4, 0, 0, 1, 1, 5, 5, 0, 0]:
        state = state.play(action)
    assert state == start
    assert len({state, start}) == 1


@pytest.mark.parametrize(("stones", "margin", "game"), PERFECT_GAMES)
def test_published_perfect_games(stones, margin, game):
    state = State.initial(Rules(stones=stones))
    for turn, actions in enumerate(game.split("-")):
        for action in actions:
            assert state.player == turn % 2
            state = state.play(int(action))
    assert state.is_over
    assert state.scores[0] - state.scores[1] == margin


def test_agrees_with_openspiel_move_by_move():
    rng, game = np.random.default_rng(0), pyspiel.load_game("mancala")
    for _ in range(200):
        ours, theirs = State.initial("empty_capture=false"), game.new_initial_state()
        while not theirs.is_terminal():
            offset = 1 + 7 * ours.player
            board = [int(count) for count in theirs.observation_tensor(0)[:14]]
            assert list(ours.board) == [*board[1:], board[0]]
            assert ours.player == theirs.current_player()
            assert [action + offset for action in ours.legal_actions()] == theirs.legal_actions()
            action = int(rng.choice(ours.legal_actions()))
            ours = ours.play(action)
            theirs.apply_action(action + offset)
        assert ours.is_over
        assert theirs.returns()[0] == {0: 1, 1: -1, None: 0}[ours.winner]


@pytest.mark.parametrize(
    "given",
    [
        "stones=3,free_turns=false",
        " stones = 3, free_turns=No,",
        {"stones": "3", "free_turns": False},
    ],
)
def test_ways_to_write_rules(given):
    rules = State.initial(given).rules
    assert rules == Rules(stones=3, free_turns=False) == State.initial(str(rules)).rules


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("pits=13", "pits must be"),
        ("stones=22", "255"),
        ("stone=3", "'stones'"),
        ("stones", "NAME=VALUE"),
        ("stones=3,stones=4", "twice"),
        ("leftovers=winner", "finisher"),
        ("free_turns=maybe", "free_turns"),
        ({"stones": True}, "stones"),
        (7, "mapping"),
    ],
)
def test_bad_rules(given, cause):
    with pytest.raises(ValueError, match=cause):
        State.initial(given)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("4,4,0/4,4,0/A", "6 pits"),
        ("4,4,4,4,4,4,0/4,4,4,4,4,4,0/C", "who moves"),
        ("4,4,4,4,4,-4,0/4,4,4,4,4,4,0/A", "-4"),
        ("4,4,4,4,4,250,0/4,4,4,4,4,4,0/A", "at most 255"),
    ],
)
def test_bad_positions(text, cause):
    with pytest.raises(ValueError, match=cause):
        State.parse(text)


@pytest.mark.parametrize(
    ("action", "cause"), [(0, "empty"), (6, "0 to 5"), (-1, "0 to 5"), (1.0, "whole")]
)
def test_bad_moves(action, cause):
    with pytest.raises(ValueError, match=cause):
        State.parse("0,4,4,4,4,4,0/4,4,4,4,4,4,0/A").play(action)
