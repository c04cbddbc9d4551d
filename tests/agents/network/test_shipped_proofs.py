"""The shipped networks that cannot be beaten, walked with nothing of `exploit`."""

import numpy as np
import pytest

from mancala_agents import exploit, make_agent
from mancala_env import Rules, State
from mancala_env.functional.array_rules import array_rules

DRAW, WIN = 0, 1
# The rules, the network's seat, and the result that it gets in every game.
PROVED = [
    ("stones=3", 0, WIN),
    ("stones=4", 0, WIN),
    ("stones=5", 0, WIN),
    ("empty_capture=false", 0, WIN),
    ("stones=3,capturer_stays=true", 0, DRAW),
    ("stones=3,capturer_stays=true", 1, DRAW),
    ("stones=4,capturer_stays=true", 0, WIN),
    ("stones=3,leftovers=finisher", 0, WIN),
    ("stones=4,leftovers=finisher", 0, WIN),
    ("congkak", 0, WIN),
    ("avalanche", 0, WIN),
]
NEAR_TIE = 1e-3


def worst_result(rules, seat):
    """A row is a board as its mover sees it, and then whether the network is that mover."""
    agent, game, pits = make_agent("pretrained", rules), array_rules(rules, np), rules.pits
    level, worst = np.array([[*State.initial(rules).board, seat == 0]], np.uint8), WIN
    while len(level):
        boards, its_turn = level[:, :-1].astype(np.int32), level[:, -1] == 1
        moves = rules.action_masks(boards)
        if its_turn.any():
            logits = np.where(moves[its_turn], agent.predict(boards[its_turn])[0], -np.inf)
            moves[its_turn] = logits >= logits.max(axis=1, keepdims=True) - NEAR_TIE
        rows, actions = np.nonzero(moves)
        after = game.move(boards[rows], actions.astype(np.int32))
        its_turn = its_turn[rows] == (after.sign > 0)
        lead = (after.boards[:, pits] - after.boards[:, -1]) * np.where(its_turn, 1, -1)
        decided = after.over | (after.boards[:, [pits, -1]].max(axis=1) > pits * rules.stones)
        worst = min(worst, np.sign(lead[decided]).min(initial=WIN))
        following = np.column_stack([after.boards, its_turn])[~decided].astype(np.uint8)
        level = (
            np.unique(following.view(f"V{level.shape[1]}")).view("u1").reshape(-1, level.shape[1])
        )
    return worst


@pytest.mark.slow
@pytest.mark.parametrize(("rules", "seat", "result"), PROVED)
def test_a_proved_network_gets_its_result_in_every_game(rules, seat, result):
    assert worst_result(Rules.parse(rules), seat) == result


def test_exploit_repeats_a_proof():
    lost, won = exploit("pretrained", rules="stones=3", queries=60_000).seats
    assert (lost.proof, won.proof.seat, won.proof.result) == (None, 0, "win")
    assert lost.margin > 0 > won.margin
