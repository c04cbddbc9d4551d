"""One position, as an immutable value."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import ClassVar

from mancala_env.compiled.sides import pack_side, pits_in, unpack_side
from mancala_env.errors import IllegalMoveError, InputError, shown, whole_number
from mancala_env.game import kernels
from mancala_env.game.rules import MAX_STONES, Rules, RulesLike, as_rules, game_of, packed

PLAYER_NAMES = ("A", "B")
_Positions = tuple[tuple[tuple[int, ...], int], ...]  # Boards, each with its player.


@dataclass(frozen=True, init=False)
class State:
    """A board (A's pits, A's store, B's pits, B's store) and the player to move (0 is A).

    In a game with a repetition rule, a state also remembers the positions that `play` led through.
    Its text, equality and hash are those of the position alone.
    """

    rules: Rules
    board: tuple[int, ...]
    player: int
    _earlier: ClassVar[_Positions] = ()  # Since the last capture. Not a field, so not compared.

    def __init__(self, rules: RulesLike, board: Iterable[int], player: int = 0) -> None:
        rules = as_rules(rules)
        counts = tuple(whole_number("a count of stones", count, 0, MAX_STONES) for count in board)
        if len(counts) != 2 * rules.pits + 2:
            raise InputError(
                f"a board with {rules.pits} pits a side has {2 * rules.pits + 2} numbers, "
                f"not {len(counts)}"
            )
        if sum(counts) > MAX_STONES:
            raise InputError(f"a board holds at most {MAX_STONES} stones, not {sum(counts)}")
        self._fill(rules, counts, whole_number("player", player, 0, 1))

    def _fill(
        self, rules: Rules, board: tuple[int, ...], player: int, earlier: _Positions = ()
    ) -> "State":
        vars(self).update(rules=rules, board=board, player=player)
        if earlier:
            vars(self).update(_earlier=earlier)
        return self

    @classmethod
    def initial(cls, rules: RulesLike = None, first_player: int = 0) -> "State":
        """The position before the first move."""
        rules = as_rules(rules)
        return cls(rules, ([rules.stones] * rules.pits + [0]) * 2, first_player)

    @classmethod
    def parse(cls, text: str, rules: RulesLike = None) -> "State":
        """Read `4,4,4,4,4,4,0/4,4,4,4,4,4,0/A`: each player's pits and store, then the mover."""
        rules = as_rules(rules)
        try:
            first, second, mover = text.split("/", 3)
            halves = [[int(count) for count in half.split(",", 1000)] for half in (first, second)]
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
        return cls(rules, halves[0] + halves[1], player)

    def __str__(self) -> str:
        halves = (",".join(map(str, self._half(seat))) for seat in (0, 1))
        return "/".join([*halves, PLAYER_NAMES[self.player]])

    def _half(self, seat: int) -> tuple[int, ...]:
        width = self.rules.pits + 1
        return self.board[seat * width : (seat + 1) * width]

    @cached_property
    def _sides(self) -> tuple[int, int]:
        own, other = self._half(self.player), self._half(1 - self.player)
        return pack_side(own[:-1]), pack_side(other[:-1])

    @cached_property
    def _legal(self) -> int:
        rules, (own, other) = packed(self.rules), self._sides
        lead = self.board[self.rules.pits] - self.board[-1]
        if self._is_repeated() or kernels.is_decided(rules, own, other, lead):
            return 0
        return kernels.legal(rules, own, other)

    def _is_repeated(self) -> bool:
        return (self.board, self.player) in self._earlier

    @property
    def is_over(self) -> bool:
        """Whether the game has ended."""
        return not self._legal

    @property
    def scores(self) -> tuple[int, int]:
        """Both stores, with any leftovers that they take once the game is over."""
        first, second = self._half(0)[-1], self._half(1)[-1]
        stopped = game_of(self.rules).on_repetition == "stop" and self._is_repeated()
        if stopped or not self.is_over:
            return first, second
        leftovers = kernels.leftovers(packed(self.rules), *self._sides)
        return first + leftovers[self.player], second + leftovers[1 - self.player]

    @property
    def winner(self) -> int | None:
        """0 or 1; None for a draw or an unfinished game."""
        first, second = self.scores
        return int(second > first) if self.is_over and first != second else None

    def legal_actions(self) -> list[int]:
        """The actions that the mover may play, in order. A finished game has none."""
        return pits_in(self._legal)

    def play(self, action: int) -> "State":
        """The position after the action. An illegal one raises `ValueError`."""
        pits = self.rules.pits
        if self.is_over:
            raise IllegalMoveError(f"the game is over in {self}")
        action = checked_action(action, pits)
        if not self._legal >> 8 * action & 1:
            raise IllegalMoveError(f"action {action} is illegal in {self}: {refusal(self, action)}")
        own, other, gained, given, again = kernels.move(packed(self.rules), *self._sides, action)
        following = own, other
        if not again:
            own, other = other, own
        mine = (*unpack_side(own, pits), self._half(self.player)[-1] + gained)
        theirs = (*unpack_side(other, pits), self._half(1 - self.player)[-1] + given)
        board = theirs + mine if self.player else mine + theirs
        remembers = game_of(self.rules).on_repetition != "play on" and not gained + given
        earlier = (*self._earlier, (self.board, self.player)) if remembers else ()
        after = object.__new__(State)._fill(self.rules, board, self.player ^ (not again), earlier)
        vars(after).update(_sides=following)  # Spares packing them again.
        return after._swept() if (own or other) and after.is_over else after

    def _swept(self) -> "State":
        """A game that its stores or its history ended, with the leftovers in the stores."""
        first, second = self.scores
        if first + second < sum(self.board):
            return self
        empty = (0,) * self.rules.pits
        return State(self.rules, (*empty, first, *empty, second), self.player)


def refusal(state: State, action: int) -> str:
    """Why an action on the board is not legal."""
    if mover_view(state)[action] == 0:
        return "the pit is empty"
    return f"the rules allow only the actions {state.legal_actions()} here"


def checked_action(action: object, pits: int) -> int:
    if not isinstance(action, Integral) and getattr(action, "shape", None) == ():
        action = action.item()  # type: ignore[attr-defined]  # A 0-d array or tensor.
    if isinstance(action, bool) or not isinstance(action, Integral) or not 0 <= int(action) < pits:
        raise IllegalMoveError(
            f"an action is a whole number from 0 to {pits - 1}, not {shown(action)}"
        )
    return int(action)


def since_last_score(state: State) -> list[State]:
    """The earlier positions that the repetition rule looks at, oldest first."""
    return [object.__new__(State)._fill(state.rules, *each) for each in state._earlier]


def mover_view(state: State) -> tuple[int, ...]:
    """The board as agents see it: own pits, own store, their pits, their store."""
    return state._half(state.player) + state._half(1 - state.player)


def from_view(rules: Rules, view: Iterable[int], player: int) -> State:
    """The inverse of `mover_view`."""
    counts = list(view)
    turn = player * (rules.pits + 1)
    return State(rules, counts[turn:] + counts[:turn], player)


def sides(state: State) -> tuple[int, int]:
    """The mover's side and the opponent's, as kernels take them."""
    return state._sides


def bin_number(pits: int, player: int, action: int) -> int:
    """The number that people see: A's bins start at 1, and B's follow."""
    return player * pits + action + 1
