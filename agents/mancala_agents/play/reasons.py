"""Why a move went as it did, for someone who is learning the game.

Each reason is read off the game's trace, so a user's game is explained as ours are.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from mancala_agents.play.story import Story, bin_at, listed, obstacle
from mancala_env.game.rules import game_of
from mancala_env.game.state import PLAYER_NAMES, State, bin_number, mover_view
from mancala_env.game.trace import Event


def reasons(before: State, story: Story) -> list[str]:
    """A plain sowing needs none."""
    move = _Move(before, story)
    return [
        *restrictions(before, "could"),
        *move.lap(),
        *move.relays(),
        *move.landing(),
        *move.ending(),
    ]


def restrictions(state: State, may: str = "may") -> list[str]:
    """The pits that hold stones and yet are not allowed."""
    rules, name, opponent = state.rules, PLAYER_NAMES[state.player], PLAYER_NAMES[1 - state.player]
    stones, barred = f"{game_of(rules).stone}s", dict[str, list[int]]()
    for action, count in enumerate(mover_view(state)[: rules.pits]):
        if count and not state.is_over and action not in state.legal_actions():
            number = bin_number(rules.pits, state.player, action)
            barred.setdefault(obstacle(state, action), []).append(number)
    causes = {
        "starves": f", because a move must leave {opponent} some {stones}",
        "falls short": f", because an empty row must be given {stones}",
    }
    return [
        f"{name} {may} not play {_bins(numbers)}{causes.get(cause, '')}."
        for cause, numbers in barred.items()
    ]


def _bins(numbers: list[int]) -> str:
    return f"bin{'s' * (len(numbers) > 1)} {listed(numbers)}"


class _Move:
    def __init__(self, before: State, story: Story) -> None:
        self._before, self._story, self._pits = before, story, before.rules.pits
        self._name, self._stone = PLAYER_NAMES[before.player], game_of(before.rules).stone
        self._drops = [each.place for each in story.events if each.kind == "drop"]
        self._captures = [each for each in story.events if each.kind == "capture"]
        self._store = before.player * (self._pits + 1) + self._pits
        self._ends_in_store = self._drops[-1:] == [self._store]

    def lap(self) -> Iterator[str]:
        others = {*self._row(0), *self._row(1)} - {self._story.source}
        sown = [place for place in self._drops if place in others]
        went_round = set(sown) == others and len(sown) > len(others)
        if went_round and self._story.source not in self._drops:
            yield f"The sowing went all the way round, and skipped bin {self._story.bin}."

    def relays(self) -> Iterator[str]:
        events = self._story.events
        lifts = [(last, each) for last, each in pairwise(events) if each.kind == "lift"]
        if lifts and all(
            last[:2] == ("drop", lift.place) and lift.stones > 1 for last, lift in lifts
        ):
            times = f" That happened {len(lifts)} times." * (len(lifts) > 1)
            yield (
                f"The last {self._stone} fell in bin {self._bin(lifts[0][1].place)}, which was not "
                f"empty, so {self._name} lifted all that it held and sowed on: a relay.{times}"
            )

    def landing(self) -> Iterator[str]:
        story, relayed = self._story, sum(each.kind == "lift" for each in self._story.events) > 1
        last = f"{'In the end the' if relayed else 'The'} last {self._stone}"
        if self._ends_in_store and story.free_turn:
            yield f"{last} fell in {self._name}'s own store, which earns a free turn."
        place = self._drops[-1] if self._drops else self._store
        if self._is_pit(place) and (self._captures or story.spared or relayed):
            count = self._board(each for each in story.events if each.kind != "capture")[place]
            where = f"{PLAYER_NAMES[place > self._pits]}'s bin {self._bin(place)}"
            how = f"fell in {where}, which was empty" if count == 1 else f"made {count} in {where}"
            yield f"{last} {how}."
        if story.spared:
            opponent = PLAYER_NAMES[1 - self._before.player]
            yield f"A capture would leave {opponent} no {self._stone}s at all, so none are taken."
        for store, name in ((self._pits, "A"), (2 * self._pits + 1, "B")):
            if taken := [
                self._source(each, place) for each in self._captures if each.store == store
            ]:
                yield f"So {name} takes {listed(taken)}."

    def ending(self) -> Iterator[str]:
        story, stones = self._story, f"{self._stone}s"
        if not story.after.is_over:
            return
        board, mover = self._board(story.events), self._before.player
        empty = [seat for seat in (0, 1) if not any(board[place] for place in self._row(seat))]
        if len(empty) == 2:
            yield f"No {stones} are left in play, which ends the game."
        elif empty and not story.ending:
            unfed = empty == [mover] and not self._ends_in_store and self._can_be_fed(mover)
            more = f" and {PLAYER_NAMES[1 - mover]} cannot reach it" * unfed
            yield f"{PLAYER_NAMES[empty[0]]}'s row is empty{more}, which ends the game."
        takers = {each.store is not None and each.store > self._pits for each in story.sweeps}
        if any(story.after.board[place] for seat in (0, 1) for place in self._row(seat)):
            yield f"The {stones} still in play count for neither player."
        elif story.sweeps and all(map(self._stays_home, story.sweeps)):
            yield f"The {stones} left in a player's row go to that player's store."
        elif len(takers) == 1:
            yield f"Under these rules, all the {stones} left go to {PLAYER_NAMES[takers.pop()]}."

    def _can_be_fed(self, seat: int) -> bool:
        """Whether the game would go on with this row empty, if the other could reach it."""
        full, bare = [self._pits] * self._pits + [0], [0] * (self._pits + 1)
        return not State(self._before.rules, full + bare if seat else bare + full, 1 - seat).is_over

    def _source(self, capture: Event, last: int) -> str:
        if not self._is_pit(capture.place):
            return f"{capture.stones} from a store"
        own_row = self._row(self._before.player)
        facing = " facing it" * (capture.place + last == 2 * self._pits and last in own_row)
        return f"{capture.stones} from bin {self._bin(capture.place)}{facing}"

    def _stays_home(self, sweep: Event) -> bool:
        return (sweep.store == self._pits) == (sweep.place < self._pits)

    def _board(self, events: Iterable[Event]) -> list[int]:
        board = list(self._before.board)
        for kind, place, stones, _ in events:
            board[place] += stones if kind == "drop" else -stones
        return board

    def _row(self, seat: int) -> range:
        return range(seat * (self._pits + 1), seat * (self._pits + 1) + self._pits)

    def _is_pit(self, place: int) -> bool:
        return place % (self._pits + 1) != self._pits

    def _bin(self, place: int) -> int:
        return bin_at(self._pits, place)
