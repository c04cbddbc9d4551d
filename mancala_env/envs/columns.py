"""Games stored by column, so that one vector instruction can read a field of several games.

A *table* is int64, with a row for each of `FIELDS`. A kernel works on one game at a time all the
same: `take` gives it as a record, which LLVM keeps in registers, and `put` writes it back.
"""

from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numpy.typing import NDArray

from mancala_env.arrays import Integers
from mancala_env.compiled.intrinsics import intrinsic
from mancala_env.compiled.jit import track

FIELDS = (
    "own",  # Sides and stores are as `player` sees them.
    "other",
    "stream",
    "moves",
    "paid",  # Player 0's rewards so far.
    "own_store",
    "other_store",
    "player",  # After a forfeit, the offender.
    "status",
    "last_bin",  # 0 before the first move.
)
PAID = FIELDS.index("paid")
_RECORD = np.dtype([(name, np.int64) for name in FIELDS], align=True)
_PADDING = 56  # Columns a power of two apart would crowd the cache.
Record: TypeAlias = Any

track(globals())


def new_table(count: int) -> Integers:
    return np.zeros((len(FIELDS), count + _PADDING), np.int64)


class Columns:
    """`columns[field]` is that field of every game, and may be written to."""

    def __init__(self, count: int, table: Integers) -> None:
        self.count = count
        self.table = table

    def __getitem__(self, field: str) -> Integers:
        return self.table[FIELDS.index(field), : self.count]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """A copy, with a record for each game."""
        return self.table[:, : self.count].T.copy().view(_RECORD)[:, 0]


def _places(context: Any, builder: Any, kind: Any, table: Any, game: Any, record: Any) -> Any:
    """Each field's address in the table, and in the record."""
    array = context.make_array(kind)(context, builder, table)
    width = builder.extract_value(array.shape, 1)
    word = ir.IntType(64)
    record = builder.bitcast(record, word.as_pointer())
    for field in map(word, range(len(FIELDS))):
        column = builder.gep(array.data, [builder.mul(field, width)], inbounds=True)
        yield (
            builder.gep(column, [game], inbounds=True),
            builder.gep(record, [field], inbounds=True),
        )


def _take(_: Any, table: Any, game: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        record = cgutils.alloca_once(builder, ir.ArrayType(ir.IntType(64), len(FIELDS)))
        for stored, held in _places(context, builder, table, args[0], args[1], record):
            builder.store(builder.load(stored), held)
        return builder.bitcast(record, context.get_value_type(signature.return_type))

    return (from_dtype(_RECORD)(table, types.int64), generate) if table.layout == "C" else None


def _put(_: Any, table: Any, game: Any, record: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        for stored, held in _places(context, builder, table, *args):
            builder.store(builder.load(held), stored)

    return (types.void(table, types.int64, record), generate) if table.layout == "C" else None


take = intrinsic(_take)
put = intrinsic(_put)
