"""A move stone by stone, for showing to people. Places are indices into the mover's view."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from mancala_env.arrays import CLOSED
from mancala_env.errors import InputError

MOST_EVENTS = 20_000  # A relay that feeds a store on every lap has under 9,000.


class Event(NamedTuple):
    """One step of a move.

    "lift" takes stones from a place into the hand, and "drop" puts some of them in a place.
    "capture" moves stones from a place to the place `store`. "close" takes an empty pit out of
    play. What is dropped in a closed pit goes on to the place `store`.
    """

    kind: Literal["lift", "drop", "capture", "close"]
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

    def drop(self, place: int, store: int | None = None) -> None:
        """Put down one stone. In a closed pit it needs a store to go on to."""
        self.act(Event("drop", place, 1, store))

    def close(self, place: int) -> None:
        """Take an empty pit out of play."""
        self.act(Event("close", place, 0))

    def capture(self, place: int, store: int | None = None) -> None:
        """Move any stones in a place to a store, by default the mover's."""
        if self.board[place] > 0:
            target = self._stores()[0] if store is None else store
            self.act(Event("capture", place, self.board[place], target))

    def act(self, event: Event) -> None:
        """Carry out any event, such as a lift or a capture of only some of a place's stones."""
        self._check(event)
        kind, place, stones, store = event
        if kind == "drop":
            self.stones -= stones
            self.board[self._landing(event)] += stones
        elif kind == "close":
            self.board[place] = CLOSED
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

    def _landing(self, drop: Event) -> int:
        if self.board[drop.place] == CLOSED and drop.store is not None:
            return drop.store
        return drop.place

    def _check(self, event: Event) -> None:
        board = self.board
        if len(self.events) == MOST_EVENTS:
            raise InputError(f"a move may have at most {MOST_EVENTS:,} events")
        if not self._fits_the_board(event):
            raise InputError(f"{event} is not an event on a board of {len(board)} places")
        if not self._is_possible(event):
            raise InputError(f"{event} is impossible on {board} with {self.stones} in the hand")

    def _fits_the_board(self, event: Event) -> bool:
        if event.place not in range(len(self.board)):
            return False
        if event.kind == "capture":
            return event.store in self._stores()
        if event.kind == "close":
            return event.place not in self._stores()
        return event.kind in ("lift", "drop")

    def _is_possible(self, event: Event) -> bool:
        count = self.board[event.place]
        if event.kind == "close":
            return count == 0
        if event.kind == "drop":
            can_land = count != CLOSED or event.store in self._stores()
            return can_land and 0 < event.stones <= self.stones
        return 0 < event.stones <= count
