"""The game loop of matches and data sets. Games move together, in one batch."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_agents.arena.isolated import trace_of
from mancala_agents.storage.datasets import Moves
from mancala_agents.storage.records import Forfeit, GameRecord
from mancala_env import clock
from mancala_env.agent import Agent, Mover, answers, illegal, illegal_rows
from mancala_env.arrays import Flags, Integers
from mancala_env.envs import episode
from mancala_env.envs.game_array import Games
from mancala_env.envs.options import Options
from mancala_env.errors import Fault
from mancala_env.game.state import State


class Entrant(NamedTuple):
    name: str
    agent: Agent


class Referee(NamedTuple):
    """The kinds of fault that forfeit a game, while others are raised; and the time for a move."""

    forfeits: tuple[str, ...] = ()
    seconds: float | None = None

    def judge(self, fault: Fault, seat: int, state: State) -> Forfeit:
        if fault.kind not in self.forfeits:
            raise fault
        return Forfeit(seat, fault.kind, str(state), str(fault), trace_of(fault))


STRICT = Referee()


class Played(NamedTuple):
    starts: list[State]
    seats: Integers  # (games,): the first side's.
    actions: NDArray[np.int8]  # (games, longest game), padded with -1
    margins: Integers  # (games,): A's. A game that is cut short counts each store and its own side.
    truncated: Flags  # (games,)
    seconds: NDArray[np.float64]  # (2,): each side's time for choosing...
    moves: Integers  # (2,): ...so many moves.
    forfeits: list[tuple[int, Forfeit]]  # Each with its game.

    def forfeits_of(self, side: int) -> list[Forfeit]:
        return [each for game, each in self.forfeits if each.seat ^ self.seats[game] == side]

    def records(self, names: Sequence[str]) -> list[GameRecord]:
        forfeits = defaultdict(list)
        for game, each in self.forfeits:
            forfeits[game].append(each)
        return [
            GameRecord(
                start,
                (names[seat], names[1 - seat]),
                tuple(row[row >= 0].tolist()),
                tuple(forfeits[game]),
            )
            for game, (start, seat, row) in enumerate(
                zip(self.starts, self.seats, self.actions, strict=True)
            )
        ]

    @classmethod
    def of_record(
        cls, game: GameRecord, first_name: str, seconds: Sequence[float], moves: Sequence[int]
    ) -> "Played":
        result = game.result()
        return cls(
            [game.start],
            np.array([game.players.index(first_name)]),
            np.array([game.moves], np.int8),
            np.array([result["scores"][0] - result["scores"][1]]),
            np.array([not result["finished"]]),
            np.array(seconds, np.float64),
            np.array(moves, np.int64),
            [(0, each) for each in game.forfeits],
        )

    @classmethod
    def join(cls, parts: Sequence["Played"]) -> "Played":
        longest = max(part.actions.shape[1] for part in parts)
        firsts = accumulate((len(part.starts) for part in parts), initial=0)
        return cls(
            [start for part in parts for start in part.starts],
            np.concatenate([part.seats for part in parts]),
            np.concatenate(
                [
                    np.pad(
                        part.actions,
                        ((0, 0), (0, longest - part.actions.shape[1])),
                        constant_values=-1,
                    )
                    for part in parts
                ]
            ),
            np.concatenate([part.margins for part in parts]),
            np.concatenate([part.truncated for part in parts]),
            np.sum([part.seconds for part in parts], axis=0),
            np.sum([part.moves for part in parts], axis=0),
            [
                (first + game, forfeit)
                for first, part in zip(firsts, parts, strict=False)
                for game, forfeit in part.forfeits
            ],
        )


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with the games as far as they had come."""

    def __init__(self, played: Played) -> None:
        self.played = played


def play_games(
    sides: Sequence[Entrant],
    starts: Sequence[State],
    seats: Integers,
    rngs: Sequence[np.random.Generator],
    referee: Referee = STRICT,
    watch: Callable[[tuple[Integers, ...]], object] = lambda move: None,
) -> Played:
    """One game from each start. The first side has `seats`, and a side that is alone has both.

    Players with memory, and a clock, need one start. With more, nobody can say which game an
    exception belongs to, so it is raised. `watch` gets each batch's boards, actions, players and
    games.
    """
    table = _Table(sides, starts, seats, rngs, referee, watch)
    try:
        table.play()
    except KeyboardInterrupt:
        raise Interrupted(table.played()) from None
    return table.played()


class _Table:
    def __init__(
        self,
        sides: Sequence[Entrant],
        starts: Sequence[State],
        seats: Integers,
        rngs: Sequence[np.random.Generator],
        referee: Referee,
        watch: Callable[[tuple[Integers, ...]], object],
    ) -> None:
        self._movers = [Mover(agent, name) for name, agent in sides]
        self._starts, self._seats, self._rngs = list(starts), seats, rngs
        self._referee, self._watch, self._rules = referee, watch, starts[0].rules
        self._games = Games(len(starts), Options(self._rules, "raise"))
        self._games.place(np.arange(len(starts)), starts)
        self._status, self._player = self._games.records["status"], self._games.records["player"]
        self._history: list[NDArray[np.int8]] = []
        self._first_game: list[int] = []
        self._forfeits: list[tuple[int, Forfeit]] = []
        self._times: list[list[tuple[float, int]]] = [[], []]

    def play(self) -> None:
        for side, mover in enumerate(self._movers if len(self._starts) == 1 else ()):
            seat = int(self._seats[0]) ^ side
            try:
                mover.begin(self._starts[0], seat)
            except Fault as fault:
                self._forfeit(0, seat, fault)
        while len(playing := np.flatnonzero(self._status == episode.PLAYING)):
            actions = np.full(len(self._starts), -1, np.int8)
            sides = (self._player[playing] ^ self._seats[playing]) % len(self._movers)
            for side in range(len(self._movers)):
                if len(rows := playing[sides == side]):
                    actions[rows] = self._ask(side, rows)
            playing = playing[actions[playing] >= 0]
            self._games.play(playing, actions[playing].astype(np.int64))
            self._history.append(actions)
            self._first_game.append(int(actions[0]))

    def _ask(self, side: int, rows: Integers) -> Integers:
        """-1 for a game that is forfeited."""
        mover, rng, boards = self._movers[side], self._rngs[side], self._games.boards(rows)
        started = clock.now()
        if len(self._starts) == 1:
            try:
                actions = np.array(
                    [mover.choose(self._starts[0], self._first_game, rng, self._referee.seconds)]
                )
            except Fault as fault:
                self._forfeit(0, int(self._player[0]), fault)
                return np.array([-1])
        else:
            actions = answers(mover.agent, mover.name, self._rules, boards, rng).copy()
            for at in illegal_rows(self._rules, boards, actions):
                row = int(rows[at])
                wrong = illegal(mover.name, int(actions[at]), self._games.state(row))
                self._forfeit(row, int(self._player[row]), wrong)
                actions[at] = -1
        self._times[side].append((clock.now() - started, len(rows)))
        self._watch((boards, actions, self._player[rows].astype(np.int64), rows))
        return actions

    def _forfeit(self, row: int, seat: int, fault: Fault) -> None:
        self._forfeits.append((row, self._referee.judge(fault, seat, self._games.state(row))))
        self._status[row] = episode.FORFEITED

    def played(self) -> Played:
        count, truncated = len(self._starts), self._status == episode.TRUNCATED
        halves = self._games.boards(np.arange(count)).reshape(count, 2, -1)
        scores = np.where(truncated[:, None], halves.sum(axis=2), halves[..., -1])
        margins = (scores[:, 0] - scores[:, 1]) * (1 - 2 * self._player)
        margins[self._status == episode.FORFEITED] = 0
        for row, forfeit in self._forfeits:  # The worst margin there is, so that it never pays.
            margins[row] += halves[row].sum() * (2 * forfeit.seat - 1)
        # A batch's first call may have had to compile and load.
        timed = [each[count > 1 :] or each or [(0, 0)] for each in self._times]
        seconds, moves = np.array([np.sum(each, axis=0) for each in timed], np.float64).T
        actions = np.array(self._history, np.int8).reshape(-1, count).T
        return Played(
            self._starts,
            self._seats,
            actions,
            margins,
            truncated,
            seconds,
            moves.astype(np.int64),
            self._forfeits,
        )


def self_play(sides: Sequence[Entrant], starts: Sequence[State], rng: np.random.Generator) -> Moves:
    """A row for each move, in the order of the games and then of their moves.

    `sides` is one agent, or two alike if they have memory.
    """
    size, parts = len(starts) if len(sides) == 1 else 1, []
    for first in range(0, len(starts), size):
        steps: list[tuple[Integers, ...]] = []
        some, seats = starts[first : first + size], np.zeros(size, np.int64)
        played = play_games(sides, some, seats, [rng, rng], watch=steps.append)
        boards, actions, players, rows = map(np.concatenate, zip(*steps, strict=True))
        parts.append(
            (boards, actions, players, first + rows, played.margins[rows] * (1 - 2 * players))
        )
    moves = Moves(*map(np.concatenate, zip(*parts, strict=True)))
    return moves.rows(np.argsort(moves.games, kind="stable"))
