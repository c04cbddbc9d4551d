import numpy as np
import pytest

import reference
from mancala_agents import evaluate, guided, load_positions, make_agent, text_agent
from mancala_agents.evaluation import mistakes
from mancala_env import Rules, State

SMALL = Rules(3, 2)


def knowing(offset, reward):
    """An agent whose value is the true one, by brute force, plus an offset."""

    def predict(boards):
        values = []
        for board in boards.astype(int).tolist():
            margin = reference.value(SMALL, tuple(board), 0)
            values.append(np.sign(margin) if reward == "win" else margin - board[3] + board[7])
        return np.zeros((len(boards), 3)), np.array(values) + offset

    return guided(predict, SMALL, simulations=0, reward=reward)


@pytest.mark.parametrize(
    ("reward", "unit", "offset"), [("margin", "stones", -3.5), ("win", "result", 0.25)]
)
def test_a_value_that_is_off_by_a_known_amount(reward, unit, offset):
    grade = evaluate(knowing(offset, reward), rules=SMALL, games=0, sample=30).grade
    assert grade.value_unit == unit
    for accuracy in (grade.overall, *grade.phases.values()):
        assert accuracy.value_bias.value == pytest.approx(offset)
        assert accuracy.value_error.value == pytest.approx(abs(offset))


def test_the_value_error_of_a_network_and_of_an_agent_with_none():
    solved = load_positions("test")
    boards = solved.boards
    to_be_won = np.nanmax(solved.values, axis=1) - boards[:, 6] + boards[:, 13]
    errors = make_agent("pretrained").predict(boards)[1] - to_be_won
    overall = evaluate("pretrained", games=0).grade.overall
    assert overall.value_error.value == pytest.approx(np.abs(errors).mean())
    assert overall.value_bias.low < errors.mean() < overall.value_bias.high

    grade = evaluate("greedy", games=0, sample=20).grade
    assert (grade.overall.value_error, grade.overall.value_bias, grade.value_unit) == (None,) * 3


@pytest.mark.parametrize(
    ("rules", "position", "played", "best", "kind"),
    [
        ("", "1,0,0,0,1,9,0/1,1,1,1,7,1,0/A", 4, 0, "capture missed"),
        ("", "1,0,0,0,1,9,0/9,9,9,9,7,9,0/A", 0, 4, "wrong capture"),
        ("", "4,4,4,4,4,4,0/4,4,4,4,4,4,0/A", 0, 2, "free turn missed"),
        ("", "4,4,4,4,4,4,0/4,4,4,4,4,4,0/B", 2, 5, "wrong free turn"),
        ("", "1,1,0,0,5,1,0/1,0,0,9,9,9,0/A", 0, 4, "capture allowed"),
        ("", "1,1,1,1,1,2,0/5,1,1,1,1,2,0/A", 5, 0, "free turn allowed"),
        # Sowing a stone into the store is no capture.
        ("", "4,4,4,4,4,4,0/4,4,4,4,4,4,0/A", 0, 3, "other"),
        ("oware", "1,4,4,4,4,1,0/1,4,4,4,4,4,0/A", 0, 5, "capture missed"),
    ],
)
def test_the_kind_of_a_mistake(rules, position, played, best, kind):
    assert mistakes.kind_of(State.parse(position, rules), played, best) == kind


def test_the_kinds_share_out_all_the_regret():
    grade = evaluate("random", games=0, sample=300).grade
    regrets = np.array(grade.regrets.values)
    assert sum(each.count for each in grade.mistakes.values()) == np.count_nonzero(regrets)
    shares = [each.share_of_regret for each in grade.mistakes.values()]
    assert sum(shares) == pytest.approx(1)
    assert shares == sorted(shares, reverse=True)
    assert max(each.example.cost for each in grade.mistakes.values()) == regrets.max()

    example = grade.mistakes["free turn missed"].example
    board = State.parse(example.position).board
    assert reference.play(Rules(), board, 0, example.best_bin - 1)[1] == 0
    assert reference.play(Rules(), board, 0, example.played_bin - 1)[1] == 1


def test_illegal_moves_are_a_kind_with_no_board():
    grade = evaluate(text_agent(lambda _: "no idea"), games=0, sample=5).grade
    assert vars(grade.mistakes["illegal move"]) == {
        "count": 5,
        "share_of_regret": 1,
        "example": None,
    }


class FirstLegal:
    def __init__(self):
        self.asked = []

    def act(self, boards, rng):
        self.asked.append({tuple(board) for board in boards.tolist()})
        return (boards[:, :3] > 0).argmax(axis=1)


def test_own_positions_are_from_its_games_and_truly_valued():
    agent = FirstLegal()
    result = evaluate(agent, rules=SMALL, games=0, positions="own")
    *in_games, graded = agent.asked
    assert graded <= set().union(*in_games)
    regrets = []
    for board in graded:
        values = reference.action_values(SMALL, board, 0)
        regrets.append(max(values.values()) - values[min(values)])
    assert sorted(result.grade.regrets.values) == sorted(regrets)
    assert result.grade.source == "its own games"
    assert result.estimated_grade is None


def test_own_positions_beyond_the_solver_are_estimated(mancala):
    command = "evaluate", "greedy", "--rules", "oware", "--games", 4, "--against", "random"
    result = mancala.json(*command, "--positions", "own")
    assert result["grade"] is None
    assert result["estimated_grade"]["source"] == "its own games"
    with pytest.raises(ValueError, match="only evaluate"):
        load_positions("own")
