"""Moves in people's words: a move taken apart into steps, and why another is not allowed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from mancala_agents.play.places import bin_at, owner_of, row_of, store_of
from mancala_agents.storage.records import GameRecord
from mancala_env.arrays import CLOSED
from mancala_env.envs.options import MAX_MOVES
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules, closed_pits_of, game_of
from mancala_env.game.state import PLAYER_NAMES, State, bin_number, mover_view, stones_in
from mancala_env.game.trace import Event, Hand

_MOST_RELAYS_NAMED = 4


@dataclass(frozen=True)
class Story:
    """One move, step by step. Its places are indices into `State.board`."""

    bin: int
    source: int  # The place of that bin.
    events: list[Event]
    sweeps: list[Event]  # The captures of the leftovers, if the move ends the game.
    free_turn: bool
    spared: bool  # Whether it captures nothing because it would capture everything.
    ending: str | None  # Why the game ended, if the board does not show it.
    after: State

    def sentences(self) -> list[str]:
        rules = self.after.rules
        mover = owner_of(rules.pits, self.source)
        name = PLAYER_NAMES[mover]
        lifts = self.events_of("lift")
        verb = f"sows {self._stones(lifts[0].stones)} from" if lifts else "plays"
        told = [f"{name} {verb} bin {self.bin}{self._relays(lifts[1:])}."]
        for taker, stones in self._gains(self.events_of("drop")):
            told.append(f"{taker}'s {closed_pit_name(rules)} takes {stones}.")
        for taker, stones in self._gains(self.events_of("capture")):
            told.append(f"{taker} captures {stones}!")
        for event in self.events_of("close"):
            told.append(
                f"Bin {bin_at(rules.pits, event.place)} becomes a {closed_pit_name(rules)}."
            )
        if self.spared:
            stones = f"{game_of(rules).stone}s"
            opponent = PLAYER_NAMES[1 - mover]
            told.append(f"That would capture all of {opponent}'s {stones}, so it captures none.")
        if self.free_turn:
            told.append(f"Free turn: {name} moves again.")
        return told + self._end_of_game()

    def events_of(self, kind: str) -> list[Event]:
        return [event for event in self.events if event.kind == kind]

    def _relays(self, lifts: list[Event]) -> str:
        if not lifts:
            return ""
        bins = [bin_at(self.after.rules.pits, lift.place) for lift in lifts]
        if len(bins) > _MOST_RELAYS_NAMED:
            return f", and relays {len(bins)} times, last from bin {bins[-1]}"
        return f", and relays from {named_bins(bins)}"

    def _end_of_game(self) -> list[str]:
        gains = self._gains(self.sweeps)
        ends = f"{self.ending}, so the game ends" if self.ending else "The game ends"
        if len(gains) == 2:
            both = " and ".join(f"{taker} sweeps up {stones}" for taker, stones in gains)
            return [f"{ends}. {both}."]
        if len(gains) == 1:
            taker, stones = gains[0]
            return [f"{ends}, and {taker} sweeps up the last {stones}."]
        if self.ending:
            return [f"{ends} as it stands."]
        return []

    def _gains(self, events: list[Event]) -> list[tuple[str, str]]:
        """Each player whose store these events feed, and how much, as in ("A", "3 stones")."""
        gains = []
        for seat, name in enumerate(PLAYER_NAMES):
            store = store_of(self.after.rules.pits, seat)
            count = sum(event.stones for event in events if event.store == store)
            if count:
                gains.append((name, self._stones(count)))
        return gains

    def _stones(self, count: int) -> str:
        stone = game_of(self.after.rules).stone
        return f"1 {stone}" if count == 1 else f"{count} {stone}s"


def closed_pit_name(rules: Rules) -> str:
    closed = closed_pits_of(rules)
    return closed.name if closed else "closed pit"


def listed(items: Sequence[object]) -> str:
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last


def named_bins(bins: Sequence[int]) -> str:
    return f"bin {bins[0]}" if len(bins) == 1 else f"bins {listed(bins)}"


def tell(state: State, action: int) -> Story:
    pits = state.rules.pits
    after = state.play(action)
    hand = Hand(state.board)
    for event in _trace(state, action):
        hand.act(_from_movers_view(state, event))
    events = list(hand.events)
    ending = None
    if after.is_over:
        ending = _ending(state, action, [hand.board[store_of(pits, seat)] for seat in (0, 1)])
        _sweep(hand, after)
    if tuple(hand.board) != after.board:
        raise InputError(
            f"the trace of action {action} in {state} does not end on {after}; "
            f"run mancala_env.check_game({state.rules.game!r})"
        )
    return Story(
        bin=bin_number(pits, state.player, action),
        source=row_of(pits, state.player)[action],
        events=events,
        sweeps=hand.events[len(events) :],
        free_turn=after.player == state.player and not after.is_over,
        spared=_spares(state, action),
        ending=ending,
        after=after,
    )


def _trace(state: State, action: int) -> list[Event]:
    """The game's own account of a move. Its places count from the mover's first pit."""
    return list(game_of(state.rules).trace(state.rules, mover_view(state), action))


def _from_movers_view(state: State, event: Event) -> Event:
    """An event of a trace, with its places turned into those of `state.board`."""
    first = row_of(state.rules.pits, state.player).start
    size = len(state.board)
    store = None if event.store is None else (first + event.store) % size
    return Event(event.kind, (first + event.place) % size, event.stones, store)


def _spares(state: State, action: int) -> bool:
    """Whether the move captures nothing only because it would capture all the opponent's stones.

    A game does not tell us that, so we try it. We overfill each of the opponent's pits in turn,
    which puts it out of a capture's reach, and see whether the move then takes all the others.
    """
    rules = state.rules
    their_row = row_of(rules.pits, 1)  # In a trace, the mover's row comes first.
    sowing = _trace(state, action)
    only_sows = all(event.kind == "drop" for event in sowing[1:])
    if not sowing or not only_sows or sowing[-1].place not in their_row:
        return False
    for overfilled in their_row:
        hand = Hand(mover_view(state))
        hand.board[overfilled] += len(hand.board)
        trial = list(game_of(rules).trace(rules, tuple(hand.board), action))
        afterwards = {event.kind for event in trial[len(sowing) :]}
        if trial[: len(sowing)] != sowing or afterwards != {"capture"}:
            continue
        for event in trial:
            hand.act(event)
        if [place for place in their_row if hand.board[place]] == [overfilled]:
            return True
    return False


def _sweep(hand: Hand, after: State) -> None:
    """Move the leftovers to the stores, until those hold what they do in `after`.

    The game only says how many each store gains. We let each take from its own row first.
    """
    pits = after.rules.pits
    for taker, owner in ((0, 0), (1, 1), (0, 1), (1, 0)):
        store = store_of(pits, taker)
        for place in row_of(pits, owner):
            count = min(hand.board[place], after.board[store] - hand.board[store])
            if count > 0:
                hand.act(Event("capture", place, count, store))


def _ending(state: State, action: int, stores: list[int]) -> str | None:
    """Why this move ends the game. `stores` are A's and B's, before any leftovers join them."""
    without_history = State(state.rules, state.board, state.player)
    if not without_history.play(action).is_over:
        return "The position has come back"
    game = game_of(state.rules)
    for name, stored in zip(PLAYER_NAMES, stores, strict=True):
        if game.stops_at_majority and 2 * stored > stones_in(state.board):
            return f"{name} has more than half of the {game.stone}s"
    return None


def refusals(state: State) -> dict[int, str]:
    """Why the mover may not play each of their other pits."""
    if state.is_over:
        return {}
    illegal = set(range(state.rules.pits)) - set(state.legal_actions())
    return {action: _refusal(state, action) for action in sorted(illegal)}


def obstacle(
    state: State, action: int
) -> Literal["empty", "closed", "starves", "falls short", "other"]:
    """What is wrong with an illegal action."""
    hand = Hand(mover_view(state))
    their_row = slice(state.rules.pits + 1, -1)
    if hand.board[action] == 0:
        return "empty"
    if hand.board[action] == CLOSED:
        return "closed"
    for event in _trace(state, action):
        hand.act(event)
    if stones_in(hand.board[their_row]):
        return "other"
    return "starves" if stones_in(mover_view(state)[their_row]) else "falls short"


def _refusal(state: State, action: int) -> str:
    stones = f"{game_of(state.rules).stone}s"
    opponent = PLAYER_NAMES[1 - state.player]
    cause = {
        "empty": "is empty",
        "closed": f"is a {closed_pit_name(state.rules)}, which cannot be played",
        "starves": f"would capture all of {opponent}'s {stones}, and you must leave some",
        "falls short": f"does not reach {opponent}, who has no {stones} and must be given some",
        "other": "may not be played now",
    }[obstacle(state, action)]
    return f"Bin {bin_number(state.rules.pits, state.player, action)} {cause}."


def score_at_the_limit(game: GameRecord) -> str:
    result = game.result()
    low, high = sorted(result["scores"])
    outcome = "a draw" if result["winner"] is None else f"{PLAYER_NAMES[result['winner']]} wins"
    return f"Stopped after {len(game.moves):,} moves: {outcome}, {high} to {low}"


def forfeits(game: GameRecord) -> list[str]:
    return [f"{PLAYER_NAMES[each.seat]} forfeits: {each.message}" for each in game.forfeits]


def score_by_forfeit(game: GameRecord) -> str:
    winner = game.result()["winner"]
    return "Both players forfeit" if winner is None else f"{PLAYER_NAMES[winner]} wins by forfeit"


def why_unfinished(game: GameRecord) -> str:
    if len(game.moves) < MAX_MOVES:
        return "The game was left unfinished."
    return f"{score_at_the_limit(game)}. Each player counts their store and their own row."
