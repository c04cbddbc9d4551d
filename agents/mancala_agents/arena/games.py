"""The game loop of matches and data sets. All the games move together, in one batch."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_agents.storage.datasets import Moves
from mancala_env.agent import Agent, checked_act
from mancala_env.arrays import Flags, Integers
from mancala_env.envs import episode
from mancala_env.envs.game_array import Games
from mancala_env.envs.options import Options
from mancala_env.game.state import State


class Entrant(NamedTuple):
    name: str
    agent: Agent


class Played(NamedTuple):
    actions: NDArray[np.int8]  # (games, longest game), padded with -1
    margins: Integers  # (games,): A's. A game that is cut short counts each store and its own side.
    truncated: Flags  # (games,)
    seconds: NDArray[np.float64]  # (2,): each side's time in `act`...
    moves: Integers  # (2,): ...and the moves that it is for.


def play_games(
    sides: Sequence[Entrant],
    starts: Sequence[State],
    seats: Integers,
    rngs: Sequence[np.random.Generator],
    watch: Callable[[Integers, Integers, Integers, Integers], object] = lambda *move: None,
) -> Played:
    """One game from each start. The first side has `seats`, and a side that is alone has both.

    `watch` gets the boards, actions, players and games of each batch of moves.
    """
    rules, everyone = starts[0].rules, np.arange(len(starts))
    games = Games(len(starts), Options(rules, "raise"))
    games.place(everyone, starts)
    status, player = games.records["status"], games.records["player"]
    seconds, moves, calls, history = np.zeros(2), np.zeros(2, np.int64), [0, 0], []
    while len(playing := np.flatnonzero(status == episode.PLAYING)):
        actions = np.full(len(starts), -1, np.int8)
        movers = (player[playing] ^ seats[playing]) % len(sides)
        for side, (name, agent) in enumerate(sides):
            if len(rows := playing[movers == side]):
                boards, started = games.boards(rows), time.perf_counter()
                actions[rows] = chosen = checked_act(agent, name, rules, boards, rngs[side])
                if calls[side] == 1:  # The first call may have had to compile and load.
                    seconds[side] = moves[side] = 0
                seconds[side] += time.perf_counter() - started
                moves[side], calls[side] = moves[side] + len(rows), calls[side] + 1
                watch(boards, chosen, player[rows].astype(np.int64), rows)
        games.play(playing, actions[playing].astype(np.int64))
        history.append(actions)
    halves, truncated = (
        games.boards(everyone).reshape(len(starts), 2, -1),
        status == episode.TRUNCATED,
    )
    scores = np.where(truncated[:, None], halves.sum(axis=2), halves[..., -1])
    margins = (scores[:, 0] - scores[:, 1]) * (1 - 2 * player)
    return Played(np.stack(history, axis=1), margins, truncated, seconds, moves)


def self_play(entrant: Entrant, starts: Sequence[State], rng: np.random.Generator) -> Moves:
    """A row for each move, in the order of the games and then of their moves."""
    steps: list[tuple[Integers, ...]] = []
    seats = np.zeros(len(starts), np.int64)
    played = play_games([entrant], starts, seats, [rng], lambda *move: steps.append(move))
    boards, actions, players, rows = map(np.concatenate, zip(*steps, strict=True))
    moves = Moves(boards, actions, players, rows, played.margins[rows] * (1 - 2 * players))
    return moves.rows(np.argsort(rows, kind="stable"))
