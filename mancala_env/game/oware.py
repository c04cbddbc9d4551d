"""Oware under the tournament (Abapa) rules, and Awari as Romein and Bal solved it.

They sow and capture alike, and differ in what may be done to a nearly empty row and in how they
end. `own` is the mover's side and `other` the opponent's.
"""

from collections.abc import Sequence
from itertools import cycle, islice

from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.sides import (
    Side,
    added,
    any_pit_holds_four,
    blank,
    emptied,
    is_empty,
    occupied,
    reaching_beyond,
    selected,
    sown,
    stones_at,
    stones_on,
    twos_and_threes_before,
    without,
)
from mancala_env.game.definition import Game, Variant
from mancala_env.game.packed import Moved, Packed, lap_code, pit_count, whole_laps
from mancala_env.game.trace import Event, Hand

# What the heuristic makes of these, in seeds.
_EXPOSED_PIT = 0.25
_MOVE_IN_HAND = 0.125


def _code(rules: Variant) -> int:
    return rules.pits | lap_code(2 * rules.pits - 1)


@inlined
def _sow(rules: Packed, own: Side, other: Side, action: int) -> tuple[Side, Side, Side]:
    """Return both sides, and the part of `other` that the last seed would capture."""
    pits = pit_count(rules)
    seeds = stones_at(own, action)
    laps = whole_laps(rules, seeds - 1)
    end = action + 1 + seeds - laps * (2 * pits - 1)  # The place after the last one sown.
    reached = min(max(end - pits, 0), pits)  # The opponent's pits that the last lap covers.
    own = sown(emptied(own, action), pits, laps, action + 1, min(end, pits))
    own = sown(own, pits, 0, 0, max(end - 2 * pits, 0))
    other = sown(other, pits, laps, 0, reached)
    captured = selected(end <= 2 * pits, twos_and_threes_before(other, reached), blank(other))
    return emptied(own, action), other, captured  # Laps skip the pit that was lifted.


@inlined
def _oware_legal(rules: Packed, own: Side, other: Side) -> Side:
    return reaching_beyond(own, pit_count(rules)) if is_empty(other) else occupied(own)


@inlined
def _oware_move(rules: Packed, own: Side, other: Side, action: int) -> Moved:
    own, other, captured = _sow(rules, own, other, action)
    if captured == other:  # Taking the whole row takes nothing.
        captured = blank(other)
    other = without(other, captured)
    gained = stones_on(captured)
    given = 0
    if is_empty(_oware_legal(rules, other, own)):
        gained += stones_on(own)
        given = stones_on(other)
        own = other = blank(own)
    return other, own, gained, given, False  # One `return`, so that LLVM can vectorise callers.


@inlined
def _awari_legal(rules: Packed, own: Side, other: Side) -> Side:
    if any_pit_holds_four(other):  # Such a pit survives any move.
        return occupied(own)
    sparing = blank(own)
    for action in range(pit_count(rules)):
        if stones_at(own, action):
            _, after, captured = _sow(rules, own, other, action)
            sparing = added(sparing, action, int(after != captured))
    return occupied(own) if is_empty(sparing) else sparing


@inlined
def _awari_move(rules: Packed, own: Side, other: Side, action: int) -> Moved:
    own, other, captured = _sow(rules, own, other, action)
    rest = own if other == captured else blank(own)
    gained = stones_on(captured) + stones_on(rest)
    return without(other, captured), without(own, rest), gained, 0, False


def _awari_trace(rules: Variant, board: Sequence[int], action: int) -> list[Event]:
    pits = rules.pits
    hand = Hand(board)
    place = action
    lap = [*range(action + 1, pits), *range(pits + 1, 2 * pits + 1), *range(action)]
    hand.lift(action)
    for place in islice(cycle(lap), hand.stones):
        hand.drop(place)
    while place > pits and hand.board[place] in (2, 3):
        hand.capture(place)
        place -= 1
    return hand.events


def _oware_trace(rules: Variant, board: Sequence[int], action: int) -> list[Event]:
    """As in Awari, except that a move which would take the whole row captures nothing."""
    events = _awari_trace(rules, board, action)
    hand = Hand(board)
    for event in events:
        hand.act(event)
    if any(hand.board[rules.pits + 1 : -1]):
        return events
    return [event for event in events if event.kind != "capture"]


@kernel
def _outlook(rules: Packed, theirs: Side, mine: Side, again: bool) -> float:
    """Leave no pit of 1 or 2 within the opponent's reach, and keep moves that feed nothing."""
    largest = exposed = 0
    for action in range(pit_count(rules)):
        if stones_at(theirs, action):
            _, _, part = _sow(rules, theirs, mine, action)
            captured = stones_on(part)
            largest = max(largest, captured)
            exposed += captured > 0
    in_hand = stones_on(without(occupied(mine), reaching_beyond(mine, pit_count(rules))))
    return _MOVE_IN_HAND * in_hand - _EXPOSED_PIT * exposed - largest


def _sowing_in_words(rules: Variant) -> list[str]:
    return [
        "To move, lift all the seeds from one of your pits, and sow them one at a time.",
        f"They go up your row to pit {rules.pits}, along the opponent's row from their pit 1, and "
        "round again.",
        "Both stores are skipped, and so is the pit that you emptied.",
        "If the last seed brings a pit of the opponent to 2 or 3, those seeds go to your store.",
        "So do those in each pit before it in that row, for as long as each holds 2 or 3.",
        "The turn passes after every move.",
    ]


def _oware_words(rules: Variant) -> list[str]:
    return [
        *_sowing_in_words(rules),
        "A move that would capture all the opponent's seeds captures nothing.",
        "If the opponent's row is empty, you must sow seeds into it.",
        "The game ends when the player to move has no legal move, when a store holds more than "
        "half of the seeds, or when a position comes back with the same player to move.",
        "Each player then takes the seeds in their own row.",
    ]


def _awari_words(rules: Variant) -> list[str]:
    return [
        *_sowing_in_words(rules),
        "You must choose a move that leaves the opponent some seeds, if you have one.",
        "If you have none, any move ends the game, and you take all the seeds in play.",
        "The game also ends when a position comes back with the same player to move.",
        "The seeds in play then count for neither player.",
    ]


OWARE = Game(
    "oware",
    _oware_legal,
    _oware_move,
    _oware_trace,
    words=_oware_words,
    outlook=_outlook,
    code=_code,
    on_repetition="take leftovers",
    stops_at_majority=True,
    unsolvable="Oware's exact values depend on the game's history. Its close relative Awari "
    "(--rules awari) has exact values.",
    stone="seed",
    vectorises=True,
)
AWARI = Game(
    "awari",
    _awari_legal,
    _awari_move,
    _awari_trace,
    words=_awari_words,
    outlook=_outlook,
    code=_code,
    on_repetition="stop",
    stone="seed",
)
