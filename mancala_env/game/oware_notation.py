"""Oware's moves and positions as UCI engines and OGN files write them. See docs/engines.md."""

import re
from collections.abc import Iterable

from mancala_env.errors import IllegalMoveError, InputError, shown
from mancala_env.game.rules import Rules
from mancala_env.game.state import State, refusal

RULES = Rules.parse("oware")
SIDES = "South", "North"
_ROWS = tuple("ABCDEF"), tuple("abcdef")
_POSITION = re.compile(r"((?:[0-9]{1,2}-){14})([SN])")


def letter(player: int, action: int) -> str:
    return _ROWS[player][action]


def spelled(start: State, moves: Iterable[int]) -> str:
    return "".join(letter((start.player + at) % 2, action) for at, action in enumerate(moves))


def action_of(move: str, state: State) -> int:
    """The legal action that a letter names."""
    row = _ROWS[state.player]
    mover = SIDES[state.player]
    if move not in row:
        raise IllegalMoveError(f"{shown(move)} is not one of {mover}'s pits, {row[0]} to {row[-1]}")
    action = row.index(move)
    if action not in state.legal_actions():
        cause = "the game is over" if state.is_over else refusal(state, action)
        raise IllegalMoveError(f"{mover} cannot play {move} in {fen(state)}: {cause}")
    return action


def fen(state: State) -> str:
    board = state.board
    counts = (*board[:6], *board[7:13], board[6], board[13])
    return "-".join([*map(str, counts), "SN"[state.player]])


def from_fen(text: str) -> State:
    found = _POSITION.fullmatch(text.strip())
    if not found:
        raise InputError(
            f"cannot read the position {shown(text)}: expected 12 pits, two stores and the mover, "
            f"like {fen(State.initial(RULES))}"
        )
    *pits, south, north = map(int, found[1].split("-")[:-1])
    return State(RULES, (*pits[:6], south, *pits[6:], north), "SN".index(found[2]))
