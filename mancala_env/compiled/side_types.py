"""The two types of a side, as Numba and NumPy see them. Only `sides` looks inside one.

A narrow side is an int64. A wide side is two such words, in a type that has no arithmetic. So a
game that works on the bits of a narrow side fails to compile for a wide one, instead of playing
wrongly. A wide side allows only `==`, `!=`, a test of truth, and the constant 0 for no stones.
In Python it is a `numpy.void`.
"""

import operator
from collections.abc import Callable
from typing import Any, NewType

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import (
    NativeValue,
    box,
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
    unbox,
)
from numba.np import numpy_support

from mancala_env.compiled.intrinsics import intrinsic
from mancala_env.compiled.jit import track

track(globals())

Side = NewType("Side", object)
"""A side of either type. It has no arithmetic, so mypy refuses any."""
NARROW: np.dtype[Any] = np.dtype(np.int64)
WIDE: np.dtype[Any] = np.dtype("V16")
HIGH_PITS = (1 << 32) - 1
"""The part of the high word that holds stones."""
_WORD = ir.IntType(64)


class WideType(types.DType):  # type: ignore[misc]
    """It is a `DType` only so that Numba can find the size of a record that holds one."""

    def __init__(self) -> None:
        super().__init__(types.complex128)
        self.name = "WideSide"

    def can_convert_from(self, _context: Any, other: Any) -> Any:
        return Conversion.safe if _is_zero(other) else None

    def unify(self, _context: Any, other: Any) -> Any:
        return self if _is_zero(other) else None


def _is_zero(kind: Any) -> bool:
    return isinstance(kind, types.IntegerLiteral) and kind.literal_value == 0


_WIDE_TYPE = WideType()
numpy_support.FROM_DTYPE[WIDE] = _WIDE_TYPE  # type: ignore[index]


def dtype_of(side_type: Any) -> np.dtype[Any]:
    """From Numba's type of a side."""
    return WIDE if side_type == _WIDE_TYPE else NARROW


@register_model(WideType)
class _TwoWords(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, [("low", types.int64), ("high", types.int64)])


# To and from Python.


def _to_python(_kind: Any, side: Any, boxing: Any) -> Any:
    python = boxing.pyapi
    address = cgutils.alloca_once_value(boxing.builder, side)
    start = boxing.builder.bitcast(address, cgutils.voidptr_t)
    data = python.bytes_from_string_and_size(start, cgutils.intp_t(WIDE.itemsize))
    void = python.unserialize(python.serialize_object(np.void))
    result = python.call_function_objargs(void, [data])
    python.decref(void)
    python.decref(data)
    return result


def _from_python(kind: Any, side: Any, boxing: Any) -> Any:
    buffer = boxing.pyapi.alloca_buffer()
    start = boxing.pyapi.extract_record_data(side, buffer)
    address = boxing.builder.bitcast(start, boxing.context.get_value_type(kind).as_pointer())
    value = boxing.builder.load(address, align=1)
    boxing.pyapi.release_buffer(buffer)
    return NativeValue(value)


box(WideType)(_to_python)
unbox(WideType)(_from_python)


# What a game may write without the kit: `return 0, 0, ...`, `other == 0` and `if own`.


def _from_zero(context: Any, _builder: Any, _source: Any, target: Any, _zero: Any) -> Any:
    return context.get_constant_null(target)


def _has_stones(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    low, high = cgutils.unpack_tuple(builder, args[0])
    stones = builder.or_(low, builder.and_(high, _WORD(HIGH_PITS)))
    return builder.icmp_unsigned("!=", stones, _WORD(0))


def _differ(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    if signature.args != (_WIDE_TYPE, _WIDE_TYPE):  # One of them is 0.
        return _has_stones(context, builder, signature, [args[signature.args.index(_WIDE_TYPE)]])
    first, second = (cgutils.unpack_tuple(builder, side) for side in args)
    differences = builder.or_(*map(builder.xor, first, second))
    return builder.icmp_unsigned("!=", differences, _WORD(0))


def _negation(generate: Any) -> Any:
    return lambda context, builder, *rest: builder.not_(generate(context, builder, *rest))


def _type_of_a_test(_context: Any) -> Any:
    return lambda side: types.boolean if side == _WIDE_TYPE else None


def _type_of_a_comparison(_context: Any) -> Any:
    def typer(left: Any, right: Any) -> Any:
        against_zero = _WIDE_TYPE in (left, right) and (_is_zero(left) or _is_zero(right))
        return types.boolean if against_zero or left == right == _WIDE_TYPE else None

    return typer


lower_cast(types.IntegerLiteral, WideType)(_from_zero)
for _test, _generate in ((bool, _has_stones), (operator.not_, _negation(_has_stones))):
    type_callable(_test)(_type_of_a_test)
    lower_builtin(_test, WideType)(_generate)
for _comparison, _generate in ((operator.ne, _differ), (operator.eq, _negation(_differ))):
    type_callable(_comparison)(_type_of_a_comparison)
    lower_builtin(_comparison, WideType, WideType)(_generate)
    lower_builtin(_comparison, WideType, types.Integer)(_generate)
    lower_builtin(_comparison, types.Integer, WideType)(_generate)


# What `sides` is written with. A narrow side reads as a wide one whose high word is 0. So each
# operation is written once, and for a narrow side LLVM drops all that concerns the high word.


def _taken_as(side: Any) -> Any:
    """The type that an intrinsic takes this side as. A narrow one may be any integer."""
    return side if side == _WIDE_TYPE else types.int64


def _is_wide(_: Any, side: Any) -> Any:
    answer = cgutils.true_bit if side == _WIDE_TYPE else cgutils.false_bit
    return types.boolean(_taken_as(side)), lambda *_: answer


def _words(_: Any, side: Any) -> Any:
    """The low word and the high word."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words = cgutils.unpack_tuple(builder, *args) if side == _WIDE_TYPE else [*args, _WORD(0)]
        return context.make_tuple(builder, signature.return_type, words)

    return types.UniTuple(types.int64, 2)(_taken_as(side)), generate


def _side_like(_: Any, like: Any, low: Any, high: Any) -> Any:
    """A side of the same type as `like`, from its words."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return cgutils.make_anonymous_struct(builder, args[1:]) if like == _WIDE_TYPE else args[1]

    return _taken_as(like)(_taken_as(like), types.int64, types.int64), generate


def _empty_for(_: Any, rules: Any) -> Any:
    """A side with no stones, of the `SIDE_TYPE` that the class of some packed rules has."""
    kind = numpy_support.from_dtype(rules.instance_class.SIDE_TYPE)
    return kind(rules), lambda context, *_: context.get_constant_null(kind)


is_wide: Callable[[Side], bool] = intrinsic(_is_wide)
words: Callable[[Side], tuple[int, int]] = intrinsic(_words)
side_like: Callable[[Side, int, int], Side] = intrinsic(_side_like)
empty_for: Callable[[Any], Side] = intrinsic(_empty_for)
