import sys

import numpy as np
import pytest
from scipy import stats

import reference
from mancala_agents import evaluate, tournament
from mancala_agents.evaluation.match import Entrant, play_match
from mancala_agents.storage import records
from mancala_env import Rules, State


class FirstLegal:
    def act(self, boards, rng):
        return (boards[:, : boards.shape[1] // 2 - 1] > 0).argmax(axis=1)


def test_the_figures_follow_from_the_recorded_games(tmp_path):
    path = tmp_path / "games.jsonl"
    (match,) = evaluate(
        "greedy", ["random"], games=400, opening_moves=4, record=path, grade=False
    ).matches
    games = records.read(path)
    assert len({game.start for game in games}) == 200
    margins = []
    for index, game in enumerate(games):
        assert game.start == games[index ^ 1].start
        assert game.players[index % 2] == "greedy"
        board, player = game.start.board, game.start.player
        for action in game.moves:
            board, player = reference.play(Rules(), board, player, action)
        assert reference.is_over(Rules(), board)
        margins.append(reference.lead(Rules(), board, index % 2))
    by_seat = np.reshape(margins, (200, 2))
    for tally, column in zip((match.as_a, match.as_b), np.sign(by_seat.T).tolist(), strict=True):
        assert (tally.wins, tally.draws, tally.losses) == tuple(map(column.count, (1, 0, -1)))
    assert match.score.value == pytest.approx((np.sign(margins).mean() + 1) / 2)
    students = stats.ttest_1samp(by_seat.mean(axis=1), 0).confidence_interval()
    assert students.low - 1 < match.margin.low < students.low
    assert students.high < match.margin.high < students.high + 1


def test_a_deterministic_agent_scores_a_half_against_itself():
    (match,) = evaluate(FirstLegal(), [FirstLegal()], grade=False).matches
    assert (match.score.value, match.margin.value) == (0.5, 0)
    assert match.as_a.wins == match.as_b.losses > 10 < match.as_a.losses


def test_a_truncated_game_counts_store_and_side():
    state = start = State.parse("0,1,1,0,0,0,3/0,1,1,0,0,0,0/B", "sow_store=no,empty_capture=no")
    moves = {}
    for action in [1, 1, 2, 2, 3, 3, 4, 4, 0, 0, 1, 1, 5, 5, 0, 0]:
        moves[tuple(reference.view(state.rules, state.board, state.player))] = action
        state = state.play(action)

    class Circler:
        def act(self, boards, rng):
            return np.array([moves.get(tuple(board), 5) for board in boards.tolist()])

    match = play_match(Entrant("one", Circler()), Entrant("two", Circler()), [start], 0)
    end = match.records()[0].states()[-1].board
    assert match.result().truncated == 2
    assert match.margins.tolist() == [[sum(end[:7]) - sum(end[7:]), sum(end[7:]) - sum(end[:7])]]


def test_a_tournament_ranks_the_ladder_and_adds_its_anchor():
    result = tournament(["greedy", "alphabeta:depth=6", "heuristic"], games=100)
    assert [each.agent for each in result.standings] == [
        "alphabeta:depth=6",
        "heuristic",
        "greedy",
        "random",
    ]
    assert result.standings[-1].elo.value == 0
    assert len(result.matches) == 6


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("1 / 0", "raised ZeroDivisionError"),
        ("exit()", "raised SystemExit"),
        ("5", "one for each board"),
    ],
)
def test_a_faulty_agent_is_reported_by_name(mancala, tmp_path, monkeypatch, body, cause):
    name = f"student{len(body)}"
    code = "import numpy as np\nclass Mine:\n def __init__(self, rules): pass\n"
    code += f" def act(self, boards, rng): return {body}"
    (tmp_path / f"{name}.py").write_text(code)
    monkeypatch.setattr("sys.path", list(sys.path))
    message = mancala.refusal("evaluate", f"python:{name}.Mine")
    assert f"'python:{name}.Mine'" in message
    assert cause in message


def test_the_command_gives_what_the_function_does(mancala):
    arguments = "evaluate", "greedy", "--against", "random", "--games", 20, "--seed", 3
    printed, (match,) = (
        mancala.json(*arguments),
        evaluate("greedy", "random", games=20, seed=3).matches,
    )
    assert printed["matches"][0]["score"] == vars(match.score)
    text = mancala(*arguments)
    assert match.score.show() in text
    assert str(match.as_b) in text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["evaluate", "nobody"], "unknown agent"),
        (["evaluate", "random", "--games", 7], "even"),
        (["evaluate", "random", "--games", 10**9], "1,000,000"),
        (["evaluate", "random", "--rules", "pit=3"], "'pits'"),
        (["evaluate", "random", "--report", "none/r.html"], "no folder"),
        (["evaluate", "perfect", "--rules", "oware"], "cannot be solved"),
        (["evaluate", "pretrained", "--rules", "pits=4"], "mancala train --rules pits=4"),
        (["tournament", "random"], "two agents"),
    ],
)
def test_bad_input(mancala, arguments, cause):
    assert cause in mancala.refusal(*arguments)
