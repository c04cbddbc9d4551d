"""Remakes the curves that `mancala report --reference` draws. It takes about ten minutes.

    python recipes/reference_curves.py runs/reference

Run it on two idle cores. Runs that the folder already holds are used as they are.
"""

import sys
from pathlib import Path

from mancala_agents.evaluation.stats.sample_log import SampleLog
from mancala_agents.reports import reference
from mancala_agents.reports.tables import is_figure
from mancala_agents.storage.tables import write_csv
from mancala_training import Run, train

SEEDS = 5
MINUTES = 0.5
# Each learner's config, and the steps between validations that give it about ten.
LEARNERS = {
    "ppo": ("ppo", 65_536),
    "alphazero": ("alphazero", 65_536),
    "estimator": ("quickstart", 1_000_000),
}


def trained(folder: Path, learner: str, seed: int) -> Run:
    run = Run(folder / learner / f"seed-{seed}")
    if run.report.exists():
        return run
    config, every = LEARNERS[learner]
    overrides = {"minutes": MINUTES, "seed": seed, "threads": 2, "evaluation.every": every}
    return train(config, run.folder, overrides=overrides | {"device": "cpu"})


def shipped_columns(row: dict[str, float]) -> dict[str, float]:
    """Rounded, and without the losses."""
    kept = {name: int(row[name]) for name in ("steps", "moves", "simulated_moves")}
    kept["minutes"] = round(row["minutes"], 4)
    for name, value in row.items():
        if is_figure(name.removeprefix("low_").removeprefix("high_")):
            kept[name] = round(value, 3)
    return kept


def main(folder: Path) -> None:
    table = []
    for learner in LEARNERS:
        for seed in range(SEEDS):
            run = trained(folder, learner, seed)
            table += [
                {"learner": learner, "seed": seed, **shipped_columns(row)} for row in run.metrics
            ]
    # All were graded on the validation set. Its digest shows if that has changed since.
    table[0]["positions"] = SampleLog.read(run.folder).of_row(run.metrics[-1])["regret"].on
    write_csv(reference.FILE, table)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
