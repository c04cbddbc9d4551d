"""An array of games under one set of options: the base of every environment."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mancala_env.arrays import Integers
from mancala_env.compiled import chance
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.sides import pack_side, stones_at, unpack_side
from mancala_env.envs import episode
from mancala_env.envs.columns import FIELDS, Columns, new_table, put, take
from mancala_env.envs.copying import quick_copy
from mancala_env.envs.history import RepetitionHistory
from mancala_env.envs.options import Options
from mancala_env.errors import IllegalMoveError, whole_number
from mancala_env.game.kernels import Packed, pit_count
from mancala_env.game.rules import game_of, packed
from mancala_env.game.state import State, from_view, refusal, sides
from mancala_env.render.frames import Frame, render

MAX_GAMES = 10**8
_LEAST_ROOM = 8  # Moves between two looks at the longest history.
GAMES_PER_THREAD = 8192  # Below this, waking a thread costs more than it saves.


class Games:
    def __init__(self, count: int, options: Options) -> None:
        self.count = whole_number("num_envs", count, 1, MAX_GAMES)
        self.table = new_table(self.count)
        self.records = Columns(self.count, self.table)
        self.options = options
        self.pits = options.rules.pits
        self.rules = packed(options.rules)
        self.max_moves = int(options.max_moves)
        self.pay_margin = options.reward == "margin"
        starts = options.starts or [State.initial(options.rules)]
        swap = episode.EITHER_SEAT if options.first_player == "random" else options.first_player
        self.start = episode.Start(_table(starts), int(swap), int(options.random_opening))
        has_repetition_rule = game_of(options.rules).on_repetition != "play on"
        self.history = RepetitionHistory.empty(self.count) if has_repetition_rule else None
        self._room = 0  # The moves that every game's history is known to have room for.
        # Whoever writes the masks may note them here, as sides, which makes `checked` quicker.
        # Where an illegal move forfeits, no pit is ever refused.
        self._never_refused = pack_side([options.on_illegal == "forfeit"] * self.pits)
        self.known_legal = np.full(self.count, self._never_refused, np.int64)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Games":
        """The options and the starts never change, and may be large, so the copy shares them."""
        twin = object.__new__(Games)
        twin.__dict__ = vars(self).copy()
        twin.table = quick_copy(self.table, memo)
        twin.records = Columns(self.count, twin.table)
        twin.known_legal = self.known_legal.copy()
        if self.history:
            twin.history = RepetitionHistory(self.history.origins.copy(), self.history.marks.copy())
        return twin

    def begin(
        self, rows: Integers, rng: np.random.Generator, position: State | None = None
    ) -> None:
        _begin(self.table, self.rules, self.start, rows, rng.random(len(rows)))
        if position is not None:
            self.place(rows, [position])

    def place(self, rows: Integers, positions: Sequence[State]) -> None:
        """Put one position, or one for each row, in games that have not been played in."""
        for field, values in zip(episode.POSITION, _table(positions).T, strict=True):
            self.records[field][rows] = values
        self.records["last_bin"][rows] = 0

    def history_for_a_move(self) -> RepetitionHistory | None:
        """What `episode.play` takes. Ask before each move, since kernels cannot grow it."""
        if self.history is not None:
            if self._room == 0:
                if self.history.room() < _LEAST_ROOM:
                    self.history = self.history.doubled()
                self._room = self.history.room()
            self._room -= 1
        return self.history

    def play(self, rows: Integers, actions: Integers) -> None:
        """Play an action from 0 to pits - 1 in each of these games that has not ended."""
        play_rows(self.table, self.rules, self.max_moves, self.history_for_a_move(), rows, actions)

    def play_all(self, actions: Integers) -> None:
        """Play an action, or `episode.PASS`, in each unfinished game, in SIMD."""
        past = self.history_for_a_move()
        episode.play_all(self.table, 0, actions, self.rules, self.max_moves, past)

    def boards(self, rows: Integers) -> Integers:
        """These games as their movers see them."""
        boards = np.empty((len(rows), 2 * self.pits + 2), np.int64)
        _write_boards(self.table, rows, boards)
        return boards

    def state(self, row: int) -> State:
        game = self._record(row)
        own, other = game["own"], game["other"]
        stores = [game["own_store"], game["other_store"]]
        player = game["player"]
        actions = self.history.actions(row) if self.history and own and game["moves"] else []
        if self.history and actions:
            # Play on from the last capture, so that the state has the same history.
            own, other, player = self.history.origins[row, :3].tolist()
            if player != game["player"]:
                stores.reverse()
        view = (*unpack_side(own, self.pits), stores[0], *unpack_side(other, self.pits), stores[1])
        return reduce(State.play, actions, from_view(self.options.rules, view, player))

    def _record(self, row: int) -> dict[str, int]:
        return dict(zip(FIELDS, self.table[:, : self.count][:, row].tolist(), strict=True))

    def snapshot(self) -> dict[str, NDArray[Any]]:
        """Every game, as arrays by name, for a resume file."""
        fields = {name: self.records[name].copy() for name in FIELDS}
        return fields | (self.history._asdict() if self.history else {})

    def restore(self, snapshot: Mapping[str, NDArray[Any]]) -> None:
        for name in FIELDS:
            self.records[name][:] = snapshot[name]
        self.known_legal[:] = self._never_refused
        if self.history:
            self.history = RepetitionHistory(
                *(snapshot[name].copy() for name in RepetitionHistory._fields)
            )
            self._room = 0

    def render(self, row: int) -> Frame:
        game = self._record(row)
        forfeited = game["status"] == episode.FORFEITED
        return render(self.options.render_mode, self.state(row), game["last_bin"], forfeited)

    def checked(self, actions: ArrayLike) -> Integers:
        """Validate one action a game before any is played. Ended games may be sent anything."""
        given = np.asarray(actions)
        if given.shape != (self.count,) or given.dtype.kind not in "iu":
            raise IllegalMoveError(
                f"expected integer actions of shape ({self.count},), "
                f"not {given.dtype} of shape {given.shape}"
            )
        given = np.ascontiguousarray(given, np.int64)
        if _all_known(self.known_legal, given):
            return given
        row = _first_refused(self.table, self.rules, given, self.options.on_illegal == "raise")
        if row >= 0:
            raise self.refusal(row, int(given[row]))
        return given

    def refusal(self, row: int, action: int) -> IllegalMoveError:
        state = self.state(row)
        last = self.pits - 1
        cause = refusal(state, action) if 0 <= action <= last else f"actions run from 0 to {last}"
        where = f"game {row}, " if self.count > 1 else ""
        return IllegalMoveError(f"action {action} is illegal in {where}{state}: {cause}")


def _table(positions: Sequence[State]) -> Integers:
    """A row for each position, with the fields of `episode.POSITION`."""
    rows = []
    for state in positions:
        stores = state.scores[state.player], state.scores[1 - state.player]
        rows.append((*sides(state), *stores, state.player))
    return np.array(rows, np.int64)


@kernel
def _begin(
    games: Integers, rules: Packed, start: episode.Start, rows: Integers, draws: NDArray[np.float64]
) -> None:
    for index in range(len(rows)):
        game = take(games, rows[index])
        game.stream = chance.seed_from(draws[index])
        episode.begin(game, rules, start)
        put(games, rows[index], game)


@kernel
def play_rows(
    games: Integers,
    rules: Packed,
    max_moves: int,
    past: RepetitionHistory | None,
    rows: Integers,
    actions: Integers,
) -> None:
    for index in range(len(rows)):
        game = take(games, rows[index])
        if game.status == episode.PLAYING:
            episode.play(game, rules, max_moves, actions[index], past, rows[index])
            put(games, rows[index], game)


@kernel
def _write_boards(games: Integers, rows: Integers, boards: Integers) -> None:
    for index, row in enumerate(rows):
        episode.write_view(take(games, row), boards.shape[1] // 2 - 1, True, boards, index)


@kernel
def _all_known(known_legal: Integers, actions: Integers) -> bool:
    known, bits = 1, 0
    for row in range(len(actions)):
        known &= known_legal[row] >> (8 * (actions[row] & 7))
        bits |= actions[row]
    return known == 1 and 0 <= bits < 8


@kernel
def _first_refused(games: Integers, rules: Packed, actions: Integers, strict: bool) -> int:
    for row in range(len(actions)):
        game, action = take(games, row), actions[row]
        outside = (action < 0) | (action >= pit_count(rules))
        refused = outside or (strict and stones_at(episode.playable(game, rules), action) == 0)
        if refused and game.status == episode.PLAYING:
            return row
    return -1
