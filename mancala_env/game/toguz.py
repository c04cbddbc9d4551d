"""Toguz Kumalak, and Bestemshe, which is the same game on a small board with no tuzdyk.

A tuzdyk is a closed pit in the row of its owner's opponent. `own` is the mover's side and `other`
the opponent's.
"""

from collections.abc import Sequence
from dataclasses import replace

from mancala_env.arrays import CLOSED
from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.masks import first_action
from mancala_env.compiled.sides import (
    Side,
    cleared,
    closed,
    closed_pits,
    emptied,
    is_closed,
    is_empty,
    occupied,
    selected,
    sown,
    stones_at,
    stones_on,
)
from mancala_env.game.definition import ClosedPits, Game, Variant
from mancala_env.game.packed import Moved, Packed, lap_code, pit_count, whole_laps
from mancala_env.game.trace import Event, Hand

_TUZDYKS_ALLOWED = 1 << 4  # In `rules.code`.
_MAKES_A_TUZDYK = 3

# What the heuristic makes of these, in stones.
_TUZDYK_WORTH = 0.1  # For each stone in play.
_ROW_WORTH = 0.1  # For each stone in one's own row.


def _has_tuzdyks(rules: Variant) -> bool:
    """Bestemshe lacks the option."""
    return bool(rules.tuzdyk)


def _code(rules: Variant) -> int:
    tuzdyks = _TUZDYKS_ALLOWED if _has_tuzdyks(rules) else 0
    return rules.pits | tuzdyks | lap_code(2 * rules.pits)


@inlined
def _legal(rules: Packed, own: Side, other: Side) -> Side:
    return occupied(own)


@inlined
def _sow(rules: Packed, own: Side, other: Side, action: int) -> tuple[Side, Side, int]:
    """Return both sides, and the last stone's place. Places count on from the mover's pit 0."""
    pits = pit_count(rules)
    stones = stones_at(own, action)
    first = action + (stones == 1)
    reach = (first + stones - 1) & 511  # The `&` tells LLVM that this is small.
    laps = whole_laps(rules, reach)
    last = reach - laps * 2 * pits
    own = sown(emptied(own, action), pits, laps, first, min(last + 1, pits))
    other = sown(other, pits, laps, 0, max(last + 1 - pits, 0))
    return own, other, last


@inlined
def _drained(side: Side) -> tuple[Side, int]:
    """The side without the stones that fell into its tuzdyk, and their number."""
    if not closed_pits(side):
        return side, 0
    tuzdyk = first_action(closed_pits(side))
    return emptied(side, tuzdyk), stones_at(side, tuzdyk)


@inlined
def _may_become_tuzdyk(rules: Packed, own: Side, other: Side, pit: int) -> bool:
    """`pit` is one of the opponent's."""
    allowed = (rules.code & _TUZDYKS_ALLOWED != 0) & (closed_pits(other) == 0)
    return allowed & (pit != pit_count(rules) - 1) & (not is_closed(own, pit))


@inlined
def _move(rules: Packed, own: Side, other: Side, action: int) -> Moved:
    own, other, last = _sow(rules, own, other, action)
    own, given = _drained(own)
    other, gained = _drained(other)

    # No branches here, which random play would mispredict. In the mover's own row the count is 0.
    pit = max(last - pit_count(rules), 0)
    count = stones_at(other, pit) * (last >= pit_count(rules))
    makes_tuzdyk = (count == _MAKES_A_TUZDYK) & _may_become_tuzdyk(rules, own, other, pit)
    captures = ((count > 0) & (count & 1 == 0)) | makes_tuzdyk
    other = selected(captures, emptied(other, pit), other)
    other = selected(makes_tuzdyk, closed(other, pit), other)
    gained += count * captures

    if is_empty(other):
        gained += stones_on(own)
        own = cleared(own)
    return other, own, gained, given, False


def _trace(rules: Variant, board: Sequence[int], action: int) -> list[Event]:
    pits = rules.pits
    own_store, their_store = pits, 2 * pits + 1
    lap = [*range(pits), *range(pits + 1, their_store)]
    hand = Hand(board)
    hand.lift(action)
    step = action + 1 if hand.stones == 1 else action
    while hand.stones:
        place = lap[step % len(lap)]
        if hand.board[place] == CLOSED:
            hand.drop(place, their_store if place < pits else own_store)
        else:
            hand.drop(place)
        step += 1

    if place > pits and hand.board[place] != CLOSED:
        if hand.board[place] % 2 == 0:
            hand.capture(place)
        elif hand.board[place] == _MAKES_A_TUZDYK and _may_close(rules, board, place - pits - 1):
            hand.capture(place)
            hand.close(place)
    return hand.events


def _may_close(rules: Variant, board: Sequence[int], pit: int) -> bool:
    has_one_already = CLOSED in board[rules.pits + 1 :]
    is_last = pit == rules.pits - 1
    return _has_tuzdyks(rules) and not (has_one_already or is_last or board[pit] == CLOSED)


def _fault_in_tuzdyks(rules: Variant, board: Sequence[int]) -> str | None:
    rows = list(board[: rules.pits]), list(board[rules.pits + 1 : -1])
    if any(row.count(CLOSED) > 1 for row in rows):
        return "a row holds at most one tuzdyk"
    if any(row[-1] == CLOSED for row in rows):
        return "the last pit of a row cannot be a tuzdyk"
    if (CLOSED, CLOSED) in zip(*rows, strict=True):
        return "the two tuzdyks cannot be equally far along their rows"
    return None


@inlined
def _holdings(mine: Side, theirs: Side) -> float:
    """What the board favours the owner of `mine` by. A tuzdyk gathers stones all game long."""
    tuzdyks = int(closed_pits(theirs) != 0) - int(closed_pits(mine) != 0)
    in_play = stones_on(mine) + stones_on(theirs)
    return _TUZDYK_WORTH * tuzdyks * in_play + _ROW_WORTH * (stones_on(mine) - stones_on(theirs))


@kernel
def _outlook(rules: Packed, theirs: Side, mine: Side, again: bool) -> float:
    """Leave no large odd pit within reach, make a tuzdyk and deny one, and keep stones at home."""
    if is_empty(theirs):
        return 0.0
    worst = 1000.0
    for action in range(pit_count(rules)):
        if stones_at(theirs, action):
            my_row, their_row, lost, won, _ = _move(rules, theirs, mine, action)
            worst = min(worst, won - lost + _holdings(my_row, their_row))
    return worst


def _words(rules: Variant) -> list[str]:
    sowing = [
        "To move, lift all the stones from one of your pits, and sow them one at a time.",
        "The first stone goes back into that pit. A stone that was alone goes to the next instead.",
        f"They go up your row to pit {rules.pits}, along the opponent's row from their pit 1, and "
        "round again.",
        "Both stores are skipped.",
        "If the last stone brings a pit of the opponent to an even number, those stones go to your "
        "store.",
    ]
    tuzdyks = [
        "If it brings such a pit to exactly 3, those stones go to your store, and the pit becomes "
        "your tuzdyk.",
        "But nothing happens if you have a tuzdyk already, if that pit is the last of their "
        "row, or if it is as far along their row as their tuzdyk is along yours.",
        "Every stone that falls into a tuzdyk goes at once to its owner's store, whoever sows.",
        "A tuzdyk is marked X. It lasts for the whole game, and cannot be played.",
    ]
    ending = [
        "The turn passes after every move.",
        "The game ends when the player to move has no stones in their row, or when a store holds "
        "more than half of the stones.",
        "Each player then takes the stones in their own row.",
    ]
    return [*sowing, *tuzdyks, *ending] if _has_tuzdyks(rules) else [*sowing, *ending]


TOGUZ = Game(
    "toguz",
    _legal,
    _move,
    _trace,
    pits=9,
    stones=9,
    options={"tuzdyk": (True, False)},
    outlook=_outlook,
    words=_words,
    stops_at_majority=True,
    closed_pits=ClosedPits(
        name="tuzdyk",
        meaning="Stones that fall into a tuzdyk go to the store of the player across the board.",
        occur=_has_tuzdyks,
        fault=_fault_in_tuzdyks,
    ),
    code=_code,
    vectorises=True,
)
BESTEMSHE = replace(TOGUZ, name="bestemshe", pits=5, stones=5, options={}, closed_pits=None)
