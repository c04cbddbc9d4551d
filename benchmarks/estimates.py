"""How far to trust estimated grades: true and estimated regret, on positions that are solved.

    python benchmarks/estimates.py RULES [AGENT...]

The estimates come from the search alone, with no table and no solver, as they do beyond its reach.
"""

import sys
from dataclasses import replace

from timing import row

from mancala_agents import load_positions, make_agent
from mancala_agents.arena.games import Entrant
from mancala_agents.evaluation import grading
from mancala_agents.evaluation.positions.estimated_sets import NODES_ON_NEED, estimated
from mancala_agents.network import pretrained
from mancala_agents.network.estimator import NO_WEIGHTS
from mancala_env import Rules

POSITIONS = 1000
BASELINES = ["random", "heuristic", "alphabeta:depth=4", "alphabeta:depth=8"]


def references(rules):
    """The estimator and the nodes behind each kind of set."""
    shipped = pretrained.estimator_for(rules)
    return {
        "shipped": (shipped, 30_000),
        "made on need": (shipped, NODES_ON_NEED),
        "with no network": (NO_WEIGHTS, NODES_ON_NEED),
    }


def main(rules, agents):
    solved = grading.sampled(load_positions("test", rules), POSITIONS, seed=0)
    sets = {"true": solved}
    for name, (estimator, nodes) in references(rules).items():
        positions = estimated(rules, solved.boards.tolist(), estimator, nodes)
        sets[name] = replace(solved, positions=positions)

    row("agent", *sets)
    for spec in [*BASELINES, *agents]:
        entrant = Entrant(spec, make_agent(spec, rules))
        grades = [grading.grade(entrant, each, seed=0, explain=False) for each in sets.values()]
        row(f"`{spec}`", *(f"{each.overall.regret.value:.3f}" for each in grades))


if __name__ == "__main__":
    main(Rules.parse(sys.argv[1]), sys.argv[2:])
