"""Make the hard set: solved positions in which plain deep alpha-beta gives up a win or a draw.

    python recipes/hard_positions.py agents/mancala_agents/positions/6x4-hard.jsonl

It saves as it goes, and goes on from what the file holds. No network has a say in the choice: the
solver has no limit, so its estimator changes only how long the work takes.
"""

import sys
from pathlib import Path

import numpy as np

from mancala_agents.evaluation.positions.candidates import Candidates
from mancala_agents.search.alphabeta import AlphaBetaAgent
from mancala_agents.solver.engine import Engine
from mancala_agents.solver.solution import Solution
from mancala_agents.storage import positions
from mancala_agents.storage.positions import PositionSet, as_solved, pits_of
from mancala_env import Rules, State

RULES = Rules()
COUNT = 2000
SEED = 2  # The test set has 0, and the validation set has 1.
FEWEST_STONES, MOST_STONES = 33, 40  # In play.
DEPTH = 12
BATCH = 2048  # Candidates.


def full_boards(first):
    """Those of a batch of candidates that have enough stones in play."""
    candidates = Candidates(RULES, SEED, MOST_STONES, part="test")
    drawn = map(candidates.board, range(first, first + BATCH))
    return np.array([board for board in drawn if board and sum(pits_of(board)) >= FEWEST_STONES])


def misplayed(engine, boards, rng):
    """Solve the boards on which alpha-beta's move has a worse outcome than another."""
    played = AlphaBetaAgent(RULES, DEPTH).act(boards, rng)
    solutions = [Solution.of(State(RULES, board)) for board in boards]

    def solve(row, prove):
        moves = solutions[row].actions
        outcome = moves[played[row]].outcome(prove)
        if outcome == 1 or not solutions[row].value.reaches(outcome + 1, prove):
            return None
        values = np.full(RULES.pits, np.nan)
        values[list(moves)] = [bounds.solve(prove) for bounds in moves.values()]
        return as_solved(boards[row].tolist(), values)

    return filter(None, engine.each([each.value for each in solutions], solve))


def make(path):
    made = PositionSet(path.name, RULES, seed=SEED, limit=MOST_STONES, part="test")
    if path.exists():
        made = positions.read(path, RULES, allow_empty=True)
    seen = set(made.arrangements)
    seen.update(positions.shipped(RULES, "test").arrangements)
    seen.update(positions.held_out(RULES, "validation"))
    engine = Engine(RULES, endgame_stones=20)
    while len(made.positions) < COUNT:
        rng = np.random.default_rng([SEED, made.drawn, DEPTH])
        for solved in misplayed(engine, full_boards(made.drawn), rng):
            if len(made.positions) < COUNT and pits_of(solved["board"]) not in seen:
                seen.add(pits_of(solved["board"]))
                made.positions.append(solved)
        made.drawn += BATCH
        made.save(path)
        print(f"{len(made.positions):,} positions from {made.drawn:,} games", flush=True)


if __name__ == "__main__":
    make(Path(sys.argv[1]))
