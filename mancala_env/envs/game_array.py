"""An array of games under one set of options: the base of every environment."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mancala_env.arrays import Integers
from mancala_env.compiled import chance
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.sides import (
    Sides,
    SideType,
    as_words,
    count_in_play,
    from_words,
    pack_side,
    stones_at,
    unpack_side,
)
from mancala_env.envs import episode
from mancala_env.envs.columns import FIELDS, Columns, Table, layout, new_table, put, take
from mancala_env.envs.copying import quick_copy
from mancala_env.envs.history import RepetitionHistory
from mancala_env.envs.options import Options
from mancala_env.errors import IllegalMoveError, whole_number
from mancala_env.game.kernels import Packed, pit_count
from mancala_env.game.rules import game_of, packed, side_type
from mancala_env.game.state import State, from_view, refusal, sides
from mancala_env.render.frames import Frame, render

MAX_GAMES = 10**8
_LEAST_ROOM = 8  # Moves between two looks at the longest history.
GAMES_PER_THREAD = 8192  # Below this, waking a thread costs more than it saves.


class GameArray:
    def __init__(self, count: int, options: Options) -> None:
        self.count = whole_number("num_envs", count, 1, MAX_GAMES)
        self.side_type = side_type(options.rules)
        self.table = new_table(self.count, self.side_type)
        self.records = Columns(self.count, self.table)
        self.options = options
        self.pits = options.rules.pits
        self.rules = packed(options.rules)
        self.max_moves = int(options.max_moves)
        self.pay_margin = options.reward == "margin"
        starts = options.starts or [State.initial(options.rules)]
        swap = episode.EITHER_SEAT if options.first_player == "random" else options.first_player
        positions = _as_records(starts, self.side_type)
        self.start = episode.Start(positions, int(swap), int(options.random_opening))
        self.history = None
        if game_of(options.rules).on_repetition != "play on":
            self.history = RepetitionHistory.empty(self.count, self.side_type)
        self._room = 0  # The moves that every game's history is known to have room for.
        # Whoever writes the masks may note them here, as sides, which makes `checked` quicker.
        # Where an illegal move forfeits, no pit is ever refused.
        in_each_pit = 1 if options.on_illegal == "forfeit" else 0
        self._never_refused = pack_side([in_each_pit] * self.pits, self.side_type)
        self.known_legal = np.full(self.count, self._never_refused, self.side_type)

    def __deepcopy__(self, memo: dict[int, Any]) -> "GameArray":
        """The options and the starts never change, and may be large, so the copy shares them."""
        twin = object.__new__(GameArray)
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
        given = _as_records(positions, self.side_type)
        for field in episode.POSITION:
            self.records.write(field, rows, given[field])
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
        game = self.records.of_game(row)
        position = game
        stores = [game["own_store"], game["other_store"]]
        actions = []
        if self.history and game["moves"] and count_in_play(game["own"], game["other"]):
            actions = self.history.actions(row)
        if self.history and actions:
            # Play on from the last capture, so that the state has the same history.
            position = self.history.origins[row]
            if position["player"] != game["player"]:
                stores.reverse()
        own = unpack_side(position["own"], self.pits)
        other = unpack_side(position["other"], self.pits)
        view = (*own, stores[0], *other, stores[1])
        start = from_view(self.options.rules, view, int(position["player"]))
        return reduce(State.play, actions, start)

    def snapshot(self) -> dict[str, NDArray[Any]]:
        """Every game, as arrays by name, for a resume file."""
        arrays = {name: as_words(self.records[name]) for name in FIELDS}
        if self.history:
            return arrays | {"origins": as_words(self.history.origins), "marks": self.history.marks}
        return arrays

    def restore(self, snapshot: Mapping[str, NDArray[Any]]) -> None:
        for name in FIELDS:
            values = from_words(snapshot[name], self.records[name].dtype)
            self.records.write(name, slice(None), values)
        self.known_legal[:] = self._never_refused
        if self.history:
            origins = from_words(snapshot["origins"], self.history.origins.dtype)
            self.history = RepetitionHistory(origins, snapshot["marks"].copy())
            self._room = 0

    def render(self, row: int) -> Frame:
        game = self.records.of_game(row)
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
        if _all_known(self.known_legal, given, self.pits):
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


def _as_records(positions: Sequence[State], side_type: SideType) -> NDArray[Any]:
    """A record for each position, with the fields of `episode.POSITION`."""
    rows = []
    for state in positions:
        stores = state.scores[state.player], state.scores[1 - state.player]
        rows.append((*sides(state), *stores, state.player))
    return np.array(rows, layout(side_type, episode.POSITION))


@kernel
def _begin(
    games: Table, rules: Packed, start: episode.Start, rows: Integers, draws: NDArray[np.float64]
) -> None:
    for index in range(len(rows)):
        game = take(games, rows[index])
        game.stream = chance.seed_from(draws[index])
        episode.begin(game, rules, start)
        put(games, rows[index], game)


@kernel
def play_rows(
    games: Table,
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
def _write_boards(games: Table, rows: Integers, boards: Integers) -> None:
    for index, row in enumerate(rows):
        episode.write_view(take(games, row), boards.shape[1] // 2 - 1, True, boards, index)


@kernel
def _all_known(known_legal: Sides, actions: Integers, pits: int) -> bool:
    """With no branch, so that it vectorises."""
    known = 1
    for row in range(len(actions)):
        action = actions[row]
        known &= stones_at(known_legal[row], action) & (action >= 0) & (action < pits)
    return known == 1


@kernel
def _first_refused(games: Table, rules: Packed, actions: Integers, strict: bool) -> int:
    for row in range(len(actions)):
        game = take(games, row)
        action = actions[row]
        outside = (action < 0) | (action >= pit_count(rules))
        refused = outside or (strict and not episode.may_play(game, rules, action))
        if refused and game.status == episode.PLAYING:
            return row
    return -1
