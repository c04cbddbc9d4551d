"""The solver's transposition table: proved bounds on the stones that a position's mover secures.

An entry is one int64, so threads share the table without locks and never see half an entry. A
position's key is its rank, scrambled by a bijection. The key's upper bits pick a bucket, and the
entry keeps the others as its *tag*, so two positions are never confused. An entry's *effort* is the
number of bits in the count of nodes that it took.

    bits 0-7 lower bound | 8-15 upper bound | 16-18 best action | 19-23 effort | 24-59 tag

The kernels here use arithmetic in place of branches on purpose. Those would often be mispredicted.
"""

import numpy as np

from mancala_env.arrays import Integers
from mancala_env.compiled.hashing import scramble
from mancala_env.compiled.intrinsics import load_shared, store_shared
from mancala_env.compiled.jit import inlined

NO_KEY = -1
NO_ACTION = -1

_UPPER_SHIFT, _ACTION_SHIFT, _EFFORT_SHIFT, _TAG_SHIFT = 8, 16, 19, 24
_BOUND_MASK, _ACTION_MASK, _MOST_EFFORT = 255, 7, 31
_TAG_BITS = 36
_TAG_MASK = (1 << _TAG_BITS) - 1
_KEY_MASK = (1 << 63) - 1
_EMPTY = 0
_UNKNOWN = _BOUND_MASK << _UPPER_SHIFT  # An entry with the widest bounds.

_WAYS = 4  # Entries in a bucket, which lies within one cache line.
_ENTRY_BYTES, _CACHE_LINE_BYTES = 8, 64
_FEWEST_ENTRIES = 1 << 15
_MOST_ENTRIES = _WAYS << (63 - _TAG_BITS)  # Keys reach no further. This is 4 GiB.
_FIRST_INEXACT_RANK = 1 << 58  # See `ranking.terms`.


def useful_bytes(stones_beyond: int) -> int:
    """For one position that far beyond the endgame table. A larger table is slower to look in."""
    return 1 << (9 + max(stones_beyond, 0) * 2 // 3)


def entry_count(most_bytes: int) -> int:
    """The largest power of two that fits."""
    entries = min(max(most_bytes // _ENTRY_BYTES, _FEWEST_ENTRIES), _MOST_ENTRIES)
    return 1 << (entries.bit_length() - 1)


def new_table(entries: int) -> Integers:
    """An empty table that starts on a cache line."""
    padded = np.zeros(entries + _CACHE_LINE_BYTES // _ENTRY_BYTES, np.int64)
    start = -padded.ctypes.data % _CACHE_LINE_BYTES // _ENTRY_BYTES
    return padded[start : start + entries]


@inlined
def key_of(table: Integers, rank: int) -> int:
    """`NO_KEY` for a rank too large to be told from others, which is then never stored."""
    buckets = len(table) // _WAYS
    limit = min(buckets, _FIRST_INEXACT_RANK >> _TAG_BITS) << _TAG_BITS
    return scramble(rank) & _KEY_MASK if rank < limit else NO_KEY


@inlined
def bucket_of(table: Integers, key: int) -> int:
    """The index of the bucket's first entry."""
    return ((key >> _TAG_BITS) * _WAYS) & (len(table) - 1)


@inlined
def probe(table: Integers, key: int) -> int:
    """The position's entry, or one that says nothing."""
    bucket = bucket_of(table, key)
    found = _EMPTY
    for way in range(_WAYS):
        entry = load_shared(table, bucket + way)
        found = max(found, entry & -int(_matches(entry, key)))  # The entry if it matches, else 0.
    return found if (found != _EMPTY) & (key != NO_KEY) else _UNKNOWN


@inlined
def store(table: Integers, key: int, lower: int, upper: int, action: int, nodes: int) -> None:
    """Tighten the position's entry, or else replace the one that took the least effort."""
    if key == NO_KEY:
        return
    effort = min(_bit_length(nodes), _MOST_EFFORT)
    slot = _slot_to_write(table, key)
    old = load_shared(table, slot)
    if _matches(old, key) & (old != _EMPTY):
        if lower_bound(old) >= lower:
            lower = lower_bound(old)
            action = _action(old)
        upper = min(upper, upper_bound(old))
        effort = max(effort, _effort(old))
    store_shared(table, slot, _pack_entry(key, lower, upper, action, effort))


@inlined
def _slot_to_write(table: Integers, key: int) -> int:
    bucket = bucket_of(table, key)
    cheapest = (_MOST_EFFORT + 2) * _WAYS  # A cost, with its way as the remainder.
    for way in range(_WAYS):
        entry = load_shared(table, bucket + way)
        cost = (_effort(entry) + 1) & -int(not _matches(entry, key))  # 0 for the position's own.
        cheapest = min(cheapest, cost * _WAYS + way)
    return bucket + cheapest % _WAYS


@inlined
def _bit_length(number: int) -> int:
    """Read from the exponent of a float. The number must be above 0."""
    return int(np.float64(number).view(np.int64) >> 52) - 1022


@inlined
def _pack_entry(key: int, lower: int, upper: int, action: int, effort: int) -> int:
    return (
        lower
        | upper << _UPPER_SHIFT
        | action << _ACTION_SHIFT
        | effort << _EFFORT_SHIFT
        | (key & _TAG_MASK) << _TAG_SHIFT
    )


@inlined
def lower_bound(entry: int) -> int:
    return entry & _BOUND_MASK


@inlined
def upper_bound(entry: int) -> int:
    return (entry >> _UPPER_SHIFT) & _BOUND_MASK


@inlined
def best_action(entry: int) -> int:
    """`NO_ACTION` unless some action has been proved to secure something."""
    return _action(entry) if lower_bound(entry) else NO_ACTION


@inlined
def _action(entry: int) -> int:
    return (entry >> _ACTION_SHIFT) & _ACTION_MASK


@inlined
def _effort(entry: int) -> int:
    return (entry >> _EFFORT_SHIFT) & _MOST_EFFORT


@inlined
def _matches(entry: int, key: int) -> bool:
    return entry >> _TAG_SHIFT == key & _TAG_MASK
