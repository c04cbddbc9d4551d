"""How far an agent's moves are from perfect, on solved positions."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mancala_agents.evaluation.asking import Questioning
from mancala_agents.evaluation.match import Entrant
from mancala_agents.evaluation.stats import intervals, paired
from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.evaluation.stats.paired import Samples
from mancala_agents.storage.positions import PositionSet
from mancala_agents.storage.tables import inert, write_csv
from mancala_env.agent import illegal_rows
from mancala_env.game.rules import total_stones
from mancala_env.game.state import bin_number

PHASES = ("opening", "middle", "endgame")  # By the thirds of the stones that are in play.
_BLUNDERS_LISTED = 6


@dataclass(frozen=True)
class Accuracy:
    positions: int
    outcome_kept: Estimate
    optimal: Estimate
    regret: Estimate


@dataclass(frozen=True)
class Blunder:
    """The position has the agent as A, unless it knows its seat and was asked as B."""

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


def grade(
    entrant: Entrant,
    solved: PositionSet,
    seed: int,
    moves_out: Path | None = None,
    seconds: float | None = None,
) -> Grade:
    """`moves_out` gets a row for each position, even for those before an interruption.

    `seconds` is the time for a move. Lateness, like an error, raises its `Fault`.
    """
    asked = Questioning(entrant, solved, seed, seconds)
    try:
        asked.ask_all()
    finally:
        if moves_out and asked.answered.any():
            rows = np.flatnonzero(asked.answered).tolist()
            write_csv(moves_out, [_row(solved, asked, row) for row in rows])
    boards, values, actions = solved.boards, solved.values, asked.actions
    wrong = illegal_rows(solved.rules, boards, actions)
    actions[wrong] = np.nanargmin(values[wrong], axis=1)
    is_illegal = np.isin(np.arange(len(boards)), wrong)
    played, best = values[np.arange(len(boards)), actions], np.nanmax(values, axis=1)
    kept, regret = np.sign(played) == np.sign(best), best - played
    stakes, stones = best - np.nanmin(values, axis=1), total_stones(solved.rules)

    def accuracy(rows: NDArray[np.bool_]) -> Accuracy:
        shares = intervals.share(kept[rows]), intervals.share(regret[rows] == 0)
        return Accuracy(int(rows.sum()), *shares, mean_regret(regret[rows], stakes[rows], stones))

    def blunder(row: int) -> Blunder:
        state = asked.state(row)
        bin_of = partial(bin_number, solved.rules.pits, state.player)
        return Blunder(
            position=str(state),
            played_bin=bin_of(int(actions[row])),
            best_bin=bin_of(int(np.nanargmax(values[row]))),
            played_value=int(played[row]),
            best_value=int(best[row]),
            cost=int(regret[row]),
        )

    in_play = boards.sum(axis=1) - boards[:, solved.rules.pits] - boards[:, -1]
    thirds = np.ceil(3 * in_play / stones)
    phases = {phase: thirds == 3 - at for at, phase in enumerate(PHASES)}
    worst = np.lexsort((-regret, kept, is_illegal))[:_BLUNDERS_LISTED]  # By result, then cost.
    return Grade(
        solved.name,
        accuracy(np.ones(len(boards), np.bool_)),
        {phase: accuracy(rows) for phase, rows in phases.items() if rows.any()},
        [blunder(row) for row in worst if regret[row] and not is_illegal[row]],
        solved.max_stones,
        stones,
        intervals.share(is_illegal),
        Samples(digest_of(solved), regret.astype(int).tolist(), _missed_blunder(stakes, stones)),
    )


def sampled(solved: PositionSet, count: int, seed: int) -> PositionSet:
    """The same positions for every agent. A larger sample holds a smaller one."""
    rows = np.random.default_rng([seed, 5]).permutation(len(solved.positions))[:count]
    return replace(solved, positions=[solved.positions[row] for row in sorted(rows)])


def _row(solved: PositionSet, asked: Questioning, row: int) -> dict[str, object]:
    action = int(asked.actions[row])
    every_value = enumerate(solved.positions[row]["values"])
    values = {at: value for at, value in every_value if value is not None}
    value, best = values.get(action, min(values.values())), max(values, key=values.__getitem__)
    return {
        "position": str(asked.state(row)),
        "action": action if action >= 0 else "",
        "legal": action in values,
        "value": value,
        "best_action": best,
        "best_value": values[best],
        "regret": values[best] - value,
        "reply": inert(asked.replies[row]),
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
