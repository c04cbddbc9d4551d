"""Why a move went as it did, for someone who is learning the game.

Each reason is read off the game's trace, so a user's game is explained as ours are.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from mancala_agents.play.places import bin_at, is_store, owner_of, row_of, store_of
from mancala_agents.play.story import Story, listed, named_bins, obstacle
from mancala_env.arrays import CLOSED
from mancala_env.game.rules import closed_pits_of, game_of
from mancala_env.game.state import PLAYER_NAMES, State, bin_number, mover_view
from mancala_env.game.trace import Event


def reasons(before: State, story: Story) -> list[str]:
    """The sentences that explain a move. A plain sowing needs none."""
    explainer = _Explainer(before, story)
    return [
        *restrictions(before, "could"),
        *explainer.lap(),
        *explainer.relays(),
        *explainer.landing(),
        *explainer.captures(),
        *explainer.closed_pits(),
        *explainer.ending(),
    ]


def restrictions(state: State, verb: str = "may") -> list[str]:
    """A sentence for each reason why pits that hold stones are not allowed."""
    if state.is_over:
        return []
    rules = state.rules
    bins_by_obstacle: dict[str, list[int]] = defaultdict(list)
    for action, count in enumerate(mover_view(state)[: rules.pits]):
        if count > 0 and action not in state.legal_actions():
            number = bin_number(rules.pits, state.player, action)
            bins_by_obstacle[obstacle(state, action)].append(number)

    name = PLAYER_NAMES[state.player]
    opponent = PLAYER_NAMES[1 - state.player]
    stones = f"{game_of(rules).stone}s"
    because = {
        "starves": f", because a move must leave {opponent} some {stones}",
        "falls short": f", because an empty row must be given {stones}",
    }
    return [
        f"{name} {verb} not play {named_bins(bins)}{because.get(cause, '')}."
        for cause, bins in bins_by_obstacle.items()
    ]


class _Explainer:
    """Each public method gives the sentences about one part of a move, if it needs any."""

    def __init__(self, before: State, story: Story) -> None:
        self._before = before
        self._story = story
        self._pits = before.rules.pits
        self._mover = before.player
        self._name = PLAYER_NAMES[before.player]
        self._opponent = PLAYER_NAMES[1 - before.player]
        self._stone = game_of(before.rules).stone
        self._drops = [event.place for event in story.events_of("drop")]
        self._captures = story.events_of("capture")
        own_store = store_of(self._pits, self._mover)
        self._last_place = self._drops[-1] if self._drops else own_store
        self._ends_in_store = bool(self._drops) and self._last_place == own_store

    def lap(self) -> Iterator[str]:
        other_pits = {*self._row(0), *self._row(1)} - {self._story.source}
        sown = [place for place in self._drops if place in other_pits]
        went_round = set(sown) == other_pits and len(sown) > len(other_pits)
        if went_round and self._story.source not in self._drops:
            yield f"The sowing went all the way round, and skipped bin {self._story.bin}."

    def relays(self) -> Iterator[str]:
        steps = pairwise(self._story.events)
        lifts = [(previous, event) for previous, event in steps if event.kind == "lift"]
        if not lifts or not all(_is_relay(previous, lift) for previous, lift in lifts):
            return
        _, first = lifts[0]
        times = f" That happened {len(lifts)} times." if len(lifts) > 1 else ""
        yield (
            f"The last {self._stone} fell in bin {self._bin(first.place)}, which was not "
            f"empty, so {self._name} lifted all that it held and sowed on: a relay.{times}"
        )

    def landing(self) -> Iterator[str]:
        story = self._story
        relayed = len(story.events_of("lift")) > 1
        last = f"In the end the last {self._stone}" if relayed else f"The last {self._stone}"
        if self._ends_in_store and story.free_turn:
            yield f"{last} fell in {self._name}'s own store, which earns a free turn."
        place = self._last_place
        if is_store(self._pits, place) or not (self._captures or story.spared or relayed):
            return
        sowing = [event for event in story.events if event.kind != "capture"]
        count = self._board_after(sowing)[place]
        where = f"{PLAYER_NAMES[owner_of(self._pits, place)]}'s bin {self._bin(place)}"
        if count == 1:
            yield f"{last} fell in {where}, which was empty."
        else:
            yield f"{last} made {count} in {where}."

    def captures(self) -> Iterator[str]:
        if self._story.spared:
            yield (
                f"A capture would leave {self._opponent} no {self._stone}s at all, "
                "so none are taken."
            )
        for seat, name in enumerate(PLAYER_NAMES):
            store = store_of(self._pits, seat)
            taken = [self._taken(capture) for capture in self._captures if capture.store == store]
            if taken:
                yield f"So {name} takes {listed(taken)}."

    def closed_pits(self) -> Iterator[str]:
        closed = closed_pits_of(self._before.rules)
        if not closed:
            return
        fed = sorted({place for place in self._drops if self._before.board[place] == CLOSED})
        new = [event.place for event in self._story.events_of("close")]
        for place in fed:
            yield f"Bin {self._bin(place)} is a {closed.name}."
        for place in new:
            yield f"Bin {self._bin(place)} is now a {closed.name}, and cannot be played."
        if fed or new:
            yield closed.meaning

    def ending(self) -> Iterator[str]:
        if self._story.after.is_over:
            yield from self._empty_rows()
            yield from self._leftovers()

    def _empty_rows(self) -> Iterator[str]:
        board = self._board_after(self._story.events)
        empty = [seat for seat in (0, 1) if not self._has_stones(board, seat)]
        if len(empty) == 2:
            yield f"No {self._stone}s are left in play, which ends the game."
        elif empty and not self._story.ending:
            (seat,) = empty
            is_unfed = seat == self._mover and not self._ends_in_store and self._can_be_fed(seat)
            unfed = f" and {self._opponent} cannot reach it" if is_unfed else ""
            yield f"{PLAYER_NAMES[seat]}'s row is empty{unfed}, which ends the game."

    def _leftovers(self) -> Iterator[str]:
        stones = f"{self._stone}s"
        sweeps = self._story.sweeps
        takers = {self._taker(sweep) for sweep in sweeps}
        stay_home = all(self._taker(sweep) == owner_of(self._pits, sweep.place) for sweep in sweeps)
        if any(self._has_stones(self._story.after.board, seat) for seat in (0, 1)):
            yield f"The {stones} still in play count for neither player."
        elif sweeps and stay_home:
            yield f"The {stones} left in a player's row go to that player's store."
        elif len(takers) == 1:
            yield f"Under these rules, all the {stones} left go to {PLAYER_NAMES[takers.pop()]}."

    def _can_be_fed(self, seat: int) -> bool:
        """Whether the game would go on with this row empty, if the other player could reach it."""
        board = [0] * len(self._before.board)
        for place in self._row(1 - seat):
            board[place] = self._pits  # Enough stones to reach the other row from any pit.
        return not State(self._before.rules, board, 1 - seat).is_over

    def _taken(self, capture: Event) -> str:
        if is_store(self._pits, capture.place):
            return f"{capture.stones} from a store"
        ended_in_own_row = self._last_place in self._row(self._mover)
        faces_the_last = capture.place + self._last_place == 2 * self._pits
        facing = " facing it" if ended_in_own_row and faces_the_last else ""
        return f"{capture.stones} from bin {self._bin(capture.place)}{facing}"

    def _taker(self, capture: Event) -> int:
        return 0 if capture.store == store_of(self._pits, 0) else 1

    def _board_after(self, events: Iterable[Event]) -> list[int]:
        """Only its pits' stones are right: what is captured is not added to the stores."""
        board = list(self._before.board)
        for event in events:
            if board[event.place] != CLOSED:
                board[event.place] += event.stones if event.kind == "drop" else -event.stones
        return board

    def _has_stones(self, board: Sequence[int], seat: int) -> bool:
        return any(board[place] > 0 for place in self._row(seat))

    def _row(self, seat: int) -> range:
        return row_of(self._pits, seat)

    def _bin(self, place: int) -> int:
        return bin_at(self._pits, place)


def _is_relay(previous: Event, lift: Event) -> bool:
    """Whether this lifts the stone just dropped, together with others that were there."""
    return previous.kind == "drop" and previous.place == lift.place and lift.stones > 1
