"""Machine operations that Numba does not offer. They work only inside kernels.

Each function here gets the types of its arguments. It returns a signature and a function that
writes the LLVM instructions, or None to refuse those types.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic

from mancala_env.compiled.jit import track

track(globals())
intrinsic: Any = _intrinsic
_WORD = types.int64
BYTES = types.Object(bytes)
"""The type of a Python `bytes` that a kernel takes or returns as it is, with no conversion."""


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


def _count_bits(_: Any, word: Any) -> Any:
    """How many bits are set."""
    return _WORD(_WORD), lambda _context, builder, _signature, args: builder.ctpop(*args)


def _lowest_bit(_: Any, word: Any) -> Any:
    """The index of the lowest bit that is set, or 64 if none is."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.cttz(*args, cgutils.false_bit)

    return _WORD(_WORD), generate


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


def _spread(count: int) -> Any:
    def spread(_: Any, array: Any, index: Any, word: Any) -> Any:
        """Write a word's `count` low bytes to as many elements of an array, from a flat index."""

        def generate(context: Any, builder: Any, _signature: Any, args: Any) -> None:
            octets = ir.VectorType(ir.IntType(8), count)
            vector = ir.VectorType(context.get_data_type(array.dtype), count)
            values = builder.bitcast(builder.trunc(args[2], ir.IntType(8 * count)), octets)
            if isinstance(array.dtype, types.Float):
                values = builder.uitofp(values, vector)
            elif vector != octets:
                values = builder.zext(values, vector)
            address = _address(context, builder, array, *args[:2])
            builder.store(values, builder.bitcast(address, vector.as_pointer()), align=1)

        return (types.void(array, _WORD, _WORD), generate) if array.layout == "C" else None

    return spread


def _matches_in_32(_: Any, array: Any, index: Any, wanted: Any, slack: Any) -> Any:
    """A bit for each of 32 elements from a flat index on: whether `element ^ wanted <= slack`."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        element = context.get_data_type(array.dtype)
        vector = ir.VectorType(element, 32)
        lane = ir.IntType(32)

        def in_every_lane(word: Any) -> Any:
            first = builder.insert_element(vector(None), builder.trunc(word, element), lane(0))
            return builder.shuffle_vector(first, first, ir.VectorType(lane, 32)(None))

        address = builder.bitcast(_address(context, builder, array, *args[:2]), vector.as_pointer())
        differences = builder.xor(builder.load(address, align=1), in_every_lane(args[2]))
        matches = builder.icmp_unsigned("<=", differences, in_every_lane(args[3]))
        return builder.zext(builder.bitcast(matches, lane), ir.IntType(64))

    return (_WORD(array, _WORD, _WORD, _WORD), generate) if array.layout == "C" else None


def _new_bytes(_: Any, size: Any) -> Any:
    """A `bytes` for a `brief` kernel to fill and return. Any other kernel lacks the GIL."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        python = context.get_python_api(builder)
        made = python.bytes_from_string_and_size(python.cstring(None), args[0])
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, made)):
            context.call_conv.return_exc(builder)  # Python has set a `MemoryError`.
        return made

    return BYTES(types.intp), generate


def _contents(_: Any, data: Any) -> Any:
    """A pointer to the first byte of a `bytes`, which a `brief` kernel can index."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return context.get_python_api(builder).bytes_as_string(args[0])

    return types.CPointer(types.uint8)(BYTES), generate


def _vectorise_loops_above(_: Any, rules: Any) -> Any:
    """Make LLVM vectorise the loops above this call. Its cost model ignores mispredicted branches.

    LLVM prints a warning if it cannot obey. So loops that play a game pass its packed rules, and
    are left alone unless their class sets `VECTORISES`. Other loops pass None.
    """
    able = rules == types.none or getattr(rules.instance_class, "VECTORISES", False)

    def generate(_context: Any, builder: Any, _signature: Any, _args: Any) -> None:
        if not able:
            return
        module = builder.module
        hint = module.add_metadata(["llvm.loop.vectorize.enable", cgutils.true_bit])
        loop = module.add_metadata([hint])
        loop.operands = loop, hint  # A loop's node must refer to itself.
        for block in builder.function.blocks:
            if isinstance(block.terminator, ir.Branch):  # Only back edges are read.
                block.terminator.set_metadata("llvm.loop", loop)

    return types.void(rules), generate


wrapping_add = intrinsic(_wrapping_add)
wrapping_mul = intrinsic(_wrapping_mul)
shift_right = intrinsic(_shift_right)
count_bits = intrinsic(_count_bits)
lowest_bit = intrinsic(_lowest_bit)
load_shared = intrinsic(_load_shared)
store_shared = intrinsic(_store_shared)
prefetch = intrinsic(_prefetch)
spread_four = intrinsic(_spread(4))
spread_eight = intrinsic(_spread(8))
matches_in_32 = intrinsic(_matches_in_32)
new_bytes = intrinsic(_new_bytes)
contents = intrinsic(_contents)
vectorise_loops_above = intrinsic(_vectorise_loops_above)
