import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from mancala_agents import evaluate
from mancala_agents.network import checkpoint
from mancala_env.errors import InputError
from mancala_training import train
from mancala_training.run import snapshots
from support import FIXTURES, weights

pytestmark = pytest.mark.filterwarnings("ignore:.*(has only|will do nothing)")


@pytest.mark.parametrize("algorithm", ["ppo", "alphazero"])
@pytest.mark.parametrize(
    "settings",
    [
        {"rules": "oware,pits=3,stones=2"},
        {"rules": "awari,pits=3,stones=2", "reward": "win"},
        {"network.factory": "own_code.Awkward"},
        {"threads": 2, "alphazero.batch_size": 512, "alphazero.games": 256, "ppo.batch_size": 512},
    ],
    ids=["oware", "awari-win", "own-network", "two-threads"],
)
def test_a_resumed_run_equals_an_unbroken_one(tiny, algorithm, settings):
    steps = 8192 if "threads" in settings else 2048
    whole = tiny("whole", algorithm=algorithm, steps=steps, **settings)
    half = weights(tiny("parts", algorithm=algorithm, steps=steps // 2, **settings).last)
    parts = train(resume="parts", overrides={"steps": steps}, grade=False)
    assert half != weights(parts.last) == weights(whole.last)
    assert weights(parts.best) == weights(whole.best)


@pytest.mark.parametrize("algorithm", ["ppo", "alphazero"])
def test_starts_outlive_their_file(tiny, algorithm):
    Path("mine.txt").write_text("1,0,2,4/0,2,1,2/A\n2,2,0,1/1,1,1,4/B\n")
    whole = tiny("whole", algorithm=algorithm, starts="mine.txt")
    tiny("parts", algorithm=algorithm, starts="mine.txt", steps=1024)
    Path("mine.txt").unlink()
    assert weights(train(resume="parts", overrides={"steps": 2048}, grade=False).last) == weights(
        whole.last
    )


def test_after_validation_changes_only_new_figures_pick_the_best(tiny, mancala):
    """On the old set every move is nearly free, so no later figure could beat an old one."""
    Path("set.jsonl").write_text('{"board": [1,1,0,5,1,0,0,4], "values": [0,0,null]}\n')
    tiny("run", grade=True, **{"evaluation.positions": "set.jsonl"})
    Path("set.jsonl").unlink()
    mancala("positions", "--rules", "pits=3,stones=2", "--out", "set.jsonl", "--count", 60)
    old = evaluate("run", [], positions="set.jsonl").grade.overall.regret.value
    with pytest.warns(UserWarning, match=f"now has .* regret {old:.2f}"):
        run = train(resume="run", overrides={"steps": 16_384})
    best = min(reversed(run.metrics[3:]), key=lambda row: row["regret"])
    assert 0 < best["regret"] < old
    assert checkpoint.load(run.best).steps == best["steps"]


@pytest.mark.parametrize("gone", [["resume"], ["resume", "last"], ["resume", "last", "best"]])
def test_a_run_that_lost_its_state_is_not_started_again(mancala, gone):
    shutil.copytree(FIXTURES / "run-v1-ppo", "run")
    for name in gone:
        Path(f"run/{name}.safetensors").unlink()
    before = {path: path.read_bytes() for path in Path("run").iterdir()}
    assert "has lost its resume" in mancala.refusal("train", "--resume", "run")
    assert before == {path: path.read_bytes() for path in Path("run").iterdir()}


@pytest.mark.parametrize("other", ["run-v1-alphazero", "run-v2-ppo", "run-v3-ppo"])
def test_a_resume_file_from_another_run(mancala, other):
    shutil.copytree(FIXTURES / "run-v1-ppo", "run")
    shutil.copy(FIXTURES / other / "resume.safetensors", "run")
    assert "from another run" in mancala.refusal("train", "--resume", "run", "--set", "steps=4096")
    assert weights("run/last.safetensors") == weights(FIXTURES / "run-v1-ppo/last.safetensors")


def test_raising_one_budget_lifts_the_other_once_it_is_spent(tiny):
    assert tiny("run", minutes=1e-9).metrics[-1]["steps"] < 2048
    with pytest.warns(UserWarning, match="minutes=1e-09 is spent"):
        run = train(resume="run", overrides={"steps": 3072}, grade=False)
    assert run.metrics[-1]["steps"] == 3072


def test_a_snapshot_comes_back_with_its_types(tmp_path):
    plain = {"keys": {0: "a", (1, 2): None}, "$array": [1.5, (True, 2**100)]}
    tensor, array = torch.tensor([1.5, 3], dtype=torch.bfloat16), np.arange(6).reshape(2, 3).T
    snapshots.save(tmp_path / "file", {"plain": plain, "tensor": tensor, "array": array})
    loaded = snapshots.load(tmp_path / "file")
    assert loaded["plain"] == plain
    torch.testing.assert_close(loaded["tensor"], tensor)
    np.testing.assert_array_equal(loaded["array"], array, strict=True)
    with pytest.raises(InputError, match="not set"):
        snapshots.save(tmp_path / "file", {"seen": {1}})


@pytest.mark.parametrize("algorithm", ["tutored", "lookahead"])
@pytest.mark.filterwarnings("ignore:.*(nothing is left|validation)")
@pytest.mark.usefixtures("tiny")
def test_a_released_run_keeps_its_weights_and_goes_on(algorithm):
    stored = FIXTURES / f"run-v3-{algorithm}"
    shutil.copytree(stored, "run")
    Path("run/last.safetensors").unlink()  # So that it is written again, from the resume file.
    same = train(resume="run", grade=False)
    assert weights(same.last) == weights(stored / "last.safetensors")
    longer = train(resume="run", overrides={"steps": 4096}, grade=False)
    assert longer.metrics[-1]["steps"] >= 4096
    assert weights(longer.last) != weights(stored / "last.safetensors")
