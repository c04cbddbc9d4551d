"""An array of games under one set of options: the base of every environment."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mancala_env.arrays import Integers
from mancala_env.compiled import chance
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.sides import stones_at, unpack_side
from mancala_env.envs import game_record
from mancala_env.envs.options import Options
from mancala_env.errors import IllegalMoveError, whole_number
from mancala_env.game.rules import packed
from mancala_env.game.state import State, from_view, sides
from mancala_env.render.frames import Frame, render

MAX_GAMES = 10**8
GAMES_PER_THREAD = 8192  # Below this, waking a thread costs more than it saves.


class Games:
    def __init__(self, count: int, options: Options) -> None:
        self.records = np.zeros(whole_number("num_envs", count, 1, MAX_GAMES), game_record.GAME)
        self.options = options
        self.pits = options.rules.pits
        self.rules = packed(options.rules)
        self.max_moves = int(options.max_moves)
        self.pay_margin = options.reward == "margin"
        first = (
            game_record.EITHER_SEAT if options.first_player == "random" else options.first_player
        )
        self.start = game_record.Start(
            options.rules.stones, int(first), int(options.random_opening)
        )

    def begin(
        self, rows: Integers, rng: np.random.Generator, position: State | None = None
    ) -> None:
        _begin(self.records, self.rules, self.start, rows, chance.seeds(rng, len(rows)))
        if position is not None:
            player, stores = position.player, position.scores
            own, other = sides(position)
            values = {"own": own, "other": other, "player": player, "last_bin": 0}
            values |= {"own_store": stores[player], "other_store": stores[1 - player]}
            for field, value in values.items():
                self.records[field][rows] = value

    def state(self, row: int) -> State:
        game = self.records[row]
        own, other = (unpack_side(int(game[side]), self.pits) for side in ("own", "other"))
        view = (*own, game["own_store"], *other, game["other_store"])
        return from_view(self.options.rules, view, int(game["player"]))

    def render(self, row: int) -> Frame:
        game = self.records[row]
        forfeited = game["status"] == game_record.FORFEITED
        return render(self.options.render_mode, self.state(row), int(game["last_bin"]), forfeited)

    def checked(self, actions: ArrayLike) -> Integers:
        """Validate one action a game before any is played. Ended games may be sent anything."""
        given = np.asarray(actions)
        if given.shape != self.records.shape or given.dtype.kind not in "iu":
            raise IllegalMoveError(
                f"expected integer actions of shape {self.records.shape}, "
                f"not {given.dtype} of shape {given.shape}"
            )
        given = np.ascontiguousarray(given, np.int64)
        row = _first_refused(self.records, self.pits, given, self.options.on_illegal == "raise")
        if row >= 0:
            raise self.refusal(row, int(given[row]))
        return given

    def refusal(self, row: int, action: int) -> IllegalMoveError:
        last = self.pits - 1
        cause = "the pit is empty" if 0 <= action <= last else f"actions run from 0 to {last}"
        where = f"game {row}, " if len(self.records) > 1 else ""
        return IllegalMoveError(f"action {action} is illegal in {where}{self.state(row)}: {cause}")


@kernel
def _begin(
    games: NDArray[Any], rules: int, start: game_record.Start, rows: Integers, streams: Integers
) -> None:
    for index in range(len(rows)):
        game = games[rows[index]]
        game.stream = streams[index]
        game_record.begin(game, rules, start)


@kernel
def _first_refused(games: NDArray[Any], pits: int, actions: Integers, refuse_empty: bool) -> int:
    for row in range(len(games)):
        action = actions[row]
        outside = (action < 0) | (action >= pits)
        refused = outside or (refuse_empty and stones_at(games[row].own, action) == 0)
        if refused and games[row].status == game_record.PLAYING:
            return row
    return -1
