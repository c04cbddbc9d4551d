"""A move stone by stone, for showing to people. Places are indices into the mover's view."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from mancala_env.errors import InputError

MOST_EVENTS = 20_000  # A relay that feeds a store on every lap has under 9,000.


class Event(NamedTuple):
    """One step of a move.

    "lift" takes stones from a place into the hand, and "drop" puts some of them in a place.
    "capture" moves stones from a place to the place `store`.
    """

    kind: Literal["lift", "drop", "capture"]
    place: int
    stones: int = 1
    store: int | None = None


class Hand:
    """Acts a move out on a copy of a board, and keeps the `events`. It holds `stones`."""

    def __init__(self, board: Iterable[int]) -> None:
        self.board = list(board)
        self.stones = 0
        self.events: list[Event] = []

    def lift(self, place: int) -> None:
        """Pick up all the stones in a place."""
        self.act(Event("lift", place, self.board[place]))

    def drop(self, place: int) -> None:
        """Put down one stone."""
        self.act(Event("drop", place))

    def capture(self, place: int, store: int | None = None) -> None:
        """Move any stones in a place to a store, by default the mover's."""
        if self.board[place]:
            target = self._stores()[0] if store is None else store
            self.act(Event("capture", place, self.board[place], target))

    def act(self, event: Event) -> None:
        """Carry out any event, such as a lift or a capture of only some of a place's stones."""
        self._check(event)
        kind, place, stones, store = event
        if kind == "drop":
            self.stones -= stones
            self.board[place] += stones
        elif kind == "lift":
            self.board[place] -= stones
            self.stones += stones
        else:
            assert store is not None
            self.board[place] -= stones
            self.board[store] += stones
        self.events.append(event)

    def _stores(self) -> tuple[int, int]:
        return len(self.board) // 2 - 1, len(self.board) - 1

    def _check(self, event: Event) -> None:
        kind, place, stones, store = event
        board = self.board
        if len(self.events) == MOST_EVENTS:
            raise InputError(f"a move may have at most {MOST_EVENTS:,} events")
        known = store in self._stores() if kind == "capture" else kind in ("lift", "drop")
        if not known or place not in range(len(board)):
            raise InputError(f"{event} is not an event on a board of {len(board)} places")
        available = self.stones if kind == "drop" else board[place]
        if not 0 < stones <= available:
            raise InputError(f"{event} is impossible on {board} with {self.stones} in the hand")
