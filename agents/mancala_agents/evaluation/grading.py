"""How far an agent's moves are from perfect, on solved positions, or from a search's choice."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mancala_agents.arena.games import Entrant
from mancala_agents.evaluation import agent_values, mistakes
from mancala_agents.evaluation.asking import Questioning
from mancala_agents.evaluation.stats import intervals, paired
from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.evaluation.stats.paired import Samples
from mancala_agents.storage.positions import PositionSet, stones_in_play
from mancala_agents.storage.tables import inert, write_csv
from mancala_env.agent import illegal_rows
from mancala_env.arrays import Flags
from mancala_env.game.rules import total_stones
from mancala_env.game.state import bin_number

PHASES = ("opening", "middle", "endgame")  # By the thirds of the stones that are in play.
ESTIMATED_REGRET = "estimated_regret"  # The name of that figure in logs and tables.
_BLUNDERS_LISTED = 6


@dataclass(frozen=True)
class Accuracy:
    positions: int
    outcome_kept: Estimate  # The share of moves that keep the best win, draw or loss.
    optimal: Estimate  # The share that keep the best final margin.
    regret: Estimate  # The mean of the stones that a move gives away.
    # Of the agent's value less the true one, in `Grade.value_unit`. None if it has no value.
    value_error: Estimate | None = None  # The mean size.
    value_bias: Estimate | None = None  # The mean. Above 0, it is too hopeful.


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
class Mistakes:
    """The moves of one kind that gave stones away."""

    count: int
    share_of_regret: float
    example: Blunder | None  # The costliest. An illegal move has none.


@dataclass(frozen=True)
class Grade:
    """Figures compare only within the set `source`, which has up to `max_stones` in play.

    With `estimated_by`, all of them are estimates: that search's values stand for the true ones.
    """

    source: str
    overall: Accuracy
    phases: dict[str, Accuracy]
    blunders: list[Blunder]
    max_stones: int
    total_stones: int
    illegal: Estimate  # The share of moves that were illegal. Each counts as the worst move.
    regrets: Samples = field(repr=False)  # Of each position, for comparing in pairs.
    mistakes: dict[str, Mistakes] = field(default_factory=dict)  # By kind, the costliest first.
    value_unit: agent_values.Unit | None = None
    min_stones: int = 0
    estimated_by: str | None = None


def exact_and_estimated(grades: Sequence[Grade]) -> tuple[Grade | None, Grade | None]:
    """An agent has at most one grade of each sort."""
    exact = next((each for each in grades if not each.estimated_by), None)
    estimated = next((each for each in grades if each.estimated_by), None)
    return exact, estimated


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
    *,
    explain: bool = True,
) -> Grade:
    """`moves_out` gets a row for each position, even for those before an interruption.

    `seconds` is the time for a move. Lateness, like an error, raises its `Fault`.
    Without `explain` it is quicker, and leaves out the kinds of mistake and the value's error.
    """
    asked = Questioning(entrant, solved, seed, seconds)
    try:
        asked.ask_all()
    finally:
        if moves_out and asked.answered.any():
            rows = np.flatnonzero(asked.answered).tolist()
            write_csv(moves_out, [_csv_row(solved, asked, row) for row in rows])
    marks = _Marks(solved, asked)
    errors = agent_values.errors(entrant.agent, solved) if explain else None

    stones = total_stones(solved.rules)
    in_play = stones_in_play(solved.boards)
    thirds_in_play = np.ceil(3 * in_play / stones)
    rows_by_phase = {phase: thirds_in_play == 3 - index for index, phase in enumerate(PHASES)}
    phases = {
        phase: marks.accuracy(rows, errors) for phase, rows in rows_by_phase.items() if rows.any()
    }
    return Grade(
        source=solved.name,
        overall=marks.accuracy(np.ones(len(in_play), np.bool_), errors),
        phases=phases,
        blunders=marks.worst_blunders(),
        max_stones=int(in_play.max()),
        total_stones=stones,
        illegal=intervals.share(marks.is_illegal),
        regrets=Samples(
            on=digest_of(solved),
            values=marks.regret.astype(int).tolist(),
            most=_missed_blunder(marks.stakes, stones),
        ),
        mistakes=marks.mistakes_by_kind() if explain else {},
        value_unit=errors.unit if errors else None,
        min_stones=int(in_play.min()),
        estimated_by=solved.estimated_by,
    )


class _Marks:
    """An agent's answers against the values. Each array has an entry for each position."""

    def __init__(self, solved: PositionSet, asked: Questioning) -> None:
        self._rules = solved.rules
        self._asked = asked
        values = solved.values
        self.is_illegal = np.zeros(len(values), np.bool_)
        self.is_illegal[illegal_rows(solved.rules, solved.boards, asked.actions)] = True
        worst_actions = np.nanargmin(values, axis=1)
        self._actions = np.where(self.is_illegal, worst_actions, asked.actions)
        self._best_actions = np.nanargmax(values, axis=1)

        self._played = values[np.arange(len(values)), self._actions]
        self._best = np.nanmax(values, axis=1)
        self._keeps_outcome = np.sign(self._played) == np.sign(self._best)
        self.regret = self._best - self._played
        self.stakes = self._best - np.nanmin(values, axis=1)

    def accuracy(self, rows: Flags, errors: agent_values.Values | None) -> Accuracy:
        accuracy = Accuracy(
            positions=int(rows.sum()),
            outcome_kept=intervals.share(self._keeps_outcome[rows]),
            optimal=intervals.share(self.regret[rows] == 0),
            regret=mean_regret(self.regret[rows], self.stakes[rows], total_stones(self._rules)),
        )
        if errors is None:
            return accuracy
        largest = np.abs(errors.numbers).max()
        return replace(
            accuracy,
            value_error=intervals.mean(np.abs(errors.numbers[rows]), 0, largest),
            value_bias=intervals.mean(errors.numbers[rows], -largest, largest),
        )

    def worst_blunders(self) -> list[Blunder]:
        """Legal moves only: first those that changed the outcome, and of those the costliest."""
        worst = np.lexsort((-self.regret, self._keeps_outcome, self.is_illegal))[:_BLUNDERS_LISTED]
        return [
            self._blunder(row) for row in worst if self.regret[row] and not self.is_illegal[row]
        ]

    def mistakes_by_kind(self) -> dict[str, Mistakes]:
        rows_by_kind = defaultdict(list)
        for row in np.flatnonzero(self.regret).tolist():
            rows_by_kind[self._kind(row)].append(row)
        found = {}
        for kind, rows in rows_by_kind.items():
            costliest = rows[self.regret[rows].argmax()]
            found[kind] = Mistakes(
                count=len(rows),
                share_of_regret=float(self.regret[rows].sum() / self.regret.sum()),
                example=None if kind == mistakes.ILLEGAL else self._blunder(costliest),
            )
        costliest_first = sorted(found, key=lambda kind: -found[kind].share_of_regret)
        return {kind: found[kind] for kind in costliest_first}

    def _kind(self, row: int) -> str:
        if self.is_illegal[row]:
            return mistakes.ILLEGAL
        played = int(self._actions[row])
        return mistakes.kind_of(self._asked.state(row), played, int(self._best_actions[row]))

    def _blunder(self, row: int) -> Blunder:
        state = self._asked.state(row)
        bin_of = partial(bin_number, self._rules.pits, state.player)
        return Blunder(
            position=str(state),
            played_bin=bin_of(int(self._actions[row])),
            best_bin=bin_of(int(self._best_actions[row])),
            played_value=int(self._played[row]),
            best_value=int(self._best[row]),
            cost=int(self.regret[row]),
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
    estimated = "estimated_" if solved.estimated_by else ""
    return {
        "position": str(asked.state(row)),
        "action": action if action >= 0 else "",
        "legal": action in values,
        f"{estimated}value": value,
        f"{estimated}best_action": best,
        f"{estimated}best_value": values[best],
        f"{estimated}regret": values[best] - value,
        "reply": inert(asked.replies[row]),
    }


def notes(name: str, grades: Sequence[Grade]) -> list[str]:
    found = []
    missing = [phase for phase in PHASES if not any(phase in each.phases for each in grades)]
    if grades and missing:
        found.append(
            f"The grades say nothing of the {' or the '.join(missing)}: "
            "no graded position is from that part of the game."
        )
    for each in grades:
        if each.illegal.value:
            where = "the estimated grade" if each.estimated_by else "grading"
            found.append(
                f"{name}: the share of illegal moves in {where} is {each.illegal.show()}. "
                "Each counts as the worst move."
            )
    return found
