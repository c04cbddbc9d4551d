"""One position, as an immutable value."""

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np

from mancala_env.arrays import CLOSED
from mancala_env.compiled.sides import Side, pack_sides
from mancala_env.errors import IllegalMoveError, InputError, shown, whole_number
from mancala_env.game import kernels
from mancala_env.game.position import (
    ACTIONS,
    CLOSED_BYTE,
    LEGAL_HIGH,
    LEGAL_LOW,
    PLAYER,
    Position,
    from_bytes,
    position_kernels,
    position_of,
)
from mancala_env.game.rules import (
    MAX_STONES,
    Rules,
    RulesLike,
    as_rules,
    closed_pits_of,
    game_of,
    packed,
    side_type,
)

PLAYER_NAMES = ("A", "B")
CLOSED_MARK = "X"
"""A closed pit, in text."""
_USUAL_ACTION_TYPES = (int, np.int64)
_new = object.__new__


class State:
    """A board (A's pits, A's store, B's pits, B's store) and the player to move (0 is A).

    In a game with a repetition rule, a state also remembers the positions that `play` led through.
    Its text, equality and hash are those of the position alone.
    """

    __slots__ = ("_actions", "_advance", "_earlier", "_packed", "_position", "_rules")
    _earlier: tuple[Position, ...] | None  # Since the last score. None with no repetition rule.

    def __init__(self, rules: RulesLike, board: Iterable[int], player: int = 0) -> None:
        rules = as_rules(rules)
        given = board.tolist() if isinstance(board, np.ndarray) else board
        lowest = CLOSED if closed_pits_of(rules) else 0
        counts = [whole_number("a count of stones", count, lowest, MAX_STONES) for count in given]
        if len(counts) != 2 * rules.pits + 2:
            raise InputError(
                f"a board with {rules.pits} pits a side has {2 * rules.pits + 2} numbers, "
                f"not {len(counts)}"
            )
        if lowest == CLOSED:
            _check_closed_pits(rules, counts)
        elif sum(counts) > MAX_STONES:
            raise InputError(f"a board holds at most {MAX_STONES} stones, not {sum(counts)}")
        player = whole_number("player", player, 0, 1)
        self._fill(rules, position_of(packed(rules), counts, player))

    def _fill(self, rules: Rules, position: Position) -> Self:
        self._rules = rules
        self._packed = packed(rules)
        self._advance = position_kernels(self._packed).advance
        self._position = position
        self._actions = ACTIONS[position[LEGAL_HIGH]][position[LEGAL_LOW]]  # Shared lists.
        self._earlier = None if game_of(rules).on_repetition == "play on" else ()
        return self

    @classmethod
    def initial(cls, rules: RulesLike = None, first_player: int = 0) -> "State":
        """The position before the first move."""
        rules = as_rules(rules)
        board = ([rules.stones] * rules.pits + [0]) * 2
        player = whole_number("player", first_player, 0, 1)
        return _new(cls)._fill(rules, position_of(packed(rules), board, player))

    @classmethod
    def parse(cls, text: str, rules: RulesLike = None) -> "State":
        """Read `4,4,4,4,4,4,0/4,4,4,4,4,4,0/A`: each player's pits and store, then the mover."""
        rules = as_rules(rules)
        try:
            first, second, mover = text.split("/", 3)
            halves = [list(map(_read_count, half.split(",", 1000))) for half in (first, second)]
            player = PLAYER_NAMES.index(mover.strip().upper())
        except (ValueError, AttributeError):
            raise InputError(
                f"cannot read the position {shown(text)}: expected A's pits and store, B's pits "
                f"and store, and who moves, like {cls.initial(rules)}"
            ) from None
        for name, half in zip(PLAYER_NAMES, halves, strict=True):
            if len(half) != rules.pits + 1:
                raise InputError(
                    f"{name} has {len(half)} numbers in {shown(text)}, but the rules have "
                    f"{rules.pits} pits and a store"
                )
        if CLOSED_MARK in text.upper() and not closed_pits_of(rules):
            raise InputError(
                f"{CLOSED_MARK} in {shown(text)} stands for a closed pit, such as a tuzdyk, and "
                f"the rules {rules} have none"
            )
        return cls(rules, halves[0] + halves[1], player)

    def __str__(self) -> str:
        board = self.board
        width = self._rules.pits + 1
        halves = (",".join(map(count_as_text, half)) for half in (board[:width], board[width:]))
        return "/".join([*halves, PLAYER_NAMES[self.player]])

    def __repr__(self) -> str:
        return f"State(rules={self._rules!r}, board={self.board}, player={self.player})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, State):
            return NotImplemented
        return (self._position, self._rules) == (other._position, other._rules)

    def __hash__(self) -> int:
        return hash(self._position)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Plain boards, so that a pickle opens in any release."""
        earlier = tuple((each.board, each.player) for each in since_last_score(self))
        return {
            "rules": self.rules,
            "board": self.board,
            "player": self.player,
            "_earlier": earlier,
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        rules = saved["rules"]
        self._fill(rules, position_of(packed(rules), saved["board"], saved["player"]))
        if saved.get("_earlier"):
            self._remember(tuple(position_of(packed(rules), *each) for each in saved["_earlier"]))

    @property
    def rules(self) -> Rules:
        """The game, the size of its board and its variant."""
        return self._rules

    @property
    def board(self) -> tuple[int, ...]:
        """A's pits, A's store, B's pits and B's store. A closed pit, such as a tuzdyk, is -1."""
        if self._packed.CLOSES_PITS:
            return from_bytes(self._position[:PLAYER])
        return tuple(self._position[:PLAYER])

    @property
    def player(self) -> int:
        """The player to move: 0 for A, and 1 for B."""
        return self._position[PLAYER]

    @property
    def is_over(self) -> bool:
        """Whether the game has ended."""
        return not self._actions

    @property
    def scores(self) -> tuple[int, int]:
        """Both stores, with any leftovers that they take once the game is over."""
        first, second = self._stores()
        if self._actions or not self._has_leftovers_to_take():
            return first, second
        leftovers = kernels.leftovers(self._packed, *sides(self))
        return first + leftovers[self.player], second + leftovers[1 - self.player]

    def _stores(self) -> tuple[int, int]:
        return self._position[self._rules.pits], self._position[PLAYER - 1]

    @property
    def winner(self) -> int | None:
        """0 or 1; None for a draw or an unfinished game."""
        first, second = self.scores
        if not self.is_over or first == second:
            return None
        return 0 if first > second else 1

    def legal_actions(self) -> list[int]:
        """The actions that the mover may play, in order. A finished game has none."""
        return self._actions.copy()

    def play(self, action: int) -> "State":
        """The position after the action. An illegal one raises `ValueError`."""
        if type(action) is not int or action not in self._actions:
            action = self._legal_action(action)
        # This repeats `_fill`, because every further call would slow a move by a tenth.
        after = _new(State)
        after._rules = self._rules
        after._packed = self._packed
        after._advance = advance = self._advance
        after._position = position = advance(self._packed, self._position, action)
        after._actions = ACTIONS[position[LEGAL_HIGH]][position[LEGAL_LOW]]
        after._earlier = None
        if self._earlier is not None:
            scored = after._stores() != self._stores()
            after._remember(() if scored else (*self._earlier, self._position))
        return after if after._actions else after._swept()

    def _legal_action(self, given: object) -> int:
        if self.is_over:
            raise IllegalMoveError(f"the game is over in {self}")
        action = checked_action(given, self._rules.pits)
        if action not in self._actions:
            raise IllegalMoveError(f"action {action} is illegal in {self}: {refusal(self, action)}")
        return action

    def _remember(self, earlier: tuple[Position, ...]) -> None:
        """A position that comes back ends the game."""
        self._earlier = earlier
        if self._position in earlier:
            self._actions = []

    def _has_leftovers_to_take(self) -> bool:
        """Ask this of a finished game. Where a repetition only stops it, nobody takes them."""
        if sum(self._stores()) == stones_in(self.board):
            return False
        repeated = self._position in (self._earlier or ())
        return not (repeated and game_of(self._rules).on_repetition == "stop")

    def _swept(self) -> "State":
        """A game that its stores or its history ended, with the leftovers in the stores."""
        if not self._has_leftovers_to_take():
            return self
        first, second = self.scores
        if first + second < stones_in(self.board):
            return self
        board = [CLOSED if count == CLOSED else 0 for count in self.board]
        board[self._rules.pits] = first
        board[-1] = second
        return State(self._rules, board, self.player)


def stones_in(counts: Sequence[int]) -> int:
    """On a board, or on a part of one. Unlike `sum`, it is not misled by closed pits."""
    return sum(counts) - CLOSED * counts.count(CLOSED)


def count_as_text(count: int) -> str:
    return CLOSED_MARK if count == CLOSED else str(count)


def _read_count(text: str) -> int:
    return CLOSED if text.strip().upper() == CLOSED_MARK else int(text)


def _check_closed_pits(rules: Rules, counts: list[int]) -> None:
    closed = closed_pits_of(rules)
    assert closed
    if CLOSED in (counts[rules.pits], counts[-1]):
        raise InputError(f"a store cannot be a {closed.name}")
    if stones_in(counts) >= CLOSED_BYTE:
        raise InputError(f"a board holds at most {CLOSED_BYTE - 1} stones, not {stones_in(counts)}")
    fault = closed.fault(rules, counts) if CLOSED in counts else None
    if fault:
        raise InputError(f"the board {counts} is impossible: {fault}")


def refusal(state: State, action: int) -> str:
    """Why an action on the board is not legal."""
    count = mover_view(state)[action]
    closed = closed_pits_of(state.rules)
    if closed and count == CLOSED:
        return f"the pit is a {closed.name}"
    if count == 0:
        return "the pit is empty"
    return f"the rules allow only the actions {state.legal_actions()} here"


def checked_action(action: Any, pits: int) -> int:
    if type(action) in _USUAL_ACTION_TYPES and 0 <= action < pits:
        return int(action)
    if not isinstance(action, Integral) and getattr(action, "shape", None) == ():
        action = action.item()  # A 0-d array or tensor.
    if isinstance(action, bool) or not isinstance(action, Integral) or not 0 <= int(action) < pits:
        raise IllegalMoveError(
            f"an action is a whole number from 0 to {pits - 1}, not {shown(action)}"
        )
    return int(action)


def since_last_score(state: State) -> list[State]:
    """The earlier positions that the repetition rule looks at, oldest first."""
    return [_new(State)._fill(state.rules, each) for each in state._earlier or ()]


def mover_view(state: State) -> tuple[int, ...]:
    """The board as agents see it: own pits, own store, their pits, their store."""
    turn = state.player * (state.rules.pits + 1)
    board = state.board
    return board[turn:] + board[:turn]


def from_view(rules: Rules, view: Iterable[int], player: int) -> State:
    """The inverse of `mover_view`."""
    counts = list(view)
    turn = player * (rules.pits + 1)
    return State(rules, counts[turn:] + counts[:turn], player)


def sides(state: State) -> tuple[Side, Side]:
    """The mover's side and the opponent's, as kernels take them."""
    view = mover_view(state)
    pits = state.rules.pits
    return pack_sides(view[:pits] + view[pits + 1 : -1], side_type(state.rules))


def bin_number(pits: int, player: int, action: int) -> int:
    """The number that people see: A's bins start at 1, and B's follow."""
    return player * pits + action + 1
