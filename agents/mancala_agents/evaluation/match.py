"""Two agents play each opening twice, once from each seat. This is what the games amount to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mancala_agents.arena.games import STRICT, Played, Referee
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
    """The first of each kind."""
    by_kind = {}
    for forfeit in reversed(forfeits):
        by_kind[forfeit.kind] = forfeit
    return list(by_kind.values())


@dataclass(frozen=True)
class Match:
    names: tuple[str, str]
    played: Played  # Whole pairs.

    @property
    def margins(self) -> Integers:
        """`(pairs, 2)`, for the first entrant."""
        for_a = self.played.margins
        return np.where(self.played.seats == 0, for_a, -for_a).reshape(-1, 2)

    @cached_property
    def counted(self) -> Flags:
        """`(pairs,)`: which pairs count as samples.

        A long match repeats its openings. If every repeat was played out just as the first time,
        neither agent varies, and the repeats tell nothing new.
        """
        starts = self.played.starts
        pairs = np.arange(len(starts) // 2)
        first_pair_from: dict[tuple[State, State], int] = {}
        originals = np.empty_like(pairs)  # For each pair, the first one with its opening.
        for pair in range(len(pairs)):
            opening = starts[2 * pair], starts[2 * pair + 1]
            originals[pair] = first_pair_from.setdefault(opening, pair)
        play = np.hstack([self.played.actions.reshape(len(pairs), -1), self.margins])
        if (play != play[originals]).any():
            return np.ones(len(pairs), np.bool_)
        return np.asarray(originals == pairs)

    @property
    def pair_scores(self) -> NDArray[np.float64]:
        """The first entrant's mean score in each pair, or NaN for one that is not counted."""
        scores = (np.sign(self.margins).mean(axis=1) + 1) / 2
        return np.where(self.counted, scores, np.nan)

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
        who = " v ".join(self.names)
        games = self.margins.size
        distinct = 2 * self.counted.sum()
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
        played = self.played
        most = total_stones(played.starts[0].rules)
        seconds = played.seconds / np.maximum(played.moves, 1)
        return MatchResult(
            agent=self.names[0],
            opponent=self.names[1],
            games=self.margins.size,
            score=self.score_of(0),
            margin=intervals.mean(self.margins[self.counted].mean(axis=1), -most, most),
            as_a=self._tally(seat=0),
            as_b=self._tally(seat=1),
            truncated=int(played.truncated.sum()),
            seconds_per_move=float(seconds[0]),
            opponent_seconds_per_move=float(seconds[1]),
            faults=counted_faults(played.forfeits_of(0)),
            opponent_faults=counted_faults(played.forfeits_of(1)),
            opening_scores=self.opening_scores,
        )

    def _tally(self, seat: int) -> Tally:
        margins = self.margins.ravel()[self.played.seats == seat]
        return Tally(
            wins=int((margins > 0).sum()),
            draws=int((margins == 0).sum()),
            losses=int((margins < 0).sum()),
        )

    def records(self) -> list[GameRecord]:
        return self.played.records(self.names)


def play_match(
    first: Entrant, second: Entrant, openings: Sequence[State], seed: int, referee: Referee = STRICT
) -> Match:
    """By default, any fault is raised."""
    parts = list(play_pairs((first, second), openings, seed, referee))
    return Match((first.name, second.name), Played.join(parts))
