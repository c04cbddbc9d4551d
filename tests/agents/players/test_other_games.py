"""Oware and Awari, from the agents up to matches and records."""

import numpy as np
import pytest

import reference
import reference_oware
from mancala_agents import evaluate, make_agent, tournament
from mancala_agents.storage import records
from mancala_env import Rules, State
from support import FIXTURES

GAMES = ["oware", "awari"]


def random_games(rules, count):
    rng = np.random.default_rng(0)
    for _ in range(count):
        state = State.initial(rules)
        while not state.is_over:
            action = rng.choice(state.legal_actions())
            yield state, action
            state = state.play(action)


def lookahead(rules, board, player, action, depth):
    """Seeds gained over the opponent. Like the searches, it sees neither stores nor history."""
    after = reference_oware.sow_and_capture(rules, board, player, action)
    replies = reference_oware.legal(rules, after, 1 - player)
    after = after if replies else reference_oware.take_rows(rules, after)
    gain = reference.lead(rules, after, player) - reference.lead(rules, board, player)
    if depth == 1 or not replies:
        return gain
    return gain - max(lookahead(rules, after, 1 - player, each, depth - 1) for each in replies)


@pytest.mark.parametrize("game", GAMES)
def test_alphabeta_and_greedy_choose_what_brute_force_would(game):
    rules, rng = Rules(4, 2, game=game), np.random.default_rng(0)
    boards = [reference.view(rules, each.board, each.player) for each, _ in random_games(rules, 4)]
    for spec, depth in [("greedy", 1), ("alphabeta:depth=2", 2), ("alphabeta:depth=5", 5)]:
        actions = make_agent(spec, rules).act(np.array(boards), rng)
        for board, action in zip(boards, actions, strict=True):
            legal = reference_oware.legal(rules, board, 0)
            values = {each: lookahead(rules, board, 0, each, depth) for each in legal}
            assert values[action] == max(values.values())


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize(
    ("stronger", "weaker"),
    [
        ("heuristic", "greedy"),
        ("alphabeta:depth=6", "heuristic"),
        ("mcts:simulations=200", "greedy"),
    ],
)
def test_each_rung_beats_the_one_below(game, stronger, weaker):
    result = evaluate(stronger, [weaker], rules=game, games=60, grade=False)
    assert result.matches[0].score.low > 0.5


@pytest.mark.filterwarnings("ignore:.*openings")
@pytest.mark.parametrize("game", GAMES)
def test_matches_and_records_follow_the_repetition_rule(game, tmp_path):
    rules, path = Rules(3, 2, game=game), tmp_path / "games.jsonl"
    result = evaluate("random", ["greedy"], rules=rules, grade=False, record=path)
    margins, repetitions = [], 0
    for index, record in enumerate(records.read(path)):
        expected = reference_oware.Game(rules, record.start.board, record.start.player)
        for action in record.moves:
            assert action in expected.legal()
            expected.play(action)
        assert expected.over and record.result()["finished"]
        margins.append(expected.lead() * (-1) ** index)
        repetitions += expected.repeated
    assert result.matches[0].margin.value == pytest.approx(np.mean(margins))
    assert repetitions > 0


def test_a_checkpoint_of_another_game_is_refused():
    with pytest.raises(ValueError, match="for kalah, not for oware"):
        make_agent(FIXTURES / "run-v1-ppo", "oware,pits=3")


def test_contests_play_given_starts_from_both_seats(tmp_path):
    starts = [
        "4,4,4,4,4,4,0/4,4,4,4,3,4,1/A",
        "4,4,4,4,3,4,1/4,4,4,4,4,4,0/B",
        "1,0,2,0,0,1,3/4,4,4,4,4,4,0/B",
    ]
    tournament(["greedy", "random"], games=8, starts=starts, record=tmp_path / "games")
    played = [str(game.start) for game in records.read(tmp_path / "games")]
    assert sorted(played) == sorted(starts[1:] * 4)  # Two are the same to the mover.
