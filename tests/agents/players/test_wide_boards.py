"""Wide boards and closed pits, from the agents up to matches, records and exploits."""

import numpy as np
import pytest

import reference_toguz
from mancala_agents import Solver, evaluate, exploit, make_agent
from mancala_agents.arena.games import Entrant, Referee, play_games
from mancala_agents.network import checkpoint
from mancala_agents.storage.records import GameRecord
from mancala_env import BatchEnv, Rules, State

TOGUZ = Rules(game="toguz")
WITH_TUZDYKS = "12,2,13,13,X,3,12,12,1,22/12,X,0,1,2,3,12,2,13,27/A"


def boards_in_mid_game(count):
    env = BatchEnv(count, rules=TOGUZ, random_opening=20)
    return env.reset(seed=0).observation.astype(np.int64)


def lookahead(board, action, depth):
    """Stones gained over the opponent, by the slow rules."""
    game = reference_toguz.Game(TOGUZ, [*board[:9], 0, *board[10:19], 0])
    game.play(action)
    gain = game.stores[0] - game.stores[1]
    if depth == 1 or game.over:
        return gain
    turned = game.board[10:] + game.board[:10]
    return gain - max(lookahead(turned, reply, depth - 1) for reply in game.legal())


@pytest.mark.parametrize(("spec", "depth"), [("greedy", 1), ("alphabeta:depth=3", 3)])
def test_searches_choose_what_brute_force_would(spec, depth):
    boards = boards_in_mid_game(20)
    assert (boards == -1).any()
    actions = make_agent(spec, TOGUZ).act(boards, np.random.default_rng(0))
    for board, action in zip(boards.tolist(), actions, strict=True):
        legal = reference_toguz.Game(TOGUZ, board).legal()
        values = {each: lookahead(board, each, depth) for each in legal}
        assert values[action] == max(values.values())


@pytest.mark.parametrize(
    ("rules", "stronger", "weaker"),
    [
        ("toguz", "heuristic", "alphabeta:depth=2"),
        ("toguz", "mcts:simulations=50", "random"),
        ("toguz", "pretrained", "alphabeta:depth=4"),
        ("toguz", "pretrained:nodes=1000", "pretrained"),
        ("bestemshe", "heuristic", "greedy"),
        ("bestemshe", "pretrained", "alphabeta:depth=4"),
    ],
)
def test_each_rung_beats_the_one_below(rules, stronger, weaker):
    result = evaluate(stronger, [weaker], rules=rules, games=60, grade=False)
    assert result.matches[0].score.low > 0.5


class PlaysATuzdyk:
    def act(self, boards, rng):
        return boards[:, :9].argmin(axis=1)


def test_a_tuzdyk_counts_for_no_stone_in_a_score():
    start = State.parse(WITH_TUZDYKS, TOGUZ)
    alone = [Entrant("careless", PlaysATuzdyk())]
    rngs = [np.random.default_rng(0)] * 2
    played = play_games(alone, [start] * 2, np.zeros(2, int), rngs, Referee(("illegal",)))
    assert played.margins.tolist() == [-162, -162]
    assert GameRecord(start, ("a", "b"), ()).result()["scores"] == [90, 72]


@pytest.mark.parametrize(
    ("rules", "cause"), [("pits=9", "at most 8 pits"), ("bestemshe", "stores")]
)
def test_the_solver_refuses(rules, cause):
    with pytest.raises(ValueError, match=f"cannot be solved.*{cause}"):
        Solver(rules)


def test_a_checkpoint_remembers_positions_with_a_tuzdyk():
    seen = frozenset({(-1, 254, 0, 0), (1, 2, -1, 3)})
    assert checkpoint.unpacked(checkpoint.packed(seen), Rules(2, game="toguz")) == seen


@pytest.mark.slow
def test_an_exploit_is_a_real_game():
    result = exploit("greedy", rules=TOGUZ, queries=3000, starts=[WITH_TUZDYKS])
    for found in result.seats:
        state = State.parse(found.start, TOGUZ)
        for action in found.moves:
            state = state.play(action)
        assert state.is_over
