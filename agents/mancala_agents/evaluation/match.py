"""Two agents play each opening twice, once from each seat, with all the games in one batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mancala_agents.arena.games import Entrant as Entrant
from mancala_agents.arena.games import play_games
from mancala_agents.evaluation import intervals
from mancala_agents.evaluation.intervals import Estimate
from mancala_agents.storage.records import GameRecord
from mancala_env.arrays import Flags, Integers
from mancala_env.game.rules import total_stones
from mancala_env.game.state import State


@dataclass(frozen=True)
class Tally:
    wins: int
    draws: int
    losses: int

    def __str__(self) -> str:
        return f"{self.wins}-{self.draws}-{self.losses}"


@dataclass(frozen=True)
class MatchResult:
    """Everything is from the side of `agent`."""

    agent: str
    opponent: str
    games: int
    score: Estimate
    margin: Estimate
    as_a: Tally
    as_b: Tally
    truncated: int
    seconds_per_move: float
    opponent_seconds_per_move: float


@dataclass(frozen=True)
class Match:
    """Game `2 * i + seat` starts from opening `i`, with the first entrant in that seat."""

    names: tuple[str, str]
    openings: Sequence[State]
    margins: Integers  # (openings, 2), for the first entrant
    actions: NDArray[np.int8]  # (games, longest game), padded with -1
    truncated: int
    seconds_per_move: tuple[float, float]

    @cached_property
    def counted(self) -> Flags:
        """Which pairs are samples. Where no repeated opening went differently, only the firsts."""
        first_with: dict[State, int] = {}
        firsts = np.array(
            [first_with.setdefault(each, at) for at, each in enumerate(self.openings)]
        )
        pairs = self.actions.reshape(len(firsts), -1)
        return np.asarray((firsts == np.arange(len(firsts))) | (pairs != pairs[firsts]).any())

    @property
    def pair_scores(self) -> NDArray[np.float64]:
        """NaN for a pair that is not counted."""
        return np.where(self.counted, (np.sign(self.margins).mean(axis=1) + 1) / 2, np.nan)

    def notes(self) -> list[str]:
        who, games, distinct = " v ".join(self.names), self.margins.size, 2 * self.counted.sum()
        notes = []
        if distinct < games:
            notes.append(
                f"{who}: neither agent varied, so the {games:,} games are repeats of "
                f"{distinct:,}. The figures and their intervals count each of those once."
            )
        if self.truncated:
            notes.append(f"{who}: {self.truncated:,} games were cut short at the move limit.")
        return notes

    def result(self) -> MatchResult:
        as_a, as_b = (
            Tally(*(int((np.sign(margins) == sign).sum()) for sign in (1, 0, -1)))
            for margins in self.margins.T
        )
        score = intervals.share(self.pair_scores[self.counted])
        most = total_stones(self.openings[0].rules)
        margin = intervals.mean(self.margins[self.counted].mean(axis=1), -most, most)
        (name, opponent), games, seconds = self.names, self.margins.size, self.seconds_per_move
        return MatchResult(
            name, opponent, games, score, margin, as_a, as_b, self.truncated, *seconds
        )

    def records(self) -> list[GameRecord]:
        return [
            GameRecord(
                self.openings[game // 2],
                (self.names[game % 2], self.names[1 - game % 2]),
                tuple(actions[actions >= 0].tolist()),
            )
            for game, actions in enumerate(self.actions)
        ]


def play_match(first: Entrant, second: Entrant, openings: Sequence[State], seed: int) -> Match:
    starts, seats = [state for state in openings for _ in range(2)], np.tile([0, 1], len(openings))
    rngs = [np.random.default_rng([seed, 1, side]) for side in (0, 1)]
    played = play_games((first, second), starts, seats, rngs)
    return Match(
        (first.name, second.name),
        openings,
        (played.margins * (1 - 2 * seats)).reshape(-1, 2),
        played.actions,
        int(played.truncated.sum()),
        tuple((played.seconds / np.maximum(played.moves, 1)).tolist()),
    )
