import pickle
from collections import Counter

import numpy as np
import pytest

import mancala_env
import reference_toguz
from mancala_env import BatchEnv, Rules, State, functional, text
from mancala_env.game.state import mover_view
from mancala_env.game.toguz import TOGUZ
from mancala_env.game.trace import Hand
from mancala_env.render.text import as_text

WITH_A_TUZDYK = "12,2,13,13,X,3,12,12,1,22/12,12,0,1,2,3,12,2,13,15/A"


@pytest.mark.parametrize(
    "rules",
    [
        "toguz",
        "toguz,tuzdyk=false",
        "toguz,pits=12,stones=10",
        "toguz,pits=8,stones=2",
        "toguz,pits=3,stones=3",
        "toguz,pits=1",
        "bestemshe",
        "bestemshe,pits=2,stones=30",
    ],
)
def test_games_match_the_slow_rules(rules):
    rules, rng, with_tuzdyks = Rules.parse(rules), np.random.default_rng(0), 0
    for _ in range(25):
        state, expected = State.initial(rules), reference_toguz.Game(rules)
        while not expected.over:
            assert state.legal_actions() == expected.legal()
            action = int(rng.choice(expected.legal()))
            state = state.play(action)
            expected.play(action)
            assert (state.board, state.is_over) == (expected.board, expected.over)
        assert list(state.scores) == expected.stores
        with_tuzdyks += -1 in state.board
    assert (with_tuzdyks > 0) == (bool(rules.tuzdyk) and rules.pits > 1)


def boards_with_tuzdyks(rules, rng):
    """With 1 to 60 stones in each of the mover's pits in turn, and every kind of tuzdyk."""
    for action in range(rules.pits):
        for stones in (*range(1, 61), 128, 150):
            board = rng.integers(0, 4, 2 * rules.pits + 2)
            theirs, mine = rng.permutation(rules.pits + 2)[:2]
            if theirs < rules.pits - 1:
                board[theirs] = -1
            if mine < rules.pits - 1:
                board[rules.pits + 1 + mine] = -1
            board[action] = stones
            yield board.tolist(), action


@pytest.mark.parametrize("pits", [2, 8, 9, 12])
def test_kernels_trace_and_arrays_match_the_slow_rules_on_any_board(pits):
    rules = Rules(pits, game="toguz")
    cases = list(boards_with_tuzdyks(rules, np.random.default_rng(0)))
    arrays = functional.make(rules)
    boards, actions = map(np.array, zip(*cases, strict=True))
    stepped = arrays.step(arrays.from_boards(boards), actions)
    for row, (board, action) in enumerate(cases):
        expected = reference_toguz.Game(rules, board)
        if expected.over:
            continue
        expected.play(action)
        after = State(rules, board).play(action)
        assert (after.board, after.is_over) == (expected.board, expected.over)
        assert tuple(stepped.observation[row]) == mover_view(after)
        assert stepped.terminated[row] == expected.over
        hand = Hand(board)
        for event in TOGUZ.trace(rules, board, action):
            hand.act(event)
        assert expected.over or tuple(hand.board) == expected.board


@pytest.mark.parametrize(
    ("game", "counts"),
    [
        ("toguz", [9, 73, 613, 5_199, 43_184, 360_035]),
        ("bestemshe", [5, 21, 91, 407, 1_761, 7_782, 34_285, 153_588]),
    ],
)
def test_the_counts_of_move_sequences(game, counts):
    found, level = [], Counter([State.initial(game)])
    for _ in counts:
        found.append(sum(ways * len(state.legal_actions()) for state, ways in level.items()))
        if len(found) < len(counts):
            before, level = level, Counter()
            for state, ways in before.items():
                for action in state.legal_actions():
                    level[state.play(action)] += ways
    assert found == counts


def test_a_tuzdyk_is_x_in_text_and_minus_one_in_a_board():
    state = State.initial("toguz")
    for action in [5, 5, 8, 7, 1, 3]:
        state = state.play(action)
    assert str(state) == WITH_A_TUZDYK
    assert state.board[4] == -1
    assert state == State.parse(WITH_A_TUZDYK.lower(), "toguz") == pickle.loads(pickle.dumps(state))
    assert state == State("toguz", state.board)
    with pytest.raises(ValueError, match="the pit is a tuzdyk"):
        state.play(4)
    assert "[  X]" in as_text(state) and "X: tuzdyk" in as_text(state)
    assert "12, 2, 13, 13, X, 3" in text.prompt(state) and "X marks a tuzdyk" in text.prompt(state)
    assert "pit 5 is a tuzdyk" in text.second_prompt(r"\boxed{5}", state)


@pytest.mark.parametrize(
    ("rules", "position", "cause"),
    [
        ("toguz,pits=3", "X,X,1,0/1,1,1,0/A", "at most one tuzdyk"),
        ("toguz,pits=3", "1,1,X,0/1,1,1,0/A", "last pit"),
        ("toguz,pits=3", "X,1,1,0/X,1,1,0/A", "equally far"),
        ("toguz,pits=3", "1,1,1,X/1,1,1,0/A", "a store cannot"),
        ("toguz,pits=3", "255,0,0,0/0,0,0,0/A", "at most 254"),
        ("toguz,pits=3", "-2,1,1,0/1,1,1,0/A", "from -1 to"),
        ("toguz,pits=3,tuzdyk=no", "X,1,1,0/1,1,1,0/A", "have none"),
        ("pits=3", "X,1,1,0/1,1,1,0/A", "have none"),
    ],
)
def test_an_impossible_tuzdyk_is_refused(rules, position, cause):
    with pytest.raises(ValueError, match=cause):
        State.parse(position, rules)


def test_only_a_game_with_tuzdyks_takes_minus_one_in_boards():
    board = [-1, 1, 1, 0, 1, 1, 1, 0]
    assert Rules(3, game="toguz").action_masks([board]).tolist() == [[False, True, True]]
    for rules, given in [("toguz,tuzdyk=no", board), ("toguz", board[::-1])]:
        with pytest.raises(ValueError, match="no count may be negative"):
            Rules.parse(f"{rules},pits=3").action_masks([given])


@pytest.mark.parametrize("encoding", ["counts", "planes"])
def test_observations_of_a_tuzdyk_lie_in_their_space(encoding):
    options = {"rules": "toguz", "encoding": encoding, "starts": [WITH_A_TUZDYK]}
    batch, env = BatchEnv(2, **options), mancala_env.env(**options)
    seen = batch.reset(seed=0).observation[0]
    env.reset(seed=0)
    assert seen in batch.single_observation_space and env.full_state() in env.full_state_space
    assert np.array_equal(seen, batch.rules.encode([batch.game(0).board], encoding)[0])
    if encoding == "planes":
        assert seen.shape == (20, 164)
        assert seen.argmax(axis=1)[3:6].tolist() == [13, 163, 3]
    else:
        assert seen[4] == -1


def test_a_forfeit_costs_all_the_stones():
    options = {"rules": "toguz", "reward": "margin"}
    batch = BatchEnv(1, on_illegal="forfeit", starts=[WITH_A_TUZDYK], **options)
    board = batch.reset(seed=0).observation
    arrays = functional.make(**options)
    assert batch.step([4]).rewards[0, 0] == -162
    assert arrays.step(arrays.from_boards(board), np.array([4])).rewards[0, 0] == -162 - (22 - 15)
