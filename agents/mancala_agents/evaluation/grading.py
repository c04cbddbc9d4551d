"""How far an agent's moves are from perfect, on solved positions."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mancala_agents.arena.isolated import in_batches
from mancala_agents.evaluation import intervals, paired
from mancala_agents.evaluation.intervals import Estimate
from mancala_agents.evaluation.match import Entrant
from mancala_agents.evaluation.paired import Samples
from mancala_agents.players.text_agent import TextAgent
from mancala_agents.storage.positions import PositionSet, Solved
from mancala_agents.storage.tables import inert, write_csv
from mancala_agents.terminal.progress import progress_bar
from mancala_env.agent import answers, illegal_rows
from mancala_env.arrays import Integers
from mancala_env.game.rules import total_stones
from mancala_env.game.state import State

PHASES = ("opening", "middle", "endgame")  # By the thirds of the stones that are in play.
_BLUNDERS_LISTED = 6
_BATCH, _TEXT_BATCH = 512, 64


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
    regrets: Samples = field(repr=False)  # Of each position, for comparing in pairs.


def mean_regret(regret: NDArray[np.float64], stakes: NDArray[np.float64], stones: int) -> Estimate:
    """`stakes` is what the worst move of each position costs, and `stones` is the game's total."""
    return intervals.mean(regret, 0, max(_missed_blunder(stakes, stones), regret.max()))


def _missed_blunder(stakes: NDArray[np.float64], stones: int) -> float:
    """Intervals allow for a blunder that the sample missed, of the mean stake.

    Few positions say little about that, so the mean includes one at which every stone is at stake.
    """
    return float(np.append(stakes, stones).mean())


def digest_of(solved: PositionSet) -> str:
    """The `on` of the regrets of a grade on these positions."""
    return paired.digest(solved.boards, np.nan_to_num(solved.values))


def grade(entrant: Entrant, solved: PositionSet, seed: int, moves_out: Path | None = None) -> Grade:
    """`moves_out` gets a row for each position, even for those before an interruption."""
    boards, values = solved.boards, solved.values
    actions = _asked(entrant, solved, seed, moves_out)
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
    thirds = np.ceil(3 * in_play / stones)
    phases = {phase: thirds == 3 - at for at, phase in enumerate(PHASES)}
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
        Samples(digest_of(solved), regret.astype(int).tolist(), _missed_blunder(stakes, stones)),
    )


def sampled(solved: PositionSet, count: int, seed: int) -> PositionSet:
    """The same positions for every agent. A larger sample holds a smaller one."""
    rows = np.random.default_rng([seed, 5]).permutation(len(solved.positions))[:count]
    return replace(solved, positions=[solved.positions[row] for row in sorted(rows)])


def _asked(entrant: Entrant, solved: PositionSet, seed: int, moves_out: Path | None) -> Integers:
    agent, boards = in_batches(entrant.agent) or entrant.agent, solved.boards
    rng, actions, replies = np.random.default_rng([seed, 2]), list[int](), list[str]()
    size = _TEXT_BATCH if isinstance(agent, TextAgent) else _BATCH
    try:
        with progress_bar("Grading", len(boards)) as show:
            for first in range(0, len(boards), size):
                some = answers(agent, entrant.name, solved.rules, boards[first : first + size], rng)
                replies += agent.replies if isinstance(agent, TextAgent) else [""] * len(some)
                actions += some.tolist()
                show(len(actions))
    finally:
        if moves_out and actions:
            write_csv(
                moves_out, list(map(partial(_row, solved), solved.positions, actions, replies))
            )
    return np.array(actions, np.int64)


def _row(solved: PositionSet, position: Solved, action: int, reply: str) -> dict[str, object]:
    values = {at: value for at, value in enumerate(position["values"]) if value is not None}
    value, best = values.get(action, min(values.values())), max(values, key=values.__getitem__)
    return {
        "position": str(State(solved.rules, position["board"])),
        "action": action if action >= 0 else "",
        "legal": action in values,
        "value": value,
        "best_action": best,
        "best_value": values[best],
        "regret": values[best] - value,
        "reply": inert(reply),
    }


def notes(name: str, graded: Grade | None) -> list[str]:
    found = []
    if graded and (missing := [phase for phase in PHASES if phase not in graded.phases]):
        found.append(
            f"The grades say nothing of the {' or the '.join(missing)}: "
            "no graded position is from that part of the game."
        )
    if graded and graded.illegal.value:
        found.append(
            f"{name}: the share of illegal moves in grading is {graded.illegal.show()}. "
            "Each counts as the worst move."
        )
    return found
