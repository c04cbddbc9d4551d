import numpy as np
import pytest

import reference
import reference_relay
from mancala_env import Rules, State

VARIANTS = [
    "congkak",
    "congkak,empty_capture=false,ends=either",
    "avalanche",
    "avalanche,ends=mover",
]


def played(state, action):
    after = state.play(action)
    return after.board, None if after.is_over else after.player


def expected(module, state, action):
    board, player = module.play(state.rules, state.board, state.player, action)
    return board, None if module.is_over(state.rules, board, player) else player


@pytest.mark.parametrize("variant", VARIANTS)
def test_up_to_60_stones_from_every_pit_match_the_slow_rules(variant):
    rng = np.random.default_rng(0)
    for pits in (1, 2, 6, 7, 8, 9):
        rules = Rules.parse(f"{variant},pits={pits}")
        for action in range(pits):
            for stones in (*range(1, 61), 128, 200):
                board, player = rng.integers(0, 4, 2 * pits + 2), int(rng.integers(2))
                board[player * (pits + 1) + action] = stones
                state = State(rules, board, player)
                assert state.is_over == reference_relay.is_over(rules, board, player)
                if not state.is_over:
                    assert played(state, action) == expected(reference_relay, state, action)


def sequences(state, moves):
    if moves == 1:
        return len(state.legal_actions())
    return sum(sequences(state.play(action), moves - 1) for action in state.legal_actions())


@pytest.mark.parametrize(
    ("game", "board", "counts"),
    [
        ("congkak", (7, 7), [7, 36, 230, 1406, 8293, 48263]),
        ("avalanche", (6, 4), [6, 31, 156, 796, 3969, 19789]),
    ],
)
def test_the_usual_board_and_the_counts_of_sequences(game, board, counts):
    start = State.initial(game)
    assert (start.rules.pits, start.rules.stones) == board
    assert [sequences(start, moves) for moves in range(1, 7)] == counts


def test_an_empty_row_can_be_refilled_when_the_mover_ends_the_game():
    text = "0,0,0,0,0,2,20/1,0,0,0,0,3,22/A"
    assert State.parse(text).play(5).scores == (21, 27)
    after = State.parse(text, "ends=mover").play(5)
    assert (str(after), after.is_over) == ("0,0,0,0,0,0,21/2,0,0,0,0,3,22/B", False)


@pytest.mark.parametrize("variant", reference.VARIANTS, ids=reference.variant_id)
def test_kalah_that_the_mover_ends_matches_the_slow_rules(variant):
    rules = Rules(3, 3, ends="mover", **variant)
    for board, player in reference.random_positions(rules, np.random.default_rng(0), 8):
        state = State(rules, board, player)
        assert state.legal_actions() == reference.legal(rules, board, player)
        for action in state.legal_actions():
            assert played(state, action) == expected(reference, state, action)
