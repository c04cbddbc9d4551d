"""Two agents play each opening twice, once from each seat, with all the games in one batch."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_agents.evaluation import intervals
from mancala_agents.evaluation.intervals import Estimate
from mancala_agents.storage.records import GameRecord
from mancala_env.agent import Agent, checked_act
from mancala_env.arrays import Integers
from mancala_env.compiled.jit import kernel
from mancala_env.envs import game_record
from mancala_env.envs.options import MAX_MOVES
from mancala_env.game.rules import packed
from mancala_env.game.state import State, sides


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

    @property
    def pair_scores(self) -> NDArray[np.float64]:
        return np.asarray((np.sign(self.margins).mean(axis=1) + 1) / 2)

    def result(self) -> MatchResult:
        as_a, as_b = (
            Tally(*(int((np.sign(margins) == sign).sum()) for sign in (1, 0, -1)))
            for margins in self.margins.T
        )
        score = intervals.share(self.pair_scores)
        margin = intervals.mean(self.margins.mean(axis=1))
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
    rules = openings[0].rules
    games = np.zeros(len(openings), game_record.GAME)
    games[["own", "other", "own_store", "other_store", "player"]] = [
        (*sides(state), *state.scores[:: 1 - 2 * state.player], state.player) for state in openings
    ]
    games = games.repeat(2)
    first_seats = np.arange(len(games)) % 2
    entrants = first, second
    rngs = [np.random.default_rng([seed, 1, side]) for side in (0, 1)]
    for name, agent in entrants:  # Compile and load before the clock runs.
        ending = np.array([([0] * (rules.pits - 1) + [1, 0]) * 2])
        checked_act(agent, name, ending, np.random.default_rng(0))
    seconds, moves, history = [0.0, 0.0], [0, 0], []
    while len(playing := np.flatnonzero(games["status"] == game_record.PLAYING)):
        actions = np.full(len(games), -1, np.int8)
        movers = games["player"][playing] ^ first_seats[playing]
        for side, (name, agent) in enumerate(entrants):
            if len(rows := playing[movers == side]):
                boards = _boards(games[rows], rules.pits, games["player"][rows])
                started = time.perf_counter()
                actions[rows] = checked_act(agent, name, boards, rngs[side])
                seconds[side] += time.perf_counter() - started
                moves[side] += len(rows)
        _play(games, packed(rules), playing, actions)
        history.append(actions)
    halves = _boards(games, rules.pits, first_seats).reshape(-1, 2, 2, rules.pits + 1).sum(axis=3)
    return Match(
        (first.name, second.name),
        openings,
        halves[..., 0] - halves[..., 1],
        np.stack(history, axis=1),
        int((games["status"] == game_record.TRUNCATED).sum()),
        (seconds[0] / max(moves[0], 1), seconds[1] / max(moves[1], 1)),
    )


def _boards(games: NDArray[Any], pits: int, seats: NDArray[Any]) -> Integers:
    boards = np.empty((len(games), 2 * pits + 2), np.int64)
    _write_boards(games, seats.astype(np.int64), boards)
    return boards


@kernel
def _write_boards(games: NDArray[Any], seats: Integers, boards: Integers) -> None:
    for row in range(len(games)):
        game_record.write_board(games[row], boards.shape[1] // 2 - 1, seats[row], boards, row)


@kernel
def _play(games: NDArray[Any], rules: int, rows: Integers, actions: NDArray[np.int8]) -> None:
    for row in rows:
        game_record.play(games[row], rules, MAX_MOVES, actions[row])
