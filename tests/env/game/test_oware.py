import copy
from collections import Counter
from dataclasses import asdict, replace

import numpy as np
import pyspiel
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import reference
import reference_oware
from mancala_env import Rules, State

GAMES = ["oware", "awari"]
# One seed each, chasing the other round the board.
CHASE = "0,0,0,0,0,1,23/0,0,0,0,0,1,23/A"


@pytest.mark.parametrize("game", GAMES)
def test_games_match_the_reference(game):
    rng, repetitions = np.random.default_rng(0), 0
    for pits, stones in [(1, 3), (2, 2), (3, 2), (4, 3), (5, 7), (6, 4), (7, 1), (8, 15)]:
        rules = Rules(pits, stones, game=game)
        for _ in range(12):
            state, expected = State.initial(rules), reference_oware.Game(rules)
            while not expected.over:
                assert state.legal_actions() == expected.legal()
                action = rng.choice(expected.legal())
                state = state.play(action)
                expected.play(action)
                assert (state.board, state.is_over) == (expected.board, expected.over)
            assert state.scores[0] - state.scores[1] == expected.lead()
            repetitions += expected.repeated
    assert repetitions > 5


@settings(max_examples=800, derandomize=True, deadline=None, database=None)
@given(st.data(), st.integers(1, 12), st.sampled_from(GAMES))
def test_any_board_matches_the_reference(data, pits, game):
    rules = Rules(pits, 1, game=game)
    board = data.draw(st.lists(st.integers(0, 2), min_size=2 * pits + 2, max_size=2 * pits + 2))
    board[pits] = board[-1] = 0
    board[data.draw(st.integers(0, pits - 1))] += data.draw(st.integers(0, 255 - sum(board)))
    legal = reference_oware.legal(rules, board, 0)
    state = State(rules, board)
    assert state.legal_actions() == legal == list(np.flatnonzero(rules.action_masks([board])))
    for action in legal:
        after = state.play(action)
        assert (after.board, after.is_over) == reference_oware.play(rules, board, 0, action)


def test_published_move_counts():
    counts, level = [], Counter([State.initial("oware")])
    for _ in range(7):
        following = Counter()
        for state, ways in level.items():
            for action in state.legal_actions():
                following[state.play(action)] += ways
        level = following
        counts.append(level.total())
    assert counts == [6, 36, 190, 1014, 5219, 27332, 139157]


@pytest.mark.parametrize(
    ("pits", "stones"), [(2, 2), (3, 2), (4, 3), (6, 4), (8, 2), (9, 2), (12, 1)]
)
def test_agrees_with_openspiel_move_by_move(pits, stones):
    rng, repetitions = np.random.default_rng(0), 0
    rules = Rules(pits, stones, game="oware")
    game = pyspiel.load_game(
        "oware", {"num_houses_per_player": pits, "num_seeds_per_house": stones}
    )
    for _ in range(150):
        ours, theirs = State.initial(rules), game.new_initial_state()
        while not theirs.is_terminal():
            assert ours.legal_actions() == theirs.legal_actions()
            action = int(rng.choice(ours.legal_actions()))
            forgetful, ours = State.parse(str(ours), rules).play(action), ours.play(action)
            theirs.apply_action(action)
            *rows, first, second = np.rint(np.array(theirs.observation_tensor(0)) * sum(ours.board))
            assert ours.board == (*rows[:pits], first, *rows[pits:], second)
        assert ours.is_over
        assert theirs.returns()[0] == {0: 1, 1: -1, None: 0}[ours.winner]
        repetitions += not forgetful.is_over
    assert repetitions > 0


@pytest.mark.parametrize(
    ("game", "after"),
    [("oware", "1,0,0,0,0,0,0/2,3,0,0,0,0,0/B"), ("awari", "0,0,0,0,0,0,5/0,0,0,0,0,0,0/B")],
)
def test_capturing_the_whole_row(game, after):
    state = State.parse(f"{int(game == 'oware')},0,0,0,0,2,0/1,2,0,0,0,0,0/A", game)
    assert str(state.play(5)) == after


def test_awari_spares_the_last_seeds_if_it_can():
    state = State.parse("1,0,0,0,0,2,0/1,2,0,0,0,0,0/A", "awari")
    with pytest.raises(ValueError, match=r"only the actions \[0\]"):
        state.play(5)


@pytest.mark.parametrize(("game", "scores"), [("oware", (24, 24)), ("awari", (23, 23))])
def test_a_typed_start_counts_as_its_own_first_occurrence(game, scores):
    state, moves = State.parse(CHASE, game), 0
    while not state.is_over:
        state, moves = copy.deepcopy(state).play(*state.legal_actions()), moves + 1
    assert (moves, state.scores, state.winner) == (12, scores, None)


def test_only_oware_stops_at_a_majority():
    text = "1,1,1,1,1,1,25/1,1,1,1,1,1,11/A"
    assert State.parse(text, "oware").scores == (31, 17)
    assert not State.parse(text, "awari").is_over
    board = [reference.view(Rules(), State.parse(text).board, 1)]
    assert not Rules.parse("oware").action_masks(board).any()


@pytest.mark.parametrize("text", ["awari,pits=4", " Awari , pits=4", "pits=4,game=awari"])
def test_ways_to_name_a_game(text):
    rules = Rules.parse(text)
    assert rules == Rules(4, game="awari") == replace(Rules.parse("awari"), pits=4)
    assert rules == Rules.parse(str(rules)) == State.initial(asdict(rules)).rules
    assert (str(rules), str(Rules())) == ("game=awari,pits=4,stones=4", "pits=6,stones=4")


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("oware,free_turns=true", "free_turns is not an option of oware"),
        ("owari", "Did you mean"),
        ("oware,game=awari", "twice"),
        ({"free_turns": None}, "free_turns must be"),
    ],
)
def test_bad_games(rules, cause):
    with pytest.raises(ValueError, match=cause):
        State.initial(rules)
