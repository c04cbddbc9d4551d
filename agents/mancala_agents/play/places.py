"""The places of a board. A *place* is an index into `State.board`.

A's pits come first, then A's store, B's pits and B's store. People know a pit by its *bin*, which
counts from 1 and leaves out the stores.
"""


def row_of(pits: int, seat: int) -> range:
    first = seat * (pits + 1)
    return range(first, first + pits)


def store_of(pits: int, seat: int) -> int:
    return seat * (pits + 1) + pits


def owner_of(pits: int, place: int) -> int:
    return place // (pits + 1)


def is_store(pits: int, place: int) -> bool:
    return place % (pits + 1) == pits


def bin_at(pits: int, place: int) -> int:
    return place + 1 if owner_of(pits, place) == 0 else place
