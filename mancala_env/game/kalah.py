"""Kalah, in all its variants. `own` is the mover's side and `other` the opponent's.

The options travel as bits of one integer, so every variant runs the same machine code.
"""

from collections.abc import Sequence

from mancala_env.compiled.jit import inlined
from mancala_env.compiled.sides import (
    Side,
    added,
    blank,
    emptied,
    is_empty,
    occupied,
    sown,
    stones_at,
    stones_in_play,
)
from mancala_env.game.definition import Game, Variant
from mancala_env.game.packed import Moved, Packed, lap_code, pit_count, whole_laps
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
    return int(
        rules.pits
        | sow_store << _SOW_STORE
        | (rules.empty_capture is not False) << _EMPTY_CAPTURE
        | bool(rules.capturer_stays) << _CAPTURER_STAYS
        | (rules.leftovers == "finisher") << _FINISHER_TAKES
        | (rules.free_turns is not False and sow_store) << _FREE_TURNS
        | (rules.ends == "mover") << _MOVER_ENDS
        | lap_code(2 * rules.pits + sow_store)
    )


@inlined
def _option(rules: Packed, bit: int) -> int:
    """1 if the option is on, or else 0."""
    return (rules.code >> bit) & 1


@inlined
def legal(rules: Packed, own: Side, other: Side) -> Side:
    is_over = is_empty(other) & (_option(rules, _MOVER_ENDS) == 0)
    return blank(own) if is_over else occupied(own)


@inlined
def _sow(rules: Packed, own: Side, other: Side, action: int) -> tuple[Side, Side, int, int]:
    """Return both sides, the stones stored, and the last stone's place on the lap.

    Places count from the mover's pit 0, through their store if it is sown, to the other side.
    """
    pits = pit_count(rules)
    store = _option(rules, _SOW_STORE)
    reach = (action & 15) + stones_at(own, action)  # The `&` tells LLVM that this is small.
    laps = whole_laps(rules, reach)
    last = reach - laps * (2 * pits + store)
    own = sown(emptied(own, action), pits, laps, action + 1, min(last + 1, pits))
    other = sown(other, pits, laps, 0, max(last + 1 - pits - store, 0))
    passes_of_the_store = laps + (last >= pits)
    return own, other, passes_of_the_store * store, last


@inlined
def capture(rules: Packed, own: Side, other: Side, last: int) -> tuple[Side, Side, int]:
    """Return both sides and the stones captured, after a sowing that ended on place `last`."""
    pits = pit_count(rules)
    pit = min(last, pits - 1)
    across = pits - 1 - pit
    facing = stones_at(other, across)
    # Arithmetic in place of branches, which random play would mispredict. Each of these is 0 or 1.
    allowed = (facing > 0) | _option(rules, _EMPTY_CAPTURE)
    captures = (last < pits) & (stones_at(own, pit) == 1) & allowed
    capturer = captures & ~_option(rules, _CAPTURER_STAYS)
    taken = facing * captures
    return added(own, pit, -capturer), added(other, across, -taken), taken + capturer


@inlined
def _sweep(rules: Packed, own: Side, other: Side) -> tuple[int, int]:
    """Return the stones that go to each store once a side is empty."""
    left = stones_in_play(own, other)
    mover_takes = is_empty(own) == (_option(rules, _FINISHER_TAKES) == 1)
    kept = left & -int(mover_takes)  # With no branch.
    return kept, left - kept


@inlined
def finish(rules: Packed, own: Side, other: Side, gained: int, last: int) -> Moved:
    """Pass the turn on, or keep it, or end the game."""
    again = (last == pit_count(rules)) & (_option(rules, _FREE_TURNS) == 1)
    if is_empty(own) or is_empty(other):  # noqa: SIM102  (Asking this rare thing first is quicker.)
        if not _option(rules, _MOVER_ENDS) or is_empty(own if again else other):
            kept, given = _sweep(rules, own, other)
            return blank(own), blank(other), gained + kept, given, False
    return own if again else other, other if again else own, gained, 0, again


@inlined
def _move(rules: Packed, own: Side, other: Side, action: int) -> Moved:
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
