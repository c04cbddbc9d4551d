"""Kernels for one episode: its start, forfeits, truncation, rewards and observations.

Every environment keeps its games in a table of `columns`, and changes them only here. Conditions
are joined by `&` and `|`, which do not branch, so that LLVM can play several games at once.
"""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from mancala_env.arrays import Integers
from mancala_env.compiled.chance import below, random_action
from mancala_env.compiled.intrinsics import vectorise_loops_above
from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.masks import without_action
from mancala_env.compiled.sides import (
    Side,
    added,
    cleared,
    is_empty,
    stones_at,
    stones_in_play,
    write_side,
    write_spilling,
)
from mancala_env.envs import history
from mancala_env.envs.columns import Record, Table, put, take
from mancala_env.envs.history import RepetitionHistory
from mancala_env.game.kernels import (
    Packed,
    is_decided,
    leftovers,
    legal,
    move,
    pit_count,
    playable,
    repetition_takes_leftovers,
)

PLAYING, FINISHED, FORFEITED, TRUNCATED = range(4)
EITHER_SEAT = 2
BLOCK = 256  # Games, which then stay in the fastest cache through the passes of a step.
PASS = -1  # In place of an action: the game stays as it is.
POSITION = ("own", "other", "own_store", "other_store", "player")


class Start(NamedTuple):
    positions: NDArray[Any]  # A record with the fields of `POSITION` for each one to draw from.
    swap_seats: int  # 0, 1 or EITHER_SEAT.
    random_moves: int


@inlined
def _advance(game: Record, rules: Packed, action: int) -> None:
    game.own, game.other, gained, given, again = move(rules, game.own, game.other, action)
    mine, theirs = game.own_store + gained, game.other_store + given
    game.own_store = mine if again else theirs
    game.other_store = theirs if again else mine
    bins_before = -game.player & pit_count(rules)  # 0 for player 0, with no branch.
    game.last_bin = bins_before + action + 1
    game.player ^= not again


@inlined
def playable_pits(game: Record, rules: Packed) -> Side:
    """A stone in each. Unlike a mask, this vectorises well, and is an `action_mask` as it is."""
    return playable(rules, game.own, game.other)


@inlined
def may_play(game: Record, rules: Packed, action: int) -> bool:
    return stones_at(playable_pits(game, rules), action) != 0


@kernel
def begin(game: Record, rules: Packed, start: Start) -> None:
    drawn = 0
    swap = start.swap_seats
    if len(start.positions) > 1:
        game.stream, drawn = below(game.stream, len(start.positions))
    if swap == EITHER_SEAT:
        game.stream, swap = below(game.stream, 2)
    position = start.positions[drawn]
    game.own, game.other = position.own, position.other
    game.own_store, game.other_store = position.own_store, position.other_store
    game.player = position.player ^ swap
    game.moves = game.paid = game.last_bin = 0
    game.status = PLAYING
    for _ in range(start.random_moves):
        untried = legal(rules, game.own, game.other)
        while untried:  # An opening must leave a game to play.
            game.stream, action = random_action(game.stream, untried)
            own, other, gained, given, _ = move(rules, game.own, game.other, action)
            lead = game.own_store + gained - game.other_store - given
            if not is_empty(own) and not is_decided(rules, own, other, lead):
                _advance(game, rules, action)
                break
            untried = without_action(untried, action)


@inlined
def play(
    game: Record,
    rules: Packed,
    max_moves: int,
    action: int,
    past: RepetitionHistory | None,
    row: int,
) -> None:
    """Play an action from 0 to pits - 1. An illegal one forfeits.

    `past` is None in games with no repetition rule, and Numba then leaves its branches out.
    """
    if not may_play(game, rules, action):
        game.status = FORFEITED
        return
    if past is not None:
        history.note(past, row, game, action)
    _advance(game, rules, action)
    game.moves += 1
    if is_decided(rules, game.own, game.other, game.own_store - game.other_store):
        _take_leftovers(game, rules)
    if is_empty(game.own):
        game.status = FINISHED
    elif game.moves >= max_moves:
        game.status = TRUNCATED
    if past is not None:  # noqa: SIM102  # Numba leaves out only a branch this plain.
        if history.is_repeated(past, row, game, rules):
            _end_by_repetition(game, rules)


@inlined
def _take_leftovers(game: Record, rules: Packed) -> None:
    kept, given = leftovers(rules, game.own, game.other)
    game.own_store += kept
    game.other_store += given
    game.own, game.other = cleared(game.own), cleared(game.other)


@inlined
def _end_by_repetition(game: Record, rules: Packed) -> None:
    if repetition_takes_leftovers(rules):
        _take_leftovers(game, rules)
    game.status = FINISHED


@kernel
def play_all(
    games: Table,
    first: int,
    actions: Integers,
    rules: Packed,
    max_moves: int,
    past: RepetitionHistory | None,
) -> None:
    """`play` in each unfinished game from `first` on.

    Keeping a history cannot be vectorised, so that has loops of its own before and after the moves.
    """
    if past is not None:
        for index in range(len(actions)):
            game, action = take(games, first + index), actions[index]
            moves = (game.status == PLAYING) & (action != PASS)
            if moves and may_play(game, rules, action):
                history.note(past, first + index, game, action)
    _play_together(games, first, actions, rules, max_moves)
    if past is not None:
        for row in range(first, first + len(actions)):
            game = take(games, row)
            # Looking again at a game that has not moved finds nothing new.
            unsettled = (game.moves > 0) & ((game.status == PLAYING) | (game.status == TRUNCATED))
            if unsettled and history.is_repeated(past, row, game, rules):
                _end_by_repetition(game, rules)
                put(games, row, game)


@kernel
def _play_together(
    games: Table, first: int, actions: Integers, rules: Packed, max_moves: int
) -> None:
    for index in range(len(actions)):
        game, action = take(games, first + index), actions[index]
        if (game.status == PLAYING) & (action != PASS):
            play(game, rules, max_moves, action, None, index)
        put(games, first + index, game)
    vectorise_loops_above(rules)


@inlined
def collect(game: Record, pay_margin: bool) -> int:
    """Player 0's reward since the last collection. Player 1's is its negative."""
    margin = game.own_store - game.other_store
    if game.status == FORFEITED:  # The worst margin there is, so that a forfeit never pays.
        margin = -(game.own_store + game.other_store + stones_in_play(game.own, game.other))
    if game.player:
        margin = -margin
    decided = (game.status == FINISHED) | (game.status == FORFEITED)
    result = int(decided & (margin > 0)) - int(decided & (margin < 0))
    earned = margin if pay_margin else result
    reward: int = earned - game.paid
    game.paid = earned
    return reward


@inlined
def ending(game: Record) -> tuple[bool, bool, bool]:
    """Whether the game is terminated, whether truncated, and whether by an illegal move."""
    status = game.status
    return (status == FINISHED) | (status == FORFEITED), status == TRUNCATED, status == FORFEITED


@inlined
def write_board(game: Record, pits: int, seat: int, out: NDArray[Any], row: int) -> None:
    """Write the board as `seat` sees it to a row of a contiguous array."""
    write_view(game, pits, seat == game.player, out, row)


@inlined
def write_view(game: Record, pits: int, for_mover: bool, out: NDArray[Any], row: int) -> None:
    at = row * (2 * pits + 2)
    write_side(out, at, game.own if for_mover else game.other, pits)
    out.flat[at + pits] = game.own_store if for_mover else game.other_store
    write_side(out, at + pits + 1, game.other if for_mover else game.own, pits)
    out.flat[at + 2 * pits + 1] = game.other_store if for_mover else game.own_store


@inlined
def write_view_spilling(
    game: Record, pits: int, for_mover: bool, out: NDArray[Any], row: int
) -> None:
    """`write_view` in two writes, where `can_spill` allows. It spoils up to `SPILL` later rows."""
    movers = added(game.own, pits, game.own_store)  # The store is written as one more pit.
    others = added(game.other, pits, game.other_store)
    write_spilling(out, row * (2 * pits + 2), movers if for_mover else others)
    write_spilling(out, row * (2 * pits + 2) + pits + 1, others if for_mover else movers)
