"""Kalah, in all its variants. `own` is the mover's side and `other` the opponent's.

The options travel as bits of one integer, so every variant runs the same machine code.
"""

from collections.abc import Sequence

from mancala_env.compiled.intrinsics import wrapping_add
from mancala_env.compiled.jit import inlined
from mancala_env.compiled.sides import occupied, one_each, stones_at, stones_on
from mancala_env.game.definition import Game, Variant
from mancala_env.game.packed import Moved, Packed, pit_count
from mancala_env.game.trace import Event, Hand

# The bit of `rules.code` that holds each option.
_SOW_STORE = 4
_EMPTY_CAPTURE = 5
_CAPTURER_STAYS = 6
_FINISHER_TAKES = 7
_FREE_TURNS = 8
_MOVER_ENDS = 9


def code(rules: Variant) -> int:
    """The relay games lack some of the options, which are then None and play as by default."""
    sow_store = rules.sow_store is not False
    lap_reciprocal = (1 << 16) // (2 * rules.pits + sow_store) + 1  # Spares each move a division.
    return int(
        rules.pits
        | sow_store << _SOW_STORE
        | (rules.empty_capture is not False) << _EMPTY_CAPTURE
        | bool(rules.capturer_stays) << _CAPTURER_STAYS
        | (rules.leftovers == "finisher") << _FINISHER_TAKES
        | (rules.free_turns is not False and sow_store) << _FREE_TURNS
        | (rules.ends == "mover") << _MOVER_ENDS
        | lap_reciprocal << 16
    )


@inlined
def legal(rules: Packed, own: int, other: int) -> int:
    return occupied(own) if other | (rules.code & 1 << _MOVER_ENDS) else 0


@inlined
def _sow(rules: Packed, own: int, other: int, action: int) -> tuple[int, int, int, int]:
    """Return both sides, the stones stored, and the last stone's place on the lap.

    Places count from the mover's pit 0, through their store if it is sown, to the other side.
    """
    pits = pit_count(rules)
    store = (rules.code >> _SOW_STORE) & 1
    # The two masks change nothing, but tell LLVM that narrow multiplications will do.
    reach = (action & 7) + stones_at(own, action)
    laps = (reach * ((rules.code >> 16) & 0xFFFF)) >> 16
    last = reach - laps * (2 * pits + store)
    # Sow from place 0 to the last place, less the places up to the pit that was lifted.
    full_laps = laps * one_each(pits)
    sown_here = full_laps + one_each(min(last + 1, pits)) - one_each(action + 1)
    sown_there = full_laps + one_each(max(last + 1 - pits - store, 0))
    own = wrapping_add(own & ~(255 << (8 * action)), sown_here)
    return own, wrapping_add(other, sown_there), -store & (laps + (last >= pits)), last


@inlined
def capture(rules: Packed, own: int, other: int, last: int) -> tuple[int, int, int]:
    """Return both sides and the stones captured, after a sowing that ended on place `last`."""
    pits = pit_count(rules)
    pit = min(last, pits - 1)
    across = pits - 1 - pit
    facing = stones_at(other, across)
    allowed = (facing > 0) | ((rules.code >> _EMPTY_CAPTURE) & 1)
    # Arithmetic in place of branches, which random play would mispredict.
    captures = (last < pits) & (stones_at(own, pit) == 1) & allowed
    capturer = captures & ~(rules.code >> _CAPTURER_STAYS)
    taken = facing * captures
    return own ^ (capturer << (8 * pit)), other ^ (taken << (8 * across)), taken + capturer


@inlined
def _sweep(rules: Packed, own: int, other: int) -> tuple[int, int]:
    """Return the stones that go to each store once a side is empty."""
    left = stones_on(own | other)
    kept = left * ((own != 0) ^ ((rules.code >> _FINISHER_TAKES) & 1 == 1))
    return kept, left - kept


@inlined
def finish(rules: Packed, own: int, other: int, gained: int, last: int) -> Moved:
    """Pass the turn on, or keep it, or end the game."""
    again = (last == pit_count(rules)) & ((rules.code >> _FREE_TURNS) & 1 == 1)
    if own == 0 or other == 0:  # noqa: SIM102  (Asking this rare thing first is quicker.)
        if (rules.code >> _MOVER_ENDS) & 1 == 0 or (own if again else other) == 0:
            kept, given = _sweep(rules, own, other)
            return 0, 0, gained + kept, given, False
    return own if again else other, other if again else own, gained, 0, again


@inlined
def _move(rules: Packed, own: int, other: int, action: int) -> Moved:
    own, other, stored, last = _sow(rules, own, other, action)
    own, other, captured = capture(rules, own, other, last)
    return finish(rules, own, other, stored + captured, last)


def sow_by_hand(hand: Hand, place: int, *, sow_store: bool) -> int:
    """Return the place where the last stone falls."""
    lap = len(hand.board) - 1  # The last place is the opponent's store.
    store = lap // 2
    hand.lift(place)
    while hand.stones:
        place = (place + 1) % lap
        if sow_store or place != store:
            hand.drop(place)
    return place


def capture_by_hand(rules: Variant, hand: Hand, last: int) -> None:
    facing = 2 * rules.pits - last
    if last < rules.pits and hand.board[last] == 1 and (hand.board[facing] or rules.empty_capture):
        if not rules.capturer_stays:
            hand.capture(last)
        hand.capture(facing)


def _trace(rules: Variant, board: Sequence[int], action: int) -> list[Event]:
    hand = Hand(board)
    last = sow_by_hand(hand, action, sow_store=rules.sow_store)
    capture_by_hand(rules, hand, last)
    return hand.events


def sowing_in_words(rules: Variant, *, sow_store: bool) -> list[str]:
    into_store = "into your store, " if sow_store else ""
    return [
        "To move, lift all the stones from one of your pits, and sow them one at a time.",
        f"They go up your row to pit {rules.pits}, {into_store}along the opponent's row from their "
        "pit 1, and round again.",
        "The opponent's store is skipped." if sow_store else "Both stores are skipped.",
    ]


def capture_in_words(rules: Variant) -> list[str]:
    facing = "" if rules.empty_capture else ", and the facing pit holds stones"
    taken = (
        "The stones in the facing pit go to your store, and your stone stays."
        if rules.capturer_stays
        else "That stone goes to your store, with any stones in the facing pit."
    )
    return [f"If the last stone lands in an empty pit of yours{facing}, you capture.", taken]


def ending_in_words(rules: Variant) -> list[str]:
    if rules.ends == "mover":
        when = "The game ends when the player to move has no stones in their row."
    else:
        when = "The game ends as soon as either row is empty."
    if rules.leftovers == "finisher":
        return [when, "The player whose row is empty then takes the stones that are left."]
    return [
        when,
        "The stones that are left then go to the store of the player whose row they are in.",
    ]


def _words(rules: Variant) -> list[str]:
    if rules.free_turns and rules.sow_store:
        turns = "If the last stone lands in your store, you move again."
    else:
        turns = "The turn passes after every move."
    return [
        *sowing_in_words(rules, sow_store=rules.sow_store),
        turns,
        *capture_in_words(rules),
        *ending_in_words(rules),
    ]


KALAH = Game(
    "kalah",
    legal,
    _move,
    _trace,
    options={
        "empty_capture": (True, False),
        "capturer_stays": (False, True),
        "leftovers": ("owner", "finisher"),
        "free_turns": (True, False),
        "sow_store": (True, False),
        "ends": ("either", "mover"),
    },
    leftovers=_sweep,
    words=_words,
    # A sown store is fed on every lap, so stones cannot go round for ever.
    can_cycle=lambda rules: not rules.sow_store,
    code=code,
    vectorises=True,
)
