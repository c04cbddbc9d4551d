"""What a run knows of the files that it was given."""

import shutil
from pathlib import Path

import pytest

from mancala_agents.evaluation.grading import grade
from mancala_agents.evaluation.positions.graded_sets import graded_set
from mancala_agents.network import checkpoint
from mancala_env import Rules, State
from mancala_env.errors import InputError
from mancala_training import train
from mancala_training.config.inputs import load_inputs
from mancala_training.config_files.yaml_files import read_config
from support import FIXTURES, ROOT, TINY, weights

pytestmark = pytest.mark.filterwarnings("ignore:.*(has only|nothing is left|validation)")
RULES = Rules(3, 2)
STARTS = "1,0,2,4/0,2,1,2/A\n2,2,0,1/1,1,1,4/B\n"
BEGUN = {(1, 0, 2, 0, 2, 1), (1, 1, 1, 2, 2, 0)}
SOLVED = '{"board": [1,1,0,5,1,0,0,4], "values": [0,0,null]}\n'


def test_what_was_seen_outlives_resuming_and_passes_to_the_next_run(tiny):
    Path("mine.txt").write_text(STARTS)
    Path("set.jsonl").write_text(SOLVED)
    chosen = {"evaluation.positions": "set.jsonl", "steps": 1}
    tiny("first", grade=True, starts="mine.txt", **chosen)
    second = tiny("second", grade=True, start_from="first", **chosen)
    assert "regret" in second.metrics[-1]  # Choosing by a position is not training on it.
    shutil.rmtree("first")
    Path("set.jsonl").write_text(SOLVED.replace("1,0,0,4", "0,1,0,4"))
    train(resume="second", overrides={"steps": 1024})
    for file in (second.best, second.last):
        assert checkpoint.header(file).trained_on == BEGUN
        assert checkpoint.header(file).seen == BEGUN | {(1, 1, 0, 1, 0, 0), (1, 1, 0, 0, 1, 0)}


@pytest.mark.parametrize("version", [3, 4])
def test_stored_runs_know_their_starts(version):
    assert checkpoint.header(FIXTURES / f"run-v{version}-ppo").seen == {
        (2, 2, 2, 2, 2, 2),
        (1, 0, 2, 0, 2, 1),
    }


def test_validation_leaves_out_the_starts(tiny, monkeypatch):
    boards, graded = graded_set(RULES, "validation").boards.tolist(), []

    def noting(agent, solved, seed, **options):
        graded.append(solved.boards.tolist())
        return grade(agent, solved, seed, **options)

    monkeypatch.setattr("mancala_agents.tasks.validation.grade", noting)
    tiny("run", grade=True, steps=1, starts=[State(RULES, board) for board in boards[:5]])
    assert graded == [boards[5:]] * 2


@pytest.mark.parametrize("algorithm", ["tutored", "lookahead"])
def test_sets_made_on_need_are_held_out(algorithm, monkeypatch):
    config = read_config(TINY, {"algorithm": algorithm})
    made = {pits for use in ("test", "validation") for pits in graded_set(RULES, use).arrangements}
    assert load_inputs(config).held_out >= made != frozenset()
    monkeypatch.delattr("mancala_agents.evaluation.positions.graded_sets.graded_set")
    assert not load_inputs(config, grade=False).held_out & made


def test_a_run_refuses_an_opponent_or_starts_that_have_changed(tiny):
    shutil.copytree(FIXTURES / "run-v1-ppo", "rival")
    Path("mine.txt").write_text(STARTS)
    tiny("run", algorithm="ppo", starts="mine.txt", steps=1, **{"ppo.scripted_opponents": "rival"})
    checkpoint.load(Path("rival")).save(Path("rival/best.safetensors"))  # The same weights.
    train(resume="run", grade=False)
    shutil.copy(FIXTURES / "run-v1-alphazero/best.safetensors", "rival")
    with pytest.raises(InputError, match="scripted_opponents rival has changed"):
        train(resume="run", grade=False)
    Path("run/starts.txt").write_text(STARTS.splitlines()[0])
    shutil.copy(FIXTURES / "run-v1-ppo/best.safetensors", "rival")
    with pytest.raises(InputError, match=r"starts\.txt has changed"):
        train(resume="run", grade=False)


@pytest.mark.parametrize("run", ["run-v1-ppo", "run-v4-ppo"])
@pytest.mark.usefixtures("tiny")
def test_a_whole_resume_file_mends_the_others(run):
    shutil.copytree(FIXTURES / run, "run")
    for name in ("last.safetensors", "best.safetensors", "metrics.csv"):
        Path("run", name).write_bytes(Path("run", name).read_bytes()[:150])
    mended = train(resume="run", grade=False)
    assert [row["steps"] for row in mended.metrics] == [0, 1024, 2048]
    for file in (mended.best, mended.last):
        assert weights(file) == weights(FIXTURES / run / file.name)


@pytest.mark.usefixtures("tiny")
def test_a_damaged_resume_file_is_refused():
    file = shutil.copytree(FIXTURES / "run-v4-ppo", Path("run")) / "resume.safetensors"
    file.write_bytes(file.read_bytes()[:-2000] + bytes(2000))
    with pytest.raises(InputError, match="damaged"):
        train(resume="run", grade=False)


def test_a_run_refuses_a_game_that_now_plays_differently(tiny):
    toll = (ROOT / "examples/toll.py").read_text()
    exec(toll, {"__name__": "a_notebook"})
    tiny("run", algorithm="ppo", rules="toll", steps=1)
    exec(
        toll.replace("min(rules.toll, stones)", "min(rules.toll + 1, stones)"), {"__name__": "edit"}
    )
    with pytest.raises(InputError, match="the game toll has changed"):
        train(resume="run", grade=False)
