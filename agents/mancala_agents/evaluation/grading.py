"""How far an agent's moves are from perfect, on solved positions."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mancala_agents.arena.games import Entrant
from mancala_agents.evaluation.asking import Questioning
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
    outcome_kept: Estimate  # The share of moves that keep the best win, draw or loss.
    optimal: Estimate  # The share that keep the best final margin.
    regret: Estimate  # The mean of the stones that a move gives away.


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
    """The cost of a blunder that the sample may have missed, which its interval allows for.

    That is the mean stake. A few positions say little about it, so the mean includes one imaginary
    position at which every stone is at stake.
    """
    return float(np.append(stakes, stones).mean())


def digest_of(solved: PositionSet) -> str:
    """What `Grade.regrets.on` is, for a grade on these positions."""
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
            write_csv(moves_out, [_csv_row(solved, asked, row) for row in rows])
    return _marked(solved, asked)


def _marked(solved: PositionSet, asked: Questioning) -> Grade:
    boards, values = solved.boards, solved.values
    stones = total_stones(solved.rules)
    is_illegal = np.zeros(len(boards), np.bool_)
    is_illegal[illegal_rows(solved.rules, boards, asked.actions)] = True
    worst_actions = np.nanargmin(values, axis=1)
    actions = np.where(is_illegal, worst_actions, asked.actions)

    # Each of these has a number for each position.
    played = values[np.arange(len(boards)), actions]
    best = np.nanmax(values, axis=1)
    regret = best - played
    stakes = best - np.nanmin(values, axis=1)
    keeps_outcome = np.sign(played) == np.sign(best)

    def accuracy(rows: NDArray[np.bool_]) -> Accuracy:
        return Accuracy(
            positions=int(rows.sum()),
            outcome_kept=intervals.share(keeps_outcome[rows]),
            optimal=intervals.share(regret[rows] == 0),
            regret=mean_regret(regret[rows], stakes[rows], stones),
        )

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
    thirds_in_play = np.ceil(3 * in_play / stones)
    rows_by_phase = {phase: thirds_in_play == 3 - index for index, phase in enumerate(PHASES)}
    # Legal moves first, of those the ones that changed the outcome, and of those the costliest.
    worst = np.lexsort((-regret, keeps_outcome, is_illegal))[:_BLUNDERS_LISTED]
    return Grade(
        source=solved.name,
        overall=accuracy(np.ones(len(boards), np.bool_)),
        phases={phase: accuracy(rows) for phase, rows in rows_by_phase.items() if rows.any()},
        blunders=[blunder(row) for row in worst if regret[row] and not is_illegal[row]],
        max_stones=solved.max_stones,
        total_stones=stones,
        illegal=intervals.share(is_illegal),
        regrets=Samples(
            on=digest_of(solved),
            values=regret.astype(int).tolist(),
            most=_missed_blunder(stakes, stones),
        ),
    )


def sampled(solved: PositionSet, count: int, seed: int) -> PositionSet:
    """The same positions for every agent. A larger sample holds a smaller one."""
    rows = np.random.default_rng([seed, 5]).permutation(len(solved.positions))[:count]
    return replace(solved, positions=[solved.positions[row] for row in sorted(rows)])


def _csv_row(solved: PositionSet, asked: Questioning, row: int) -> dict[str, object]:
    action = int(asked.actions[row])
    every_value = enumerate(solved.positions[row]["values"])
    values = {legal: value for legal, value in every_value if value is not None}
    value = values.get(action, min(values.values()))  # An illegal move counts as the worst.
    best = max(values, key=values.__getitem__)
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
    if graded is None:
        return []
    found = []
    missing = [phase for phase in PHASES if phase not in graded.phases]
    if missing:
        found.append(
            f"The grades say nothing of the {' or the '.join(missing)}: "
            "no graded position is from that part of the game."
        )
    if graded.illegal.value:
        found.append(
            f"{name}: the share of illegal moves in grading is {graded.illegal.show()}. "
            "Each counts as the worst move."
        )
    return found
