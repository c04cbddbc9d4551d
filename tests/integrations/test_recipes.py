import json

import numpy as np
import pytest

from support import assert_paid_fairly

SMALL = {
    "rules": "pits=3,stones=2",
    "steps": 4096,
    "network": {"width": 16, "blocks": 1},
    "alphazero.games": 64,
    "alphazero.batch_size": 128,
    "evaluation": {"every": 1024, "games": 10, "against": ["random"]},
}


def test_wandb_gets_every_row(example, monkeypatch):
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    import wandb

    # Nothing may leave this machine, or ask what machine it is.
    quiet = {"x_disable_stats": True, "x_disable_meta": True, "x_disable_machine_info": True}
    wandb.setup(wandb.Settings(mode="offline", **quiet))
    try:
        run = example("wandb_logging").main(**SMALL)
    finally:
        wandb.teardown()
    (log,) = run.folder.resolve().parents[1].glob("wandb/offline-run-*/*.wandb")
    assert len(run.metrics) == 5
    for row in run.metrics:
        assert json.dumps(row["high_regret"]).encode() in log.read_bytes()


def test_optuna_is_told_each_runs_validation_regret(example, tmp_path):
    from mancala_training.run.folder import read_metrics

    study = example("optuna_search").main(4, **SMALL)
    for number, trial in enumerate(study.trials, 1):
        rows = read_metrics(tmp_path / f"runs/alphazero-{number}")
        assert trial.intermediate_values == {row["steps"]: row["regret"] for row in rows}
    assert study.best_value == min(study.best_trial.intermediate_values.values())
    assert study.best_value < study.best_trial.intermediate_values[0]


@pytest.mark.filterwarnings("ignore:`.*` is set to None")
def test_minari_reads_back_whole_games(example, monkeypatch, tmp_path):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    import minari

    example("minari_dataset").main(60)
    data = minari.load_dataset("mancala/heuristic-v0")
    games = list(data)
    assert len(games) == 60
    for game in games:
        assert game.observations[np.arange(len(game)), game.actions].min() > 0
    assert_paid_fairly([(game.observations[-1], game.rewards[-1], False) for game in games])
    assert data.recover_environment().reset(seed=0)[0].tolist() == games[0].observations[0].tolist()
