"""Makes the sets for estimated grades that ship, in about ten minutes of one core.

    python recipes/estimated_sets.py [RULES...]

Their values depend on the shipped estimators. Grades compare only within one set, so make a set
again only when a better estimator is worth that break.
"""

import sys

from mancala_agents.evaluation.positions import estimated_sets
from mancala_agents.storage.positions import SHIPPED_ESTIMATES
from mancala_env import Rules

NODES = 30_000  # After each move.
LARGE = {"test": 2000, "validation": 1000}  # Where there is no exact grade beside them.
USUAL = {"test": 1000, "validation": 500}
SIZES = {
    "oware": LARGE,
    "awari": USUAL,
    "congkak": USUAL,
    "toguz": USUAL,
    "pits=7,stones=7": USUAL,
    "stones=5": USUAL,
    "stones=6": USUAL,
    "free_turns=false": USUAL,
    "sow_store=false": USUAL,
    "stones=3,sow_store=false": USUAL,
}

if __name__ == "__main__":
    for text in sys.argv[1:] or SIZES:
        for use, count in SIZES[text].items():
            made = estimated_sets.make(Rules.parse(text), use, count, NODES)
            made.save(SHIPPED_ESTIMATES / f"{made.name}.jsonl")
            print(f"{made.name}: {len(made.positions):,} positions", flush=True)
