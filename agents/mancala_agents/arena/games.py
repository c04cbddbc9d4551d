"""The game loop of matches and data sets. Games move together in one batch, or one alone."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_agents.arena.isolated import trace_of
from mancala_agents.storage.datasets import Moves
from mancala_agents.storage.records import Forfeit, GameRecord
from mancala_env import clock
from mancala_env.agent import Agent, Mover, answers, illegal, illegal_rows
from mancala_env.arrays import Flags, Integers, stones_only
from mancala_env.envs import episode
from mancala_env.envs.game_array import GameArray
from mancala_env.envs.options import MAX_MOVES, Options
from mancala_env.errors import Fault
from mancala_env.game.state import State, mover_view


class Entrant(NamedTuple):
    name: str
    agent: Agent


class Referee(NamedTuple):
    """The terms of play."""

    forfeits: tuple[str, ...] = ()  # The kinds of fault that lose a game. Any other is raised.
    seconds: float | None = None  # The time for a move.

    def judge(self, fault: Fault, seat: int, state: State) -> Forfeit:
        """The forfeit that this fault costs. Raises the fault if it is of no such kind."""
        if fault.kind not in self.forfeits:
            raise fault
        return Forfeit(seat, fault.kind, str(state), str(fault), trace_of(fault))


STRICT = Referee()
"""No clock, and every fault is raised."""


class _Decisions(NamedTuple):
    """One move in each of some games."""

    boards: Integers  # Before the move, as the mover sees them.
    actions: Integers
    players: Integers
    games: Integers


_Watch = Callable[[_Decisions], object]


class Played(NamedTuple):
    """The games of two sides. A *side* is an entrant, and a *seat* is 0 for A or 1 for B."""

    starts: list[State]
    seats: Integers  # (games,): the first side's seat.
    actions: NDArray[np.int8]  # (games, longest game), padded with -1
    margins: Integers  # (games,): A's. A game that is cut short counts each store and its own side.
    truncated: Flags  # (games,)
    seconds: NDArray[np.float64]  # (2,): each side's thinking time.
    moves: Integers  # (2,): the number of moves that each side made in that time.
    forfeits: list[tuple[int, Forfeit]]  # Each with the number of its game.

    def forfeits_of(self, side: int) -> list[Forfeit]:
        return [
            forfeit
            for game, forfeit in self.forfeits
            if _side_in(forfeit.seat, self.seats[game]) == side
        ]

    def records(self, names: Sequence[str]) -> list[GameRecord]:
        """`names` are those of the first side and the second."""
        forfeits = defaultdict(list)
        for game, forfeit in self.forfeits:
            forfeits[game].append(forfeit)
        records = []
        for game, start in enumerate(self.starts):
            seat = self.seats[game]
            actions = self.actions[game]
            record = GameRecord(
                start=start,
                players=(names[seat], names[1 - seat]),
                moves=tuple(actions[actions >= 0].tolist()),
                forfeits=tuple(forfeits[game]),
            )
            records.append(record)
        return records

    @classmethod
    def of_record(
        cls, game: GameRecord, first_name: str, seconds: Sequence[float], moves: Sequence[int]
    ) -> "Played":
        result = game.result()
        return cls(
            starts=[game.start],
            seats=np.array([game.players.index(first_name)]),
            actions=np.array([game.moves], np.int8),
            margins=np.array([result["scores"][0] - result["scores"][1]]),
            truncated=np.array([not result["finished"]]),
            seconds=np.array(seconds, np.float64),
            moves=np.array(moves, np.int64),
            forfeits=[(0, forfeit) for forfeit in game.forfeits],
        )

    @classmethod
    def join(cls, parts: Sequence["Played"]) -> "Played":
        starts = [start for part in parts for start in part.starts]
        longest = max(part.actions.shape[1] for part in parts)
        actions = np.full((len(starts), longest), -1, np.int8)
        forfeits = []
        games_before = 0
        for part in parts:
            games, moves = part.actions.shape
            actions[games_before : games_before + games, :moves] = part.actions
            forfeits += [(games_before + game, forfeit) for game, forfeit in part.forfeits]
            games_before += games
        return cls(
            starts=starts,
            seats=np.concatenate([part.seats for part in parts]),
            actions=actions,
            margins=np.concatenate([part.margins for part in parts]),
            truncated=np.concatenate([part.truncated for part in parts]),
            seconds=np.sum([part.seconds for part in parts], axis=0),
            moves=np.sum([part.moves for part in parts], axis=0),
            forfeits=forfeits,
        )


def _side_in(seat: Any, seat_of_first_side: Any) -> Any:
    """0 if the first side has this seat, and otherwise 1. For numbers or for arrays."""
    return seat ^ seat_of_first_side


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
    watch: _Watch | None = None,
) -> Played:
    """One game from each start. The first side has `seats`, and a side that is alone has both.

    Players with memory, and a clock, need a single start. With several, an exception cannot be
    traced to one game, so it is raised and forfeits none. `watch` is shown every move.
    """
    games: _OneGame | _GameBatch
    if len(starts) == 1:
        games = _OneGame(sides, starts[0], int(seats[0]), rngs, referee, watch)
    else:
        games = _GameBatch(sides, starts, seats, rngs, referee, watch)
    try:
        games.play()
    except KeyboardInterrupt:
        raise Interrupted(games.played()) from None
    return games.played()


class _OneGame:
    """Played on `State`, since arrays of one game would take most of the time."""

    def __init__(
        self,
        sides: Sequence[Entrant],
        start: State,
        seat: int,
        rngs: Sequence[np.random.Generator],
        referee: Referee,
        watch: _Watch | None,
    ) -> None:
        self._movers = [Mover(agent, name) for name, agent in sides]
        self._start = State(start.rules, start.board, start.player)  # With no history.
        self._seat = seat  # The first side's.
        self._rngs = rngs
        self._referee = referee
        self._watch = watch
        self._actions: list[int] = []
        self._forfeits: list[Forfeit] = []
        self._seconds = [0.0, 0.0]  # By side.
        self._moves = [0, 0]

    def play(self) -> None:
        state = self._start
        for side, mover in enumerate(self._movers):
            seat = self._seat if side == 0 else 1 - self._seat
            try:
                mover.begin(state, seat)
            except Fault as fault:
                self._forfeits.append(self._referee.judge(fault, seat, state))
        if self._forfeits:
            return

        is_alone = len(self._movers) == 1
        while not state.is_over and len(self._actions) < MAX_MOVES:
            try:
                action = self._ask(0 if is_alone else _side_in(state.player, self._seat))
            except Fault as fault:
                self._forfeits.append(self._referee.judge(fault, state.player, state))
                return
            if self._watch:
                decision = _Decisions(
                    boards=np.array([mover_view(state)]),
                    actions=np.array([action]),
                    players=np.array([state.player]),
                    games=np.array([0]),
                )
                self._watch(decision)
            self._actions.append(action)
            state = state.play(action)

    def _ask(self, side: int) -> int:
        mover = self._movers[side]
        started = clock.now()
        action = mover.choose(self._start, self._actions, self._rngs[side], self._referee.seconds)
        self._seconds[side] += clock.now() - started
        self._moves[side] += 1
        return action

    def played(self) -> Played:
        names = ("second", "first") if self._seat else ("first", "second")
        game = GameRecord(self._start, names, tuple(self._actions), tuple(self._forfeits))
        return Played.of_record(game, "first", self._seconds, self._moves)


class _GameBatch:
    """All the games advance by one move at a time, with one call of each side's `act`."""

    def __init__(
        self,
        sides: Sequence[Entrant],
        starts: Sequence[State],
        seats: Integers,
        rngs: Sequence[np.random.Generator],
        referee: Referee,
        watch: _Watch | None,
    ) -> None:
        self._sides = sides
        self._starts = list(starts)
        self._seats = seats
        self._rngs = rngs
        self._referee = referee
        self._watch = watch
        self._rules = starts[0].rules
        self._games = GameArray(len(starts), Options(self._rules, "raise"))
        self._games.place(np.arange(len(starts)), starts)
        # These two are views, which change as the games go on.
        self._status = self._games.records["status"]
        self._player = self._games.records["player"]
        self._history: list[NDArray[np.int8]] = []  # Every game's action, at each move.
        self._forfeits: list[tuple[int, Forfeit]] = []
        self._calls: list[list[_Call]] = [[], []]  # By side.

    def play(self) -> None:
        while True:
            playing = np.flatnonzero(self._status == episode.PLAYING)
            if len(playing) == 0:
                return
            to_move = _side_in(self._player[playing], self._seats[playing])
            if len(self._sides) == 1:
                to_move[:] = 0
            actions = np.full(len(self._starts), -1, np.int8)
            for side in range(len(self._sides)):
                rows = playing[to_move == side]
                if len(rows):
                    actions[rows] = self._ask(side, rows)
            not_forfeited = playing[actions[playing] >= 0]
            self._games.play(not_forfeited, actions[not_forfeited].astype(np.int64))
            self._history.append(actions)

    def _ask(self, side: int, rows: Integers) -> Integers:
        """The side's action in each of these games, or -1 where it forfeits."""
        name, agent = self._sides[side]
        boards = self._games.boards(rows)
        started = clock.now()
        actions = answers(agent, name, self._rules, boards, self._rngs[side]).copy()
        for index in illegal_rows(self._rules, boards, actions):
            row = int(rows[index])
            self._forfeit(row, illegal(name, int(actions[index]), self._games.state(row)))
            actions[index] = -1
        self._calls[side].append(_Call(seconds=clock.now() - started, moves=len(rows)))
        if self._watch:
            self._watch(_Decisions(boards, actions, self._player[rows].astype(np.int64), rows))
        return actions

    def _forfeit(self, row: int, fault: Fault) -> None:
        forfeit = self._referee.judge(fault, int(self._player[row]), self._games.state(row))
        self._forfeits.append((row, forfeit))
        self._status[row] = episode.FORFEITED

    def played(self) -> Played:
        totals = [_total(calls) for calls in self._calls]
        return Played(
            starts=self._starts,
            seats=self._seats,
            actions=np.array(self._history, np.int8).reshape(-1, len(self._starts)).T,
            margins=self._margins(),
            truncated=self._status == episode.TRUNCATED,
            seconds=np.array([total.seconds for total in totals], np.float64),
            moves=np.array([total.moves for total in totals], np.int64),
            forfeits=self._forfeits,
        )

    def _margins(self) -> Integers:
        """For A."""
        count = len(self._starts)
        boards = stones_only(self._games.boards(np.arange(count)))
        halves = boards.reshape(count, 2, -1)  # The mover's first.
        stores = halves[..., -1]
        truncated = self._status == episode.TRUNCATED
        scores = np.where(truncated[:, None], halves.sum(axis=2), stores)
        movers_margins = scores[:, 0] - scores[:, 1]
        margins = np.where(self._player == 0, movers_margins, -movers_margins)
        for row, forfeit in self._forfeits:  # A loss by every stone, so that a forfeit never pays.
            stones = halves[row].sum()
            margins[row] = -stones if forfeit.seat == 0 else stones
        return margins


class _Call(NamedTuple):
    seconds: float
    moves: int


def _total(calls: list[_Call]) -> _Call:
    """The first call may have had to compile, so it counts only if it is the only one."""
    timed = calls[1:] if len(calls) > 1 else calls
    return _Call(sum(call.seconds for call in timed), sum(call.moves for call in timed))


def self_play(sides: Sequence[Entrant], starts: Sequence[State], rng: np.random.Generator) -> Moves:
    """A row for each move, in the order of the games and then of their moves.

    `sides` is one agent, which plays all the games at once. An agent with memory needs a copy for
    each seat, and those two play one game at a time.
    """
    batch_size = len(starts) if len(sides) == 1 else 1
    parts = []
    for first in range(0, len(starts), batch_size):
        steps: list[_Decisions] = []
        played = play_games(
            sides,
            starts[first : first + batch_size],
            seats=np.zeros(batch_size, np.int64),
            rngs=[rng, rng],
            watch=steps.append,
        )
        boards, actions, players, games = map(np.concatenate, zip(*steps, strict=True))
        margins = np.where(players == 0, played.margins[games], -played.margins[games])
        parts.append(Moves(boards, actions, players, first + games, margins))
    moves = Moves.join(parts)
    return moves.rows(np.argsort(moves.games, kind="stable"))
