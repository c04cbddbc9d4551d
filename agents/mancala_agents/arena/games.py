"""The game loop of matches and data sets. Games move together in one batch, or one alone."""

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
from mancala_env.envs.options import MAX_MOVES, Options
from mancala_env.errors import Fault
from mancala_env.game.state import State, mover_view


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
Watch = Callable[[tuple[Integers, ...]], object]
"""Gets each batch's boards, actions, players and games."""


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
        firsts = list(accumulate((len(part.starts) for part in parts), initial=0))
        actions = np.full((firsts[-1], longest), -1, np.int8)
        for first, part in zip(firsts, parts, strict=False):
            games, moves = part.actions.shape
            actions[first : first + games, :moves] = part.actions
        return cls(
            [start for part in parts for start in part.starts],
            np.concatenate([part.seats for part in parts]),
            actions,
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
    watch: Watch | None = None,
) -> Played:
    """One game from each start. The first side has `seats`, and a side that is alone has both.

    Players with memory, and a clock, need one start. With more, nobody can say which game an
    exception belongs to, so it is raised.
    """
    table: _OneGame | _Table
    if len(starts) == 1:
        table = _OneGame(sides, starts[0], int(seats[0]), rngs, referee, watch)
    else:
        table = _Table(sides, starts, seats, rngs, referee, watch)
    try:
        table.play()
    except KeyboardInterrupt:
        raise Interrupted(table.played()) from None
    return table.played()


class _OneGame:
    """Played on `State`, since arrays of one game would take most of the time."""

    def __init__(
        self,
        sides: Sequence[Entrant],
        start: State,
        seat: int,
        rngs: Sequence[np.random.Generator],
        referee: Referee,
        watch: Watch | None,
    ) -> None:
        self._movers = [Mover(agent, name) for name, agent in sides]
        self._start = State(start.rules, start.board, start.player)  # With no history.
        self._seat, self._rngs = seat, rngs
        self._referee, self._watch = referee, watch
        self._actions: list[int] = []
        self._forfeits: list[Forfeit] = []
        self._seconds, self._moves = [0.0, 0.0], [0, 0]  # By side.

    def play(self) -> None:
        state, referee = self._start, self._referee
        for side, mover in enumerate(self._movers):
            try:
                mover.begin(state, self._seat ^ side)
            except Fault as fault:
                self._forfeits.append(referee.judge(fault, self._seat ^ side, state))
        while not (state.is_over or self._forfeits or len(self._actions) == MAX_MOVES):
            try:
                action = self._ask((state.player ^ self._seat) % len(self._movers))
            except Fault as fault:
                self._forfeits.append(referee.judge(fault, state.player, state))
                return
            if self._watch:
                move = mover_view(state), action, state.player, 0
                self._watch(tuple(np.array([each]) for each in move))
            self._actions.append(action)
            state = state.play(action)

    def _ask(self, side: int) -> int:
        mover, started = self._movers[side], clock.now()
        action = mover.choose(self._start, self._actions, self._rngs[side], self._referee.seconds)
        self._seconds[side] += clock.now() - started
        self._moves[side] += 1
        return action

    def played(self) -> Played:
        names = ("second", "first") if self._seat else ("first", "second")
        game = GameRecord(self._start, names, tuple(self._actions), tuple(self._forfeits))
        return Played.of_record(game, "first", self._seconds, self._moves)


class _Table:
    def __init__(
        self,
        sides: Sequence[Entrant],
        starts: Sequence[State],
        seats: Integers,
        rngs: Sequence[np.random.Generator],
        referee: Referee,
        watch: Watch | None,
    ) -> None:
        self._sides, self._starts, self._seats, self._rngs = sides, list(starts), seats, rngs
        self._referee, self._watch, self._rules = referee, watch, starts[0].rules
        self._games = Games(len(starts), Options(self._rules, "raise"))
        self._games.place(np.arange(len(starts)), starts)
        self._status, self._player = self._games.records["status"], self._games.records["player"]
        self._history: list[NDArray[np.int8]] = []
        self._forfeits: list[tuple[int, Forfeit]] = []
        self._times: list[list[tuple[float, int]]] = [[], []]

    def play(self) -> None:
        while len(playing := np.flatnonzero(self._status == episode.PLAYING)):
            actions = np.full(len(self._starts), -1, np.int8)
            sides = (self._player[playing] ^ self._seats[playing]) % len(self._sides)
            for side in range(len(self._sides)):
                if len(rows := playing[sides == side]):
                    actions[rows] = self._ask(side, rows)
            playing = playing[actions[playing] >= 0]
            self._games.play(playing, actions[playing].astype(np.int64))
            self._history.append(actions)

    def _ask(self, side: int, rows: Integers) -> Integers:
        """-1 for a game that is forfeited."""
        (name, agent), boards = self._sides[side], self._games.boards(rows)
        started = clock.now()
        actions = answers(agent, name, self._rules, boards, self._rngs[side]).copy()
        for at in illegal_rows(self._rules, boards, actions):
            row = int(rows[at])
            wrong = illegal(name, int(actions[at]), self._games.state(row))
            self._forfeit(row, int(self._player[row]), wrong)
            actions[at] = -1
        self._times[side].append((clock.now() - started, len(rows)))
        if self._watch:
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
        seconds, moves = np.array([_total_time(calls) for calls in self._times], np.float64).T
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


def _total_time(calls: list[tuple[float, int]]) -> tuple[float, int]:
    """Seconds and moves. The first call may have had to compile, so it counts only if alone."""
    timed = calls[1:] if len(calls) > 1 else calls
    return sum(seconds for seconds, _ in timed), sum(moves for _, moves in timed)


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
