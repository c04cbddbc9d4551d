"""Search for a learning rate with Optuna, and cut poor trials short."""

import optuna

from mancala_training import train


def main(trials, **overrides):
    def objective(trial):
        rate = trial.suggest_float("learning_rate", 1e-5, 1e-2, log=True)

        def go_on(row):
            trial.report(row["regret"], int(row["steps"]))
            return not trial.should_prune()

        settings = {"alphazero.learning_rate": rate, **overrides}
        run = train("alphazero", overrides=settings, callback=go_on)
        if trial.should_prune():
            raise optuna.TrialPruned
        # The metrics are from the validation positions. The test positions choose nothing.
        return min(row["regret"] for row in run.metrics)

    sampler = optuna.samplers.TPESampler(seed=0)
    pruner = optuna.pruners.MedianPruner(n_startup_trials=2, n_warmup_steps=1)
    study = optuna.create_study(direction="minimize", sampler=sampler, pruner=pruner)
    study.optimize(objective, n_trials=trials)
    print(study.best_params)
    return study


if __name__ == "__main__":
    main(10, steps=1_000_000, minutes=None)
