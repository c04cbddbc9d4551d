"""Games stored by column, so that one vector instruction can read a field of several games.

A *table* has a row for each of `FIELDS`. A kernel works on one game at a time all the same: `take`
gives it as a record, which LLVM keeps in registers, and `put` writes it back.

A table's elements have the type of a side, so a wide table's row has two words for each game. All
the first words come before all the second ones, since LLVM cannot vectorise words that alternate.
Only the sides use their second words.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numba import from_dtype, types
from numba.core import cgutils
from numpy.typing import NDArray

from mancala_env.arrays import Integers
from mancala_env.compiled.intrinsics import intrinsic
from mancala_env.compiled.jit import track
from mancala_env.compiled.side_types import dtype_of
from mancala_env.compiled.sides import NARROW, SideType, as_words, from_words, record_type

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
_SIDES = FIELDS[:2]
_PADDING = 56  # Columns a power of two apart would crowd the cache.
Table: TypeAlias = NDArray[Any]
Record: TypeAlias = Any

track(globals())


@cache
def layout(side_type: SideType, fields: tuple[str, ...] = FIELDS) -> np.dtype[Any]:
    """Of a record with these fields, which begin with the two sides."""
    return record_type(side_type, fields[2:])


def new_table(count: int, side_type: SideType) -> Table:
    return np.zeros((len(FIELDS), count + _PADDING), side_type)


class Columns:
    """`columns[field]` is that field of every game. It is a view, except for wide sides."""

    def __init__(self, count: int, table: Table) -> None:
        self.count = count
        self.table = table

    def __getitem__(self, field: str) -> NDArray[Any]:
        if self.table.dtype == NARROW:
            return self.table[FIELDS.index(field), : self.count]
        if field not in _SIDES:
            return self._words(field)[:, 0]
        sides = from_words(self._words(field), self.table.dtype)
        sides.flags.writeable = False
        return sides

    def write(self, field: str, games: Integers | slice, values: NDArray[Any]) -> None:
        """One value, or one for each of the games."""
        if self.table.dtype == NARROW or field not in _SIDES:
            self[field][games] = values
        else:
            self._words(field)[games] = as_words(values)

    def of_game(self, game: int) -> dict[str, Any]:
        if self.table.dtype == NARROW:  # Far quicker.
            return dict(zip(FIELDS, self.table[:, : self.count][:, game].tolist(), strict=True))
        sides = {name: from_words(self._words(name)[game], self.table.dtype)[0] for name in _SIDES}
        return sides | {name: int(self[name][game]) for name in FIELDS if name not in _SIDES}

    def _words(self, field: str) -> Integers:
        """A view `(games, words)`."""
        row: Integers = self.table[FIELDS.index(field)].view(np.int64)
        return row.reshape(-1, self.table.shape[1]).T[: self.count]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """A copy, with a record for each game."""
        records = np.empty(self.count, layout(self.table.dtype))
        for field in FIELDS:
            records[field] = self[field]
        return records


def _game_type(table: Any) -> Any:
    return from_dtype(layout(dtype_of(table.dtype)))


def _addresses(
    context: Any, builder: Any, table_type: Any, args: Any, record: Any, fields: tuple[str, ...]
) -> Iterator[tuple[Any, Any]]:
    """Each word's address in the table, and in the record. `args` begins with table and game."""
    table = context.make_array(table_type)(context, builder, args[0])
    width = builder.extract_value(table.shape, 1)
    word = width.type
    words = builder.bitcast(table.data, word.as_pointer())
    words_a_side = dtype_of(table_type.dtype).itemsize // 8
    game_type = _game_type(table_type)
    for field in fields:
        for part in range(words_a_side if field in _SIDES else 1):
            first = builder.mul(word(FIELDS.index(field) * words_a_side + part), width)
            column = builder.gep(words, [first], inbounds=True)
            offset = game_type.offset(field) + 8 * part
            yield (
                builder.gep(column, [args[1]], inbounds=True),
                cgutils.get_record_member(builder, record, offset, word),
            )


def _take(_: Any, table: Any, game: Any) -> Any:
    game_type = _game_type(table)

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        words = cgutils.alloca_once(builder, cgutils.intp_t, size=game_type.size // 8)
        record = builder.bitcast(words, context.get_value_type(game_type))
        for stored, held in _addresses(context, builder, table, args, record, FIELDS):
            builder.store(builder.load(stored), held)
        return record

    return (game_type(table, types.int64), generate) if table.layout == "C" else None


def _putting(*fields: str) -> Any:
    def put(_: Any, table: Any, game: Any, record: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, args: Any) -> None:
            for stored, held in _addresses(context, builder, table, args, args[2], fields):
                builder.store(builder.load(held), stored)

        return (types.void(table, types.int64, record), generate) if table.layout == "C" else None

    return put


take = intrinsic(_take)
put = intrinsic(_putting(*FIELDS))
put_paid = intrinsic(_putting("paid"))
