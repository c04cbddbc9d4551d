import shutil
import signal

import numpy as np
import pytest

from mancala_agents import evaluate
from mancala_agents.network import checkpoint
from mancala_env import Rules
from mancala_training.run import folder as run_folder
from mancala_training.run import snapshots
from support import FIXTURES, TINY, start, wait_for, weights

pytestmark = pytest.mark.filterwarnings("ignore:this board has only")
both = pytest.mark.parametrize("algorithm", ["ppo", "alphazero"])


def arguments(algorithm, out, **settings):
    pairs = {"algorithm": algorithm, **settings}
    return ["train", TINY, "--out", out, *(f"--set={key}={value}" for key, value in pairs.items())]


def logged_steps(folder):
    return [row["steps"] for row in run_folder.read_metrics(folder)]


@both
def test_a_run_folder_and_exact_continuation(mancala, tmp_path, algorithm):
    assert "alphabeta:depth=8" in mancala(*arguments(algorithm, "whole", steps=4096))
    names = {path.name.partition(".out.")[0] for path in (tmp_path / "whole").iterdir()}
    assert names >= {
        "config.yaml",
        "metrics.csv",
        "events",
        "best.safetensors",
        "last.safetensors",
        "report.html",
    }
    rows = run_folder.read_metrics(tmp_path / "whole")
    best = max(reversed(rows), key=lambda row: -row["regret"])
    assert checkpoint.load(tmp_path / "whole").steps == best["steps"]

    mancala(*arguments(algorithm, "parts", steps=2048))
    half = weights("parts/last.safetensors")
    mancala("train", "--resume", "parts", "--set", "steps=4096")
    for name in ("last", "best"):
        assert weights(f"parts/{name}.safetensors") == weights(f"whole/{name}.safetensors")
    assert half != weights("parts/last.safetensors")
    assert logged_steps(tmp_path / "parts") == [0, 1024, 2048, 3072, 4096]

    mancala(*arguments(algorithm, "other", seed=1))
    assert weights("other/last.safetensors") != half


@pytest.mark.parametrize(
    ("algorithm", "blow"),
    [("ppo", signal.SIGKILL), ("alphazero", signal.SIGKILL), ("ppo", signal.SIGINT)],
)
def test_resuming_after_a_blow(mancala, tmp_path, algorithm, blow):
    process = start(*arguments(algorithm, "hit", steps=10**9), cwd=tmp_path)
    try:
        wait_for(
            lambda: (
                (tmp_path / "hit/metrics.csv").exists() and len(logged_steps(tmp_path / "hit")) > 1
            )
        )
        process.send_signal(signal.SIGSTOP)
        assert "in use" in mancala.refusal("train", "--resume", "hit")
        process.send_signal(blow)
        process.send_signal(signal.SIGCONT)
        errors = process.communicate(timeout=60)[1]
    finally:
        process.kill()
    if blow == signal.SIGINT:
        assert (process.returncode, "mancala train --resume hit" in errors) == (130, True)
    steps = int(logged_steps(tmp_path / "hit")[-1]) + 3072
    mancala("train", "--resume", "hit", "--set", f"steps={steps}")
    mancala(*arguments(algorithm, "calm", steps=steps))
    assert weights("hit/last.safetensors") == weights("calm/last.safetensors")
    assert logged_steps(tmp_path / "hit") == logged_steps(tmp_path / "calm")


def test_a_save_that_fails_halfway_leaves_the_last_one(mancala, tmp_path, monkeypatch):
    shutil.copytree(FIXTURES / "run-v1-ppo", "run")
    before = (tmp_path / "run/resume.safetensors").read_bytes()

    def disk_full(_descriptor):
        raise OSError("no space left")

    monkeypatch.setattr("os.fsync", disk_full)
    with pytest.raises(OSError, match="no space"):
        snapshots.save(tmp_path / "run/resume.safetensors", {"other": np.zeros(9)})
    assert (tmp_path / "run/resume.safetensors").read_bytes() == before


@both
@pytest.mark.parametrize("version", [1, 2, 3, 4, 5])
def test_runs_of_each_version_resume_and_are_never_overwritten(
    mancala, tmp_path, algorithm, version
):
    shutil.copytree(FIXTURES / f"run-v{version}-{algorithm}", "run")
    before = weights("run/last.safetensors")
    mancala("train", "--resume", "run", "--no-grade")
    assert "nothing is left to train" in mancala.err
    assert weights("run/last.safetensors") == before
    assert "--resume run" in mancala.refusal(*arguments(algorithm, "run"))
    assert "only steps" in mancala.refusal("train", "--resume", "run", "--seed", 4)
    mancala("train", "--resume", "run", "--set", "steps=3072", "--no-grade")
    assert logged_steps(tmp_path / "run") == [0, 1024, 2048, 3072]
    config = tmp_path / "run/config.yaml"
    config.write_text(config.read_text().replace("width: 8", "width: 16"))
    assert "'network.width'" in mancala.refusal("train", "--resume", "run")


@pytest.mark.parametrize(
    ("algorithm", "reward", "least"),
    [
        ("alphazero", "margin", 0.95),
        ("ppo", "margin", 0.85),
        # A win gives less feedback, and the last few positions depend on the processor's rounding.
        pytest.param("alphazero", "win", 0.92, marks=pytest.mark.slow),
        pytest.param("ppo", "win", 0.8, marks=pytest.mark.slow),
    ],
)
def test_a_tiny_board_is_learned_from_both_seats(mancala, tmp_path, algorithm, least, reward):
    rules = Rules(3, 2)
    mancala(
        "positions", "--rules", rules, "--out", "solved.jsonl", "--count", 100, "--part", "test"
    )
    settings = {
        "reward": reward,
        "network.width": 48,
        "evaluation.every": 10**6,
        "alphazero.games": 128,
        "alphazero.batch_size": 256,
        "alphazero.buffer_size": 8000,
        "alphazero.learning_rate": 0.01,
        "alphazero.random_moves": 0.6,
        "ppo.games": 128,
        "ppo.learning_rate": 0.005,
        "ppo.entropy_weight": 0.05,
        "ppo.random_opening": 5,
    }
    mancala(*arguments(algorithm, "run", steps=100_000, **settings))
    result = evaluate(
        tmp_path / "run/last.safetensors", ["perfect"], games=40, positions="solved.jsonl"
    )
    chance = evaluate("random", [], rules=rules, positions="solved.jsonl")
    assert chance.grade.overall.outcome_kept.value < 0.65
    assert result.grade.overall.outcome_kept.value >= least
    (match,) = result.matches
    assert match.score.value >= least - 0.5
    assert min(match.as_a.wins, match.as_b.wins) > 0
