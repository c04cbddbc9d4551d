"""How far an agent's moves are from perfect, on solved positions."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mancala_agents.arena.isolated import in_batches
from mancala_agents.evaluation import intervals
from mancala_agents.evaluation.intervals import Estimate
from mancala_agents.evaluation.match import Entrant
from mancala_agents.storage.positions import PositionSet
from mancala_agents.terminal.progress import progress_bar
from mancala_env.agent import answers, illegal_rows
from mancala_env.game.rules import total_stones
from mancala_env.game.state import State

_BLUNDERS_LISTED = 6
_BATCH = 512


@dataclass(frozen=True)
class Accuracy:
    positions: int
    outcome_kept: Estimate
    optimal: Estimate
    regret: Estimate


@dataclass(frozen=True)
class Blunder:
    """The position is shown with the agent as A, so that a bin is its action plus 1."""

    position: str
    played_bin: int
    best_bin: int
    played_value: int
    best_value: int
    cost: int


@dataclass(frozen=True)
class Grade:
    """Figures compare only within the set `source`, which has up to `max_stones` in play."""

    source: str
    overall: Accuracy
    phases: dict[str, Accuracy]
    blunders: list[Blunder]
    max_stones: int
    total_stones: int
    illegal: Estimate  # The share of moves that were illegal. Each counts as the worst move.


def mean_regret(regret: NDArray[np.float64], stakes: NDArray[np.float64], stones: int) -> Estimate:
    """`stakes` is what the worst move of each position costs, and `stones` is the game's total.

    The interval allows for a blunder that the sample missed, of the mean stake. Few positions say
    little about that, so the mean includes one at which every stone is at stake.
    """
    return intervals.mean(regret, 0, max(np.append(stakes, stones).mean(), regret.max()))


def grade(entrant: Entrant, solved: PositionSet, seed: int) -> Grade:
    boards, values = solved.boards, solved.values
    rng, actions = np.random.default_rng([seed, 2]), np.empty(len(boards), np.int64)
    agent = in_batches(entrant.agent) or entrant.agent
    with progress_bar("Grading", len(boards)) as show:
        for first in range(0, len(boards), _BATCH):
            rows = slice(first, first + _BATCH)
            actions[rows] = answers(agent, entrant.name, solved.rules, boards[rows], rng)
            show(rows.stop)
    wrong = illegal_rows(solved.rules, boards, actions)
    actions[wrong] = np.nanargmin(values[wrong], axis=1)
    is_illegal = np.isin(np.arange(len(boards)), wrong)
    played, best = values[np.arange(len(boards)), actions], np.nanmax(values, axis=1)
    kept, regret = np.sign(played) == np.sign(best), best - played
    stakes, stones = best - np.nanmin(values, axis=1), total_stones(solved.rules)

    def accuracy(rows: NDArray[np.bool_]) -> Accuracy:
        shares = intervals.share(kept[rows]), intervals.share(regret[rows] == 0)
        return Accuracy(int(rows.sum()), *shares, mean_regret(regret[rows], stakes[rows], stones))

    in_play = boards.sum(axis=1) - boards[:, solved.rules.pits] - boards[:, -1]
    thirds = 3 * in_play / stones
    phases = {"opening": thirds > 2, "middle": (thirds > 1) & (thirds <= 2), "endgame": thirds <= 1}
    worst = np.lexsort((-regret, kept, is_illegal))[:_BLUNDERS_LISTED]  # By result, then cost.
    return Grade(
        solved.name,
        accuracy(np.ones(len(boards), np.bool_)),
        {phase: accuracy(rows) for phase, rows in phases.items() if rows.any()},
        [
            Blunder(
                str(State(solved.rules, boards[row])),
                int(actions[row]) + 1,
                int(np.nanargmax(values[row])) + 1,
                int(played[row]),
                int(best[row]),
                int(regret[row]),
            )
            for row in worst
            if regret[row] and not is_illegal[row]
        ],
        solved.max_stones,
        stones,
        intervals.share(is_illegal),
    )


def notes(name: str, graded: Grade | None) -> list[str]:
    if not (graded and graded.illegal.value):
        return []
    return [
        f"{name}: the share of illegal moves in grading is {graded.illegal.show()}. "
        "Each counts as the worst move."
    ]
