import csv
import re
import threading

import pytest

from mancala_agents import evaluate, text_agent

pytestmark = pytest.mark.usefixtures("mancala")
RULES = "pits=4,stones=2"


def first_pit(prompt):
    return "=I think \\boxed{" + re.search(r"may play: (\d)", prompt)[1] + "}"


class FirstPit:
    def act(self, boards, rng):
        return (boards[:, :4] > 0).argmax(axis=1)


def rows(name):
    with open(name, newline="") as file:  # noqa: PTH123
        return list(csv.DictReader(file))


def test_a_model_scores_as_the_agent_that_it_speaks_for(capsys):
    prompts, options = [], {"against": "greedy", "games": 40, "rules": RULES, "sample": 30}
    model = text_agent(lambda prompt: prompts.append(prompt) or first_pit(prompt))
    told, plain = (
        evaluate(model, moves_out="a.csv", **options),
        evaluate(FirstPit(), moves_out="b.csv", **options),
    )
    assert (told.grade, told.matches[0].margin) == (plain.grade, plain.matches[0].margin)
    assert [row | {"reply": ""} for row in rows("a.csv")] == rows("b.csv")
    assert len(rows("a.csv")) == 30 and rows("a.csv")[0]["reply"].startswith("'=I think")
    announced = int(re.search(r"about (\d+) calls", capsys.readouterr().err)[1])
    assert len(prompts) / 2 < announced < 2 * len(prompts)


def test_unreadable_replies_are_retried_then_counted_as_the_worst_move():
    def model(prompt):
        lost = "your store: 3" in prompt or "one more try" not in prompt
        return "Hmm." if lost else first_pit(prompt)

    result = evaluate(
        text_agent(model), "greedy", games=20, rules=RULES, sample=100, moves_out="a.csv"
    )
    wrong = [row for row in rows("a.csv") if row["legal"] == "False"]
    assert 0 < len(wrong) / 100 == result.grade.illegal.value < 1
    assert {(row["position"].split("/")[0].split(",")[-1], row["reply"]) for row in wrong} == {
        ("3", "Hmm.")
    }
    assert (
        result.grade.overall.regret.value == sum(int(row["regret"]) for row in rows("a.csv")) / 100
    )
    assert 0 < result.matches[0].faults["illegal"] < 20


def test_calls_are_made_together():
    together = threading.Barrier(4, timeout=60)

    def model(prompt):
        together.wait()
        return first_pit(prompt)

    assert not evaluate(
        text_agent(model, at_once=4), games=0, rules=RULES, sample=8
    ).grade.illegal.value
