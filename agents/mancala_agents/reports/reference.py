"""The shipped curves of our own learners. `recipes/reference_curves.py` makes them."""

import csv
from collections import defaultdict
from pathlib import Path

from mancala_agents.reports import endings
from mancala_agents.reports.comparison import Combination
from mancala_agents.reports.history import TrainingHistory
from mancala_agents.reports.tables import MetricRows
from mancala_env.game.rules import Rules

FILE = Path(__file__).with_name("reference.csv")
RULES = Rules()
NOTE = (
    "The reference runs are our own learners, with half a minute each on two cores of an AMD EPYC. "
    "Their moves compare with those of any machine, and their minutes do not. They are not ranked."
)


def combinations() -> list[Combination]:
    """One for each learner."""
    runs: dict[str, dict[int, MetricRows]] = defaultdict(lambda: defaultdict(list))
    digest = ""
    for row in csv.DictReader(FILE.read_text("utf-8").splitlines()):
        learner, seed = row.pop("learner"), int(row.pop("seed"))
        digest = row.pop("positions") or digest  # Only the first row has it.
        runs[learner][seed].append({name: float(value) for name, value in row.items()})

    found = []
    for learner, seeds in runs.items():
        name = f"{learner} (reference)"
        trials = [
            endings.trial(_history(learner, rows, digest), name, seed)
            for seed, rows in seeds.items()
        ]
        found.append(Combination({}, trials, name))
    return found


def _history(learner: str, rows: MetricRows, digest: str) -> TrainingHistory:
    kind = "estimator" if learner == "estimator" else "residual"
    config = {"algorithm": learner, "network": {"kind": kind}}
    return TrainingHistory(config, RULES, int(rows[-1]["steps"]), rows, positions_digest=digest)
