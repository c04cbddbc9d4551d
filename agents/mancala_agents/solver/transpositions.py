"""The transposition table, which threads share without locks.

An entry is one int64, so it is never seen half written. A position's rank is scrambled by a
bijection; part of the result picks the bucket and the entry keeps all the rest, so two positions
are never confused.

    bits 0-7 least secured | 8-15 most secured | 16-18 best action | 19-23 effort | 24-59 tag
"""

import numpy as np

from mancala_env.arrays import Integers
from mancala_env.compiled.hashing import scramble
from mancala_env.compiled.intrinsics import load_shared, store_shared
from mancala_env.compiled.jit import inlined

_WAYS = 4  # Entries in a bucket, which lies within one cache line.
_TAG_BITS = 36
_TAG_MASK = (1 << _TAG_BITS) - 1
_MOST_BITS = 63 - _TAG_BITS + 2  # Keys reach no further than this many entries: 4 GiB.
UNKNOWN = 255 << 8
NO_KEY = -1


def useful_bytes(stones_beyond: int) -> int:
    """For one position that far beyond the endgame table. A larger table is slower to look in."""
    return 1 << (9 + max(stones_beyond, 0) * 2 // 3)


def entry_count(most_bytes: int) -> int:
    return 1 << min(max((most_bytes // 8).bit_length() - 1, 15), _MOST_BITS)


def new_table(size: int) -> Integers:
    spare = np.zeros(size + 8, np.int64)
    start = -spare.ctypes.data % 64 // 8
    return spare[start : start + size]


@inlined
def key_of(entries: Integers, rank: int) -> int:
    """`NO_KEY` for a rank too large to be told from others, which is then never stored."""
    limit = min(len(entries) // _WAYS, 1 << 22) << _TAG_BITS
    return scramble(rank) & ((1 << 63) - 1) if rank < limit else NO_KEY


@inlined
def bucket_of(entries: Integers, key: int) -> int:
    return ((key >> _TAG_BITS) * _WAYS) & (len(entries) - 1)


@inlined
def probe(entries: Integers, key: int) -> int:
    bucket, found = bucket_of(entries, key), 0
    for way in range(_WAYS):
        entry = load_shared(entries, bucket + way)
        found = max(found, entry & -int(entry >> 24 == key & _TAG_MASK))
    return found if (found != 0) & (key != NO_KEY) else UNKNOWN


@inlined
def least(entry: int) -> int:
    return entry & 255


@inlined
def most(entry: int) -> int:
    return (entry >> 8) & 255


@inlined
def best_action(entry: int) -> int:
    """-1 unless some action has been proved to secure something."""
    return (entry >> 16) & 7 if least(entry) else -1


@inlined
def store(entries: Integers, key: int, low: int, high: int, action: int, nodes: int) -> None:
    """Tighten the position's entry, or else replace the one that took the least effort."""
    if key == NO_KEY:
        return
    effort = min(int(np.float64(nodes).view(np.int64) >> 52) - 1022, 31)  # Its number of bits.
    bucket, tag, cheapest = bucket_of(entries, key), key & _TAG_MASK, 1 << 8
    for way in range(_WAYS):  # Arithmetic in place of branches, which would be mispredicted.
        entry = load_shared(entries, bucket + way)
        price = (((entry >> 19) & 31) + 1) & -int(entry >> 24 != tag)
        cheapest = min(cheapest, price * _WAYS + way)
    slot = bucket + cheapest % _WAYS
    entry = load_shared(entries, slot)
    if (entry >> 24 == tag) & (entry != 0):
        if least(entry) >= low:
            low, action = least(entry), (entry >> 16) & 7
        high, effort = min(high, most(entry)), max(effort, (entry >> 19) & 31)
    store_shared(entries, slot, low | high << 8 | action << 16 | effort << 19 | tag << 24)
