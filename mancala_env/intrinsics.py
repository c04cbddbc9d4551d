"""Machine operations that Numba has no spelling for. They work only inside kernels."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic

from mancala_env.jit import track

track(globals())
intrinsic: Any = _intrinsic
_WORD = types.int64


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def _wrapping_add(_: Any, left: Any, right: Any) -> Any:
    """Add modulo 2**64. Numba's `+` leaves signed overflow undefined."""
    return _WORD(_WORD, _WORD), lambda _context, builder, _signature, args: builder.add(*args)


def _wrapping_mul(_: Any, left: Any, right: Any) -> Any:
    """Multiply modulo 2**64."""
    return _WORD(_WORD, _WORD), lambda _context, builder, _signature, args: builder.mul(*args)


def _shift_right(_: Any, word: Any, bits: Any) -> Any:
    """Shift in zeros, whatever the sign."""
    return _WORD(_WORD, _WORD), lambda _context, builder, _signature, args: builder.lshr(*args)


def _load_shared(_: Any, array: Any, index: Any) -> Any:
    """Read, in one piece, an int64 that another thread may be writing."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.load_atomic(_address(context, builder, array, *args), "monotonic", 8)

    return _WORD(array, _WORD), generate


def _store_shared(_: Any, array: Any, index: Any, word: Any) -> Any:
    """Write, in one piece, an int64 that another thread may be reading."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        builder.store_atomic(args[2], _address(context, builder, array, *args[:2]), "monotonic", 8)

    return types.void(array, _WORD, _WORD), generate


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to fetch an element from memory, without waiting for it."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *args), cgutils.voidptr_t)
        number = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, number(0), number(3), number(1)])

    return types.void(array, _WORD), generate


def _spread_bytes(_: Any, array: Any, index: Any, word: Any, count: Any) -> Any:
    """Write the first `count` bytes of a word to a contiguous array, from a flat index on."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        octets = ir.VectorType(ir.IntType(8), 8)
        vector = ir.VectorType(context.get_data_type(array.dtype), 8)
        values = builder.bitcast(args[2], octets)
        if isinstance(array.dtype, types.Float):
            values = builder.uitofp(values, vector)
        elif vector != octets:
            values = builder.zext(values, vector)
        low_bits = builder.sub(builder.shl(args[3].type(1), args[3]), args[3].type(1))
        lanes = builder.bitcast(
            builder.trunc(low_bits, ir.IntType(8)), ir.VectorType(ir.IntType(1), 8)
        )
        address = builder.bitcast(_address(context, builder, array, *args[:2]), vector.as_pointer())
        operands = [values, address, ir.IntType(32)(1), lanes]
        element = f"{'f' if isinstance(array.dtype, types.Float) else 'i'}{array.dtype.bitwidth}"
        shape = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        name = f"llvm.masked.store.v8{element}.p0"
        builder.call(cgutils.get_or_insert_function(builder.module, shape, name), operands)

    return (types.void(array, _WORD, _WORD, _WORD), generate) if array.layout == "C" else None


wrapping_add = intrinsic(_wrapping_add)
wrapping_mul = intrinsic(_wrapping_mul)
shift_right = intrinsic(_shift_right)
load_shared = intrinsic(_load_shared)
store_shared = intrinsic(_store_shared)
prefetch = intrinsic(_prefetch)
spread_bytes = intrinsic(_spread_bytes)
