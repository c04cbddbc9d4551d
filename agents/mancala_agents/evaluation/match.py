"""Two agents play each opening twice, once from each seat, with all the games in one batch."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_agents.evaluation import intervals
from mancala_agents.evaluation.intervals import Estimate
from mancala_agents.storage.records import GameRecord
from mancala_env.agent import Agent, checked_act
from mancala_env.arrays import Flags, Integers
from mancala_env.envs import episode
from mancala_env.envs.game_array import Games
from mancala_env.envs.options import Options
from mancala_env.game.rules import total_stones
from mancala_env.game.state import State


class Entrant(NamedTuple):
    name: str
    agent: Agent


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
    rules, everyone = openings[0].rules, np.arange(2 * len(openings))
    games = Games(len(everyone), Options(rules, "raise"))
    games.place(everyone, [state for state in openings for _ in range(2)])
    status, player, first_seats = games.records["status"], games.records["player"], everyone % 2
    entrants = first, second
    rngs = [np.random.default_rng([seed, 1, side]) for side in (0, 1)]
    for name, agent in entrants:  # Compile and load before the clock runs, on a board of the match.
        checked_act(agent, name, rules, games.boards(everyone[:1]), np.random.default_rng(0))
    seconds, moves, history = [0.0, 0.0], [0, 0], []
    while len(playing := np.flatnonzero(status == episode.PLAYING)):
        actions = np.full(len(everyone), -1, np.int8)
        movers = player[playing] ^ first_seats[playing]
        for side, (name, agent) in enumerate(entrants):
            if len(rows := playing[movers == side]):
                boards = games.boards(rows)
                started = time.perf_counter()
                actions[rows] = checked_act(agent, name, rules, boards, rngs[side])
                seconds[side] += time.perf_counter() - started
                moves[side] += len(rows)
        games.play(playing, actions[playing].astype(np.int64))
        history.append(actions)
    margins = final_margins(games) * (1 - 2 * first_seats)
    return Match(
        (first.name, second.name),
        openings,
        margins.reshape(-1, 2),
        np.stack(history, axis=1),
        int((status == episode.TRUNCATED).sum()),
        (seconds[0] / max(moves[0], 1), seconds[1] / max(moves[1], 1)),
    )


def final_margins(games: Games) -> Integers:
    """A's margin in each ended game. One that was cut short counts each store and its own side."""
    records = games.records
    halves = games.boards(np.arange(len(records))).reshape(len(records), 2, -1)
    truncated = records["status"] == episode.TRUNCATED
    scores = np.where(truncated[:, None], halves.sum(axis=2), halves[..., -1])
    return np.asarray((scores[:, 0] - scores[:, 1]) * (1 - 2 * records["player"]))
