"""Kernels for one episode: its start, forfeits, truncation, rewards and observations.

Every environment keeps its games in an array of `GAME` records and changes them only here.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mancala_env.compiled.chance import below, random_action
from mancala_env.compiled.intrinsics import shift_right, spread_four, wrapping_add
from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.sides import occupied, one_each, stones_at, stones_on
from mancala_env.game.kernels import move, pit_count

PLAYING, FINISHED, FORFEITED, TRUNCATED = range(4)
EITHER_SEAT = 2

GAME = np.dtype(
    [
        ("own", np.int64),  # Sides and stores are as `player` sees them.
        ("other", np.int64),
        ("stream", np.int64),
        ("moves", np.int32),
        ("paid", np.int16),  # Player 0's rewards so far.
        ("own_store", np.int16),
        ("other_store", np.int16),
        ("player", np.int8),  # After a forfeit, the offender.
        ("status", np.int8),
        ("last_bin", np.int8),  # 0 before the first move.
    ],
    align=True,
)
Game: TypeAlias = Any


class Start(NamedTuple):
    stones: int
    first_player: int
    random_moves: int


@inlined
def _advance(game: Game, rules: int, action: int) -> None:
    game.own, game.other, gained, given, again = move(rules, game.own, game.other, action)
    mine, theirs = game.own_store + gained, game.other_store + given
    game.own_store = mine if again else theirs
    game.other_store = theirs if again else mine
    game.last_bin = (-game.player & pit_count(rules)) + action + 1
    game.player ^= not again


@kernel
def begin(game: Game, rules: int, start: Start) -> None:
    game.own = game.other = start.stones * one_each(pit_count(rules))
    game.own_store = game.other_store = game.moves = game.paid = game.last_bin = 0
    game.status = PLAYING
    game.player = start.first_player
    if start.first_player == EITHER_SEAT:
        game.stream, game.player = below(game.stream, 2)
    for _ in range(start.random_moves):
        untried = game.own
        while untried:  # An opening must leave a game to play.
            game.stream, action = random_action(game.stream, untried)
            if move(rules, game.own, game.other, action)[0]:
                _advance(game, rules, action)
                break
            untried &= ~(255 << (8 * action))


@inlined
def play(game: Game, rules: int, max_moves: int, action: int) -> None:
    """Play an action from 0 to pits - 1. An empty pit forfeits."""
    if stones_at(game.own, action) == 0:
        game.status = FORFEITED
        return
    _advance(game, rules, action)
    game.moves += 1
    if game.own == 0:
        game.status = FINISHED
    elif game.moves >= max_moves:
        game.status = TRUNCATED


@inlined
def collect(game: Game, pay_margin: bool) -> int:
    """Player 0's reward since the last collection. Player 1's is its negative."""
    margin = game.own_store - game.other_store
    if game.status == FORFEITED:  # The worst margin there is, so that a forfeit never pays.
        margin = -(
            game.own_store + game.other_store + stones_on(wrapping_add(game.own, game.other))
        )
    margin = -margin if game.player else margin
    decided = (game.status == FINISHED) | (game.status == FORFEITED)
    earned = margin if pay_margin else int(decided & (margin > 0)) - int(decided & (margin < 0))
    reward: int = earned - game.paid
    game.paid = earned
    return reward


@inlined
def _write_side(out: NDArray[Any], at: int, side: int, pits: int) -> None:
    if pits >= 4:  # The two writes overlap. One masked write is far slower without AVX-512.
        spread_four(out, at, side)
        spread_four(out, at + pits - 4, shift_right(side, 8 * (pits - 4)))
    else:
        for pit in range(pits):
            out.flat[at + pit] = stones_at(side, pit)


@inlined
def write_board(game: Game, pits: int, seat: int, out: NDArray[Any], row: int) -> None:
    """Write the board as `seat` sees it to a row of a contiguous array."""
    write_view(game, pits, seat == game.player, out, row)


@inlined
def write_view(game: Game, pits: int, for_mover: bool, out: NDArray[Any], row: int) -> None:
    at = row * (2 * pits + 2)
    _write_side(out, at, game.own if for_mover else game.other, pits)
    out.flat[at + pits] = game.own_store if for_mover else game.other_store
    _write_side(out, at + pits + 1, game.other if for_mover else game.own, pits)
    out.flat[at + 2 * pits + 1] = game.other_store if for_mover else game.own_store


@inlined
def write_mask(side: int, pits: int, out: NDArray[np.int8], row: int) -> None:
    _write_side(out, row * pits, occupied(side), pits)
