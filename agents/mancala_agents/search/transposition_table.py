"""The transposition table of `master`'s search: what earlier searches found out about positions.

An entry is one int64, so threads share the table without locks and never see half an entry. The low
bits of a position's key pick its slot, and the high bits are kept in the entry as its *tag*. A new
entry always replaces the old one. Values leave out the stores, so they serve any lead.

    bits 0-15 value | 16-19 action | 20-21 bound | 22-32 depth | 33-63 tag
"""

from mancala_env.arrays import Integers
from mancala_env.compiled.intrinsics import load_shared, store_shared
from mancala_env.compiled.jit import inlined

NO_BOUND, LOWER_BOUND, UPPER_BOUND = 0, 1, 2
"""What an entry's value says of the true one. A value with both bounds is exact."""
NO_ACTION = -1
NO_ENTRY = 0
"""It reads as an entry with no bound and no action."""
MOST_DEPTH = 2047

_ACTION_SHIFT, _BOUND_SHIFT, _DEPTH_SHIFT, _TAG_SHIFT = 16, 20, 22, 33
_VALUE_OFFSET = 1 << 15  # Makes every value positive.


@inlined
def slot_of(table: Integers, key: int) -> int:
    return key & (len(table) - 1)


@inlined
def probe(table: Integers, key: int) -> int:
    """The position's entry, or `NO_ENTRY`."""
    entry: int = load_shared(table, slot_of(table, key))
    return entry if entry >> _TAG_SHIFT == key >> _TAG_SHIFT else NO_ENTRY


@inlined
def store(table: Integers, key: int, depth: int, bound: int, action: int, value: int) -> None:
    """A depth below 0 does not fit in an entry, and leaves the slot empty."""
    entry = pack_entry(key, depth, bound, action, value) if depth >= 0 else NO_ENTRY
    store_shared(table, slot_of(table, key), entry)


@inlined
def pack_entry(key: int, depth: int, bound: int, action: int, value: int) -> int:
    tag = key >> _TAG_SHIFT
    return (
        tag << _TAG_SHIFT
        | min(depth, MOST_DEPTH) << _DEPTH_SHIFT
        | bound << _BOUND_SHIFT
        | (action - NO_ACTION) << _ACTION_SHIFT
        | (value + _VALUE_OFFSET)
    )


@inlined
def value_of(entry: int) -> int:
    return (entry & 0xFFFF) - _VALUE_OFFSET


@inlined
def action_of(entry: int) -> int:
    """The best action that was found, or `NO_ACTION`."""
    return ((entry >> _ACTION_SHIFT) & 0xF) + NO_ACTION


@inlined
def has_bound(entry: int, bound: int) -> bool:
    return (entry >> _BOUND_SHIFT) & bound != 0


@inlined
def depth_of(entry: int) -> int:
    return (entry >> _DEPTH_SHIFT) & MOST_DEPTH
