"""Log a run to Weights & Biases, offline. `wandb sync` uploads it later."""

import wandb

from mancala_training import train


def main(**overrides):
    with wandb.init(project="mancala", config=overrides, mode="offline") as tracker:

        def log(row):
            tracker.log(row, step=int(row["steps"]))

        return train("alphazero", overrides=overrides, callback=log)


if __name__ == "__main__":
    main(minutes=1)
