"""Moves in people's words: a move taken apart into steps, and why another is not allowed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from mancala_agents.storage.records import GameRecord
from mancala_env.envs.options import MAX_MOVES
from mancala_env.errors import InputError
from mancala_env.game.rules import game_of
from mancala_env.game.state import PLAYER_NAMES, State, bin_number, mover_view
from mancala_env.game.trace import Event, Hand

_RELAYS_NAMED = 4


@dataclass(frozen=True)
class Story:
    """Places are indices into `State.board`. The `sweeps` are captures of the leftovers."""

    bin: int
    source: int
    events: list[Event]
    sweeps: list[Event]
    free_turn: bool
    spared: bool  # Whether it captures nothing because it would capture everything.
    ending: str | None  # Why the game ended, if the board does not show it.
    after: State

    def sentences(self) -> list[str]:
        name = PLAYER_NAMES[self.source > self.after.rules.pits]
        lifts = [each for each in self.events if each.kind == "lift"]
        sown = f"sows {self._stones(lifts[0].stones)} from" if lifts else "plays"
        told = [f"{name} {sown} bin {self.bin}{self._relays(lifts[1:])}."]
        told += [f"{taker} captures {stones}!" for taker, stones in self._taken(self.events)]
        if self.spared:
            stones = f"{game_of(self.after.rules).stone}s"
            opponent = PLAYER_NAMES[self.source < self.after.rules.pits]
            told.append(f"That would capture all of {opponent}'s {stones}, so it captures none.")
        if self.free_turn:
            told.append(f"Free turn: {name} moves again.")
        swept = self._taken(self.sweeps)
        ends = f"{self.ending}, so the game ends" if self.ending else "The game ends"
        if len(swept) == 2:
            told.append(f"{ends}. {' and '.join(' sweeps up '.join(each) for each in swept)}.")
        elif swept:
            told.append(f"{ends}, and {' sweeps up the last '.join(swept[0])}.")
        elif self.ending:
            told.append(f"{ends} as it stands.")
        return told

    def _relays(self, lifts: list[Event]) -> str:
        if not lifts:
            return ""
        bins = [bin_at(self.after.rules.pits, each.place) for each in lifts]
        if len(lifts) > _RELAYS_NAMED:
            return f", and relays {len(lifts)} times, last from bin {bins[-1]}"
        return f", and relays from bin{'s' * (len(bins) > 1)} {listed(bins)}"

    def _taken(self, events: list[Event]) -> list[tuple[str, str]]:
        pits = self.after.rules.pits
        return [
            (name, self._stones(count))
            for name, store in zip(PLAYER_NAMES, (pits, 2 * pits + 1), strict=True)
            if (count := sum(each.stones for each in events if each.store == store))
        ]

    def _stones(self, count: int) -> str:
        return f"{count} {game_of(self.after.rules).stone}{'s' * (count != 1)}"


def listed(items: Sequence[object]) -> str:
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last


def bin_at(pits: int, place: int) -> int:
    return place + (place <= pits)


def tell(state: State, action: int) -> Story:
    after, pits = state.play(action), state.rules.pits
    mine, size = state.player * (pits + 1), len(state.board)
    hand = Hand(state.board)
    for kind, place, stones, store in _trace(state, action):
        turned = None if store is None else (mine + store) % size
        hand.act(Event(kind, (mine + place) % size, stones, turned))
    events, stored = list(hand.events), hand.board[mine + pits]
    if after.is_over:
        _sweep(hand, after)
    if tuple(hand.board) != after.board:
        raise InputError(
            f"the trace of action {action} in {state} does not end on {after}; "
            f"run mancala_env.check_game({state.rules.game!r})"
        )
    free_turn = after.player == state.player and not after.is_over
    number = bin_number(pits, state.player, action)
    ending = _ending(state, action, stored) if after.is_over else None
    sweeps = hand.events[len(events) :]
    return Story(
        number, mine + action, events, sweeps, free_turn, _spares(state, action), ending, after
    )


def _trace(state: State, action: int) -> list[Event]:
    return list(game_of(state.rules).trace(state.rules, mover_view(state), action))


def _spares(state: State, action: int) -> bool:
    """Whether the move captures nothing, but would take all the rest if one pit were kept back."""
    rules, events = state.rules, _trace(state, action)
    their_row = range(rules.pits + 1, 2 * rules.pits + 1)
    if not events or events[-1].place not in their_row or any(e.kind != "drop" for e in events[1:]):
        return False
    for kept in their_row:
        hand = Hand(mover_view(state))
        hand.board[kept] += len(hand.board)
        trial = list(game_of(rules).trace(rules, tuple(hand.board), action))
        sown, taken = trial[: len(events)], trial[len(events) :]
        if sown == events and {each.kind for each in taken} == {"capture"}:
            for event in trial:
                hand.act(event)
            if [place for place in their_row if hand.board[place]] == [kept]:
                return True
    return False


def _sweep(hand: Hand, after: State) -> None:
    """The game says how many leftovers each store takes. Each has those in its own row first."""
    pits = after.rules.pits
    rows, stores = (range(pits), range(pits + 1, 2 * pits + 1)), (pits, 2 * pits + 1)
    for row, store in (*zip(rows, stores, strict=True), *zip(rows[::-1], stores, strict=True)):
        for place in row:
            if (count := min(hand.board[place], after.board[store] - hand.board[store])) > 0:
                hand.act(Event("capture", place, count, store))


def _ending(state: State, action: int, stored: int) -> str | None:
    game, without_history = game_of(state.rules), State(state.rules, state.board, state.player)
    if not without_history.play(action).is_over:
        return "The position has come back"
    if game.stops_at_majority and 2 * stored > sum(state.board):
        return f"{PLAYER_NAMES[state.player]} has more than half of the {game.stone}s"
    return None


def refusals(state: State) -> dict[int, str]:
    """Why the mover may not play each of their other pits."""
    if state.is_over:
        return {}
    illegal = set(range(state.rules.pits)) - set(state.legal_actions())
    return {action: _refusal(state, action) for action in sorted(illegal)}


def obstacle(state: State, action: int) -> Literal["empty", "starves", "falls short", "other"]:
    """What is wrong with an illegal action."""
    hand, their_row = Hand(mover_view(state)), slice(state.rules.pits + 1, -1)
    if hand.board[action] == 0:
        return "empty"
    for event in _trace(state, action):
        hand.act(event)
    if any(hand.board[their_row]):
        return "other"
    return "starves" if any(mover_view(state)[their_row]) else "falls short"


def _refusal(state: State, action: int) -> str:
    stones, opponent = f"{game_of(state.rules).stone}s", PLAYER_NAMES[1 - state.player]
    cause = {
        "empty": "is empty",
        "starves": f"would capture all of {opponent}'s {stones}, and you must leave some",
        "falls short": f"does not reach {opponent}, who has no {stones} and must be given some",
        "other": "may not be played now",
    }[obstacle(state, action)]
    return f"Bin {bin_number(state.rules.pits, state.player, action)} {cause}."


def score_at_the_limit(game: GameRecord) -> str:
    first, second = game.result()["scores"]
    low, high = sorted((first, second))
    outcome = "a draw" if low == high else f"{PLAYER_NAMES[second > first]} wins"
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
