"""The layers of the estimator, as vector instructions on 16-bit integers.

Numba widens every integer to 64 bits, so these are written in LLVM's own terms. They use no
instruction by name, and give the same answer on every processor. Each call computes one *block* of
a layer: as many units as fit in the registers together.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from mancala_env.compiled.intrinsics import intrinsic
from mancala_env.compiled.jit import track

GATE_BLOCK, HIDDEN_BLOCK, OUTPUT_BLOCK = 64, 32, 8
SIGNAL_BITS, WEIGHT_BITS = 10, 11  # After the binary point.
GATE_LIMIT, HIDDEN_LIMIT = 4, 32  # The activations are ReLUs that are also cut off at these.
MOST_GATES = 1024
_UNROLLED = 16  # Inputs in one turn of a dense layer's loop.

_SHORT, _INT, _WORD = ir.IntType(16), ir.IntType(32), ir.IntType(64)
_SIGNALS = types.CPointer(types.int16)
track(globals())


def _all(lanes: Any, value: int) -> Any:
    return lanes([value] * lanes.count)


def _pointer(builder: Any, shorts: Any, offset: Any, kind: Any) -> Any:
    if isinstance(offset, int):
        offset = _WORD(offset)
    return builder.bitcast(builder.gep(shorts, [offset]), kind.as_pointer())


def _load(builder: Any, shorts: Any, offset: Any, count: int) -> Any:
    return builder.load(_pointer(builder, shorts, offset, ir.VectorType(_SHORT, count)), align=2)


def _store(builder: Any, shorts: Any, offset: Any, vector: Any) -> None:
    builder.store(vector, _pointer(builder, shorts, offset, vector.type), align=2)


def _widened(builder: Any, vector: Any) -> Any:
    return builder.sext(vector, ir.VectorType(_INT, vector.type.count))


def _narrowed(builder: Any, vector: Any) -> Any:
    return builder.trunc(vector, ir.VectorType(_SHORT, vector.type.count))


def _lanes(builder: Any, vector: Any, picks: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT, len(picks))(list(picks)))


def _clipped(builder: Any, vector: Any, limit: int) -> Any:
    for sign, end in (("<", 0), (">", (limit << SIGNAL_BITS) - 1)):
        bound = _all(vector.type, end)
        vector = builder.select(builder.icmp_signed(sign, vector, bound), bound, vector)
    return vector


def _data(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    return context.make_array(kind)(context, builder, array).data


def _on_the_stack(element: types.Integer) -> Any:
    def allocate(_: Any) -> Any:
        """Room for `MOST_GATES` numbers, which lasts until the calling kernel returns."""

        def generate(context: Any, builder: Any, _signature: Any, _args: Any) -> Any:
            room = cgutils.alloca_once(builder, context.get_data_type(element), size=MOST_GATES)
            room.align = 64
            return room

        return types.CPointer(element)(), generate

    return allocate


def _gate_block(_: Any, rows: Any, picks: Any, count: Any, out: Any, first: Any) -> Any:
    """Add up the first `count` rows that `picks` names, and multiply the sum's two halves.

    `rows` is contiguous, `(rows, 2 * GATE_BLOCK)`. The gates are written from `out[first]` on.
    """

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        table = _data(context, builder, rows, args[0])
        zeros = _all(ir.VectorType(_SHORT, GATE_BLOCK), 0)
        sums = [cgutils.alloca_once_value(builder, zeros) for _ in range(2)]
        with cgutils.for_range(builder, args[2]) as loop:
            pick = builder.load(builder.gep(args[1], [loop.index]))
            row = builder.gep(table, [builder.mul(pick, _WORD(2 * GATE_BLOCK))])
            for half, total in enumerate(sums):
                part = _load(builder, row, half * GATE_BLOCK, GATE_BLOCK)
                builder.store(builder.add(builder.load(total), part), total)
        # Scaled so that the product's upper half is the answer, which takes one instruction.
        scale = _all(zeros.type, (16 - SIGNAL_BITS) // 2)
        left, right = (
            _widened(builder, builder.shl(_clipped(builder, builder.load(each), GATE_LIMIT), scale))
            for each in sums
        )
        product = builder.mul(left, right)
        gates = _narrowed(builder, builder.lshr(product, _all(product.type, 16)))
        _store(builder, args[3], args[4], gates)

    word = types.int64
    return types.void(rows, types.CPointer(word), word, _SIGNALS, word), generate


def _pair_products(builder: Any, signals: Any, index: Any, block: Any, outputs: int) -> Any:
    """What the signal at `index` and the next add to each output. This is one instruction."""
    pair = builder.load(_pointer(builder, signals, index, _INT))
    in_first_lane = builder.insert_element(ir.VectorType(_INT, outputs)(None), pair, _INT(0))
    in_every_lane = _lanes(builder, in_first_lane, [0] * outputs)
    pairs = builder.bitcast(in_every_lane, ir.VectorType(_SHORT, 2 * outputs))
    offset = builder.add(builder.mul(index, _WORD(outputs)), _WORD(outputs))
    weights = _load(builder, block, offset, 2 * outputs)
    products = builder.mul(_widened(builder, pairs), _widened(builder, weights))
    even, odd = (_lanes(builder, products, range(first, 2 * outputs, 2)) for first in (0, 1))
    return builder.add(even, odd)


def _dense(builder: Any, signals: Any, inputs: Any, block: Any, outputs: int) -> Any:
    """`block` holds the biases, then the weights as `(inputs / 2, outputs, 2)`."""
    biases = _widened(builder, _load(builder, block, 0, outputs))
    total = cgutils.alloca_once_value(builder, builder.shl(biases, _all(biases.type, SIGNAL_BITS)))
    with cgutils.for_range_slice(builder, _WORD(0), inputs, _WORD(_UNROLLED)) as (first, _):
        for step in range(0, _UNROLLED, 2):
            products = _pair_products(
                builder, signals, builder.add(first, _WORD(step)), block, outputs
            )
            builder.store(builder.add(builder.load(total), products), total)
    return builder.ashr(builder.load(total), _all(biases.type, WEIGHT_BITS))


def _hidden_block(_: Any, block: Any, signals: Any, inputs: Any, out: Any, first: Any) -> Any:
    """Write `HIDDEN_BLOCK` units of a dense layer from `out[first]` on."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        weights = _data(context, builder, block, args[0])
        sums = _dense(builder, args[1], args[2], weights, HIDDEN_BLOCK)
        units = _narrowed(builder, _clipped(builder, sums, HIDDEN_LIMIT))
        _store(builder, args[3], args[4], units)

    return types.void(block, _SIGNALS, types.int64, _SIGNALS, types.int64), generate


def _two_outputs(_: Any, block: Any, signals: Any, inputs: Any) -> Any:
    """The first two of `OUTPUT_BLOCK` units with no activation, with `SIGNAL_BITS`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        weights = _data(context, builder, block, args[0])
        sums = _dense(builder, args[1], args[2], weights, OUTPUT_BLOCK)
        found = [builder.sext(builder.extract_element(sums, _INT(at)), _WORD) for at in (0, 1)]
        return context.make_tuple(builder, signature.return_type, found)

    return types.UniTuple(types.int64, 2)(block, _SIGNALS, types.int64), generate


new_signals = intrinsic(_on_the_stack(types.int16))
new_picks = intrinsic(_on_the_stack(types.int64))
gate_block = intrinsic(_gate_block)
hidden_block = intrinsic(_hidden_block)
two_outputs = intrinsic(_two_outputs)
