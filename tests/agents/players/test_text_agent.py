import csv
import re
import shutil
import sys
import threading
import time
from pathlib import Path

import pytest

from mancala_agents import evaluate, text_agent
from support import FIXTURES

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


MODEL = """
import json, os, re
from mancala_agents import text_agent

def make(rules, name="a"):
    def model(prompt):
        with open("calls.txt", "a") as log:
            log.write(".")
        if os.path.getsize("calls.txt") == 59:
            raise ConnectionError("try later")
        open("lazy.txt").read(), os.environ.get("WHICH"), settings
        return "\\\\boxed{" + re.search(r"may play: (.)", prompt)[1] + "}"

    settings = json.load(open("set" + "tings.json"))
    return text_agent(model, at_once=1)
"""
GRADING = {"games": 0, "rules": RULES, "sample": 60}


def calls():
    return len(Path("calls.txt").read_text())


@pytest.fixture
def failed_at_59(mancala, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    for name, text in {"mine.py": MODEL, "settings.json": '{"size": 1}', "lazy.txt": ""}.items():
        Path(name).write_text(text)
    options = "--games", 0, "--rules", RULES, "--sample", 60, "--moves-out", "moves.csv"
    assert "are kept in" in mancala.refusal("evaluate", "mine.py", *options)


def test_the_same_command_asks_only_for_the_rest(failed_at_59):
    assert len(rows("moves.csv")) == 58
    result = evaluate("mine.py", **GRADING)
    assert (calls(), result.grade) == (59 + 2, evaluate(FirstPit(), **GRADING).grade)
    assert "an unfinished run" in " ".join(result.notes)
    evaluate("mine.py", **GRADING)  # A finished command's replies are not used again.
    assert calls() == 61 + 60


@pytest.mark.parametrize(
    "change", ["mine.py", "settings.json", "lazy.txt", "WHICH", "OPENAI_BASE_URL", ":name=b"]
)
def test_another_model_gets_none_of_the_replies(failed_at_59, monkeypatch, change):
    if change.isupper():
        monkeypatch.setenv(change, "another")
    elif Path(change).exists():
        time.sleep(0.05)  # Files' dates are coarse.
        Path(change).write_text(Path(change).read_text().replace("1}", "2}") + "\n")
    evaluate("mine.py" + (change if change.startswith(":") else ""), **GRADING)
    assert calls() == 59 + 60


def test_an_objects_replies_are_kept_and_reused_only_at_its_owners_word(capsys):
    asked, lock = [], threading.Lock()

    def model(prompt):
        with lock:
            asked.append(prompt)
            assert len(asked) != 59
        return first_pit(prompt)

    with pytest.raises(ValueError, match="AssertionError"):
        evaluate(text_agent(model), moves_out="moves.csv", **GRADING)
    kept = re.search(r"kept in (.*?jsonl)", capsys.readouterr().err)[1]
    answered = len(rows("moves.csv"))
    assert answered == len(asked) - 1
    for replies, expected in ((None, 60), (kept, 60 - answered), (kept, 0)):
        before = len(asked)
        evaluate(text_agent(model, replies=replies), **GRADING)
        assert len(asked) - before == expected


def test_version_1_of_a_file_of_replies_opens_and_gives_each_reply_once():
    agent = text_agent(lambda _: "Asked.", replies=shutil.copy(FIXTURES / "replies-v1.jsonl", "r"))
    assert [agent._ask("Your move?") for _ in range(3)] == ["One.", "Two.", "Asked."]
    Path("notes.txt").write_text("Mine.")
    with pytest.raises(ValueError, match="not a file of replies"):
        text_agent(first_pit, replies="notes.txt")
