"""Oware under the tournament (Abapa) rules, and Awari as Romein and Bal solved it.

They sow and capture alike, and differ in what may be done to a nearly empty row and in how they
end. `own` is the mover's side and `other` the opponent's.
"""

from collections.abc import Sequence
from itertools import cycle, islice

from mancala_env.compiled.intrinsics import wrapping_add, wrapping_mul
from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.sides import ONES, occupied, one_each, stones_at, stones_on
from mancala_env.game.definition import Game, Variant
from mancala_env.game.packed import Moved, Packed, pit_count
from mancala_env.game.trace import Event, Hand

# What the heuristic makes of these, in seeds.
_EXPOSED_PIT = 0.25
_MOVE_IN_HAND = 0.125
_PIT_NUMBERS = 0x0706050403020100


def _code(rules: Variant) -> int:
    lap_reciprocal = (1 << 16) // (2 * rules.pits - 1) + 1  # Spares each move a division.
    return rules.pits | lap_reciprocal << 16


@inlined
def _sow(rules: Packed, own: int, other: int, action: int) -> tuple[int, int, int]:
    """Return both sides, and the part of `other` that the last seed would capture."""
    pits, seeds = pit_count(rules), stones_at(own, action)
    laps = ((seeds - 1) * (rules.code >> 16)) >> 16
    end = action + 1 + seeds - laps * (2 * pits - 1)  # The place after the last one sown.
    full_laps, lifted = laps * one_each(pits), ~(255 << (8 * action))
    sown_here = one_each(min(end, pits)) - one_each(action + 1) + one_each(max(end - 2 * pits, 0))
    reached = one_each(min(max(end - pits, 0), pits))
    own = wrapping_add(own & lifted, full_laps + sown_here) & lifted
    other = wrapping_add(other, full_laps + reached)
    # A pit that holds neither 2 nor 3 shields itself and all the pits before it.
    shielded = occupied((other & ~ONES) ^ (2 * ONES)) & reached
    shielded |= shielded >> 8
    shielded |= shielded >> 16
    shielded |= shielded >> 32
    return own, other, other & wrapping_mul(reached ^ shielded, 255 * (end <= 2 * pits))


@inlined
def _feeding_pits(rules: Packed, own: int) -> int:
    pits = pit_count(rules)
    # A byte's top bit comes on where the seeds and the pit's number add up to `pits` or more.
    reach = wrapping_add(own & (127 * ONES), wrapping_add((128 - pits) * ONES, _PIT_NUMBERS))
    feeding: int = ((reach | own) >> 7) & one_each(pits)
    return feeding


@inlined
def _oware_legal(rules: Packed, own: int, other: int) -> int:
    return occupied(own) if other else _feeding_pits(rules, own)


@inlined
def _oware_move(rules: Packed, own: int, other: int, action: int) -> Moved:
    own, other, captured = _sow(rules, own, other, action)
    captured = 0 if captured == other else captured  # Taking the whole row takes nothing.
    other ^= captured
    gained, given = stones_on(captured), 0
    if _oware_legal(rules, other, own) == 0:
        own, other, gained, given = 0, 0, gained + stones_on(own), stones_on(other)
    return other, own, gained, given, False  # One `return`, so that LLVM can vectorise callers.


@inlined
def _awari_legal(rules: Packed, own: int, other: int) -> int:
    if other & ~(3 * ONES):  # A pit of four or more survives any move.
        return occupied(own)
    sparing = 0
    for action in range(pit_count(rules)):
        if stones_at(own, action):
            _, sown, captured = _sow(rules, own, other, action)
            sparing |= (sown != captured) << (8 * action)
    return sparing if sparing else occupied(own)


@inlined
def _awari_move(rules: Packed, own: int, other: int, action: int) -> Moved:
    own, other, captured = _sow(rules, own, other, action)
    rest = own if other == captured else 0  # One `return`, so that LLVM can vectorise callers.
    return other ^ captured, own ^ rest, stones_on(captured) + stones_on(rest), 0, False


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
def _outlook(rules: Packed, theirs: int, mine: int, again: bool) -> float:
    """Leave no pit of 1 or 2 within the opponent's reach, and keep moves that feed nothing."""
    largest = exposed = 0
    for action in range(pit_count(rules)):
        if stones_at(theirs, action):
            captured = stones_on(_sow(rules, theirs, mine, action)[2])
            largest = max(largest, captured)
            exposed += captured > 0
    in_hand = stones_on(occupied(mine) ^ _feeding_pits(rules, mine))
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
