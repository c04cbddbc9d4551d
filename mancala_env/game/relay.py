"""Congkak and Avalanche: Kalah with relays.

A last stone that falls in an occupied pit is lifted with all the others there, and sown on. Every
lap feeds the mover's store, so a move always ends. The packed rules are Kalah's.
"""

from collections.abc import Sequence

from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.sides import Side, emptied, sown, stones_at, stones_on
from mancala_env.game import kalah
from mancala_env.game.definition import Game, Variant
from mancala_env.game.heuristics import eager_turn, two_turns
from mancala_env.game.packed import Moved, Packed, pit_count, whole_laps
from mancala_env.game.trace import Event, Hand

_ROW_WORTH = 0.25  # Of a stone in one's own row, for the heuristic.


@inlined
def _sow(rules: Packed, own: Side, other: Side, action: int) -> tuple[Side, Side, int, int]:
    """As Kalah's, with all the relays."""
    pits = pit_count(rules)
    last = action
    hand = stones_at(own, action)
    stored = 0
    while True:
        lifted = last
        if lifted < pits:
            own = emptied(own, lifted)
        else:
            other = emptied(other, lifted - pits - 1)
        laps = whole_laps(rules, lifted + hand)
        last = lifted + hand - laps * (2 * pits + 1)
        own = sown(own, pits, laps, min(lifted + 1, pits), min(last + 1, pits))
        other = sown(other, pits, laps, max(lifted - pits, 0), max(last - pits, 0))
        stored += laps + (last >= pits) - (lifted > pits)
        if last == pits:
            return own, other, stored, last
        hand = stones_at(own, last) if last < pits else stones_at(other, last - pits - 1)
        if hand <= 1:
            return own, other, stored, last


@inlined
def _congkak_move(rules: Packed, own: Side, other: Side, action: int) -> Moved:
    own, other, stored, last = _sow(rules, own, other, action)
    own, other, captured = kalah.capture(rules, own, other, last)
    return kalah.finish(rules, own, other, stored + captured, last)


@inlined
def _avalanche_move(rules: Packed, own: Side, other: Side, action: int) -> Moved:
    own, other, stored, last = _sow(rules, own, other, action)
    return kalah.finish(rules, own, other, stored, last)


def _relay(rules: Variant, hand: Hand, place: int) -> int:
    while True:
        place = kalah.sow_by_hand(hand, place, sow_store=True)
        if place == rules.pits or hand.board[place] == 1:
            return place


def _congkak_trace(rules: Variant, board: Sequence[int], action: int) -> list[Event]:
    hand = Hand(board)
    kalah.capture_by_hand(rules, hand, _relay(rules, hand, action))
    return hand.events


def _avalanche_trace(rules: Variant, board: Sequence[int], action: int) -> list[Event]:
    hand = Hand(board)
    _relay(rules, hand, action)
    return hand.events


@kernel
def _congkak_outlook(rules: Packed, own: Side, other: Side, again: bool) -> float:
    """Relays make long turns, so try each way to go on, and weigh the opponent's whole reply."""
    if not again:
        return two_turns(rules, own, other, False)
    best = -1000.0
    for action in range(pit_count(rules)):
        if stones_at(own, action):
            mine, theirs, gained, given, more = _congkak_move(rules, own, other, action)
            best = max(best, gained - given + two_turns(rules, mine, theirs, more))
    return best


@kernel
def _avalanche_outlook(rules: Packed, own: Side, other: Side, again: bool) -> float:
    """Chain free turns, deny them, and keep stones at home, where nothing can capture them."""
    worth = 0
    if again:
        own, other, worth = eager_turn(rules, own, other)
    mine, theirs, reply = eager_turn(rules, own, other)
    return worth - reply + _ROW_WORTH * (stones_on(mine) - stones_on(theirs))


def _words(rules: Variant, in_empty_pit: list[str]) -> list[str]:
    return [
        *kalah.sowing_in_words(rules, sow_store=True),
        "If the last stone lands in a pit that already held stones, in either row, lift them all "
        "and sow on from there.",
        "If the last stone lands in your store, you move again.",
        "If it lands in an empty pit, your turn ends.",
        *in_empty_pit,
        *kalah.ending_in_words(rules),
    ]


CONGKAK = Game(
    "congkak",
    kalah.legal,
    _congkak_move,
    _congkak_trace,
    pits=7,
    stones=7,
    options={"empty_capture": (True, False), "ends": ("mover", "either")},
    outlook=_congkak_outlook,
    words=lambda rules: _words(rules, kalah.capture_in_words(rules)),
    can_cycle=lambda rules: False,
    code=kalah.code,
)
AVALANCHE = Game(
    "avalanche",
    kalah.legal,
    _avalanche_move,
    _avalanche_trace,
    options={"ends": ("either", "mover")},
    outlook=_avalanche_outlook,
    words=lambda rules: _words(rules, ["Nothing is ever captured."]),
    can_cycle=lambda rules: False,
    code=kalah.code,
)
