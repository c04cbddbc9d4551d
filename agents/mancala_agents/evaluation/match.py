"""Two agents play each opening twice, once from each seat. This is what the games amount to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mancala_agents.arena.games import STRICT, Played
from mancala_agents.arena.games import Entrant as Entrant
from mancala_agents.arena.pairs import play_pairs
from mancala_agents.evaluation.stats import intervals, paired
from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.evaluation.stats.paired import Samples
from mancala_agents.storage.records import FAULTS, Forfeit, GameRecord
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
    """Everything is from the side of `agent`. Faults are counted in games forfeited."""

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
    faults: dict[str, int]
    opponent_faults: dict[str, int]
    opening_scores: Samples = field(repr=False)  # Of each opening, for comparing in pairs.


def counted_faults(forfeits: Sequence[Forfeit]) -> dict[str, int]:
    return {kind: sum(each.kind == kind for each in forfeits) for kind in FAULTS}


def first_faults(forfeits: Sequence[Forfeit]) -> list[Forfeit]:
    """One of each kind."""
    return list({each.kind: each for each in reversed(forfeits)}.values())


@dataclass(frozen=True)
class Match:
    names: tuple[str, str]
    played: Played  # Whole pairs.

    @property
    def margins(self) -> Integers:
        """`(pairs, 2)`, for the first entrant."""
        return (self.played.margins * (1 - 2 * self.played.seats)).reshape(-1, 2)

    @cached_property
    def counted(self) -> Flags:
        """Which pairs are samples. Where no repeated opening went differently, only the firsts."""
        starts, first_with = self.played.starts, dict[tuple[State, ...], int]()
        openings = (tuple(starts[game : game + 2]) for game in range(0, len(starts), 2))
        firsts = np.array([first_with.setdefault(each, at) for at, each in enumerate(openings)])
        pairs = np.hstack([self.played.actions.reshape(len(firsts), -1), self.margins])
        return np.asarray((firsts == np.arange(len(firsts))) | (pairs != pairs[firsts]).any())

    @property
    def pair_scores(self) -> NDArray[np.float64]:
        """NaN for a pair that is not counted."""
        return np.where(self.counted, (np.sign(self.margins).mean(axis=1) + 1) / 2, np.nan)

    @cached_property
    def opening_scores(self) -> Samples:
        """Of the pairs that are counted."""
        starts = self.played.starts
        boards = [starts[2 * pair].board for pair in np.flatnonzero(self.counted)]
        return Samples(paired.digest(boards), self.pair_scores[self.counted].tolist(), most=1)

    def score_of(self, side: int) -> Estimate:
        """The first entrant's if `side` is 0, and the second's if it is 1."""
        scores = self.opening_scores
        return paired.match_score(scores if side == 0 else paired.opponents(scores))

    def notes(self) -> list[str]:
        who, games, distinct = " v ".join(self.names), self.margins.size, 2 * self.counted.sum()
        notes = []
        if distinct < games:
            notes.append(
                f"{who}: neither agent varied, so the {games:,} games are repeats of "
                f"{distinct:,}. The figures and their intervals count each of those once. "
                "Only more openings can add to them: raise --opening-moves, or add --starts."
            )
        if truncated := self.played.truncated.sum():
            notes.append(f"{who}: {truncated:,} games were cut short at the move limit.")
        return notes

    def result(self) -> MatchResult:
        played, signs = self.played, np.sign(self.margins).ravel()
        as_a, as_b = (
            Tally(*(int((signs[played.seats == seat] == sign).sum()) for sign in (1, 0, -1)))
            for seat in (0, 1)
        )
        most = total_stones(played.starts[0].rules)
        seconds = played.seconds / np.maximum(played.moves, 1)
        return MatchResult(
            *self.names,
            games=len(signs),
            score=self.score_of(0),
            margin=intervals.mean(self.margins[self.counted].mean(axis=1), -most, most),
            as_a=as_a,
            as_b=as_b,
            truncated=int(played.truncated.sum()),
            seconds_per_move=float(seconds[0]),
            opponent_seconds_per_move=float(seconds[1]),
            faults=counted_faults(played.forfeits_of(0)),
            opponent_faults=counted_faults(played.forfeits_of(1)),
            opening_scores=self.opening_scores,
        )

    def records(self) -> list[GameRecord]:
        return self.played.records(self.names)


def play_match(first: Entrant, second: Entrant, openings: Sequence[State], seed: int) -> Match:
    """Any fault is raised."""
    parts = list(play_pairs((first, second), openings, seed, STRICT))
    return Match((first.name, second.name), Played.join(parts))
