"""The estimator's forward pass as vector instructions on 16-bit integers.

Numba widens every integer to 64 bits, so this is written in LLVM's own terms. It uses no
instruction by name, and gives the same answer on every processor.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from mancala_env.compiled.intrinsics import intrinsic
from mancala_env.compiled.jit import track

COUNTS = 32
"""A pit has a row of weights for each count of stones. Larger counts share the last."""
GATES = 128
"""A row holds twice as many numbers. Each of the first half is multiplied by one of the second."""
HIDDEN, OUTPUTS = 32, 8
LAYERS = (GATES, HIDDEN), (HIDDEN, HIDDEN), (HIDDEN, OUTPUTS)
SIGNAL_BITS, WEIGHT_BITS = 10, 11  # After the binary point.
GATE_LIMIT, HIDDEN_LIMIT = 4, 32

_SHORT, _INT, _WORD = ir.IntType(16), ir.IntType(32), ir.IntType(64)
_AT_ONCE = 64  # Gates whose sums fit in the registers together.
track(globals())


def _all(lanes: Any, value: int) -> Any:
    return lanes([value] * lanes.count)


def _pointer(builder: Any, shorts: Any, offset: Any, kind: Any) -> Any:
    offset = _WORD(offset) if isinstance(offset, int) else offset
    return builder.bitcast(builder.gep(shorts, [offset]), kind.as_pointer())


def _load(builder: Any, shorts: Any, offset: Any, count: int) -> Any:
    return builder.load(_pointer(builder, shorts, offset, ir.VectorType(_SHORT, count)), align=2)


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


def _gates(builder: Any, rows: Any, bias: Any, sides: Any, pits: Any, first: int) -> Any:
    """Add up a part of each pit's row, and multiply its halves."""
    starts = first, GATES + first
    sums = [cgutils.alloca_once_value(builder, _load(builder, bias, at, _AT_ONCE)) for at in starts]
    with cgutils.for_range(builder, pits) as loop:
        for seat, side in enumerate(sides):
            count = builder.and_(builder.lshr(side, builder.mul(loop.index, _WORD(8))), _WORD(255))
            last = _WORD(COUNTS - 1)
            count = builder.select(builder.icmp_unsigned("<", count, last), count, last)
            pit = builder.add(loop.index, builder.mul(pits, _WORD(seat)))
            index = builder.add(builder.mul(pit, _WORD(COUNTS)), count)
            row = builder.gep(rows, [builder.mul(index, _WORD(2 * GATES))])
            for total, at in zip(sums, starts, strict=True):
                part = _load(builder, row, at, _AT_ONCE)
                builder.store(builder.add(builder.load(total), part), total)
    # Scaled so that the product's upper half is the answer, which takes one instruction.
    halves = [_clipped(builder, builder.load(total), GATE_LIMIT) for total in sums]
    halves = [builder.shl(half, _all(half.type, (16 - SIGNAL_BITS) // 2)) for half in halves]
    product = builder.mul(*(_widened(builder, half) for half in halves))
    return _narrowed(builder, builder.lshr(product, _all(product.type, 16)))


def _dense(builder: Any, signals: Any, layer: Any, inputs: int, outputs: int) -> Any:
    """`layer` holds the biases, then the weights as `(inputs / 2, outputs, 2)`."""
    biases = _widened(builder, _load(builder, layer, 0, outputs))
    total = cgutils.alloca_once_value(builder, builder.shl(biases, _all(biases.type, SIGNAL_BITS)))
    with cgutils.for_range(builder, _WORD(inputs // 2)) as loop:
        pair = builder.load(_pointer(builder, signals, builder.mul(loop.index, _WORD(2)), _INT))
        pairs = builder.insert_element(biases.type(None), pair, _INT(0))
        pairs = builder.bitcast(
            _lanes(builder, pairs, [0] * outputs), ir.VectorType(_SHORT, 2 * outputs)
        )
        at = builder.add(builder.mul(loop.index, _WORD(2 * outputs)), _WORD(outputs))
        weights = _load(builder, layer, at, 2 * outputs)
        products = builder.mul(_widened(builder, pairs), _widened(builder, weights))
        both = builder.add(
            *(_lanes(builder, products, range(odd, 2 * outputs, 2)) for odd in (0, 1))
        )
        builder.store(builder.add(builder.load(total), both), total)
    return builder.ashr(builder.load(total), _all(biases.type, WEIGHT_BITS))


def _forward(_: Any, rows: Any, bias: Any, head: Any, own: Any, other: Any, pits: Any) -> Any:
    """The first two outputs, with `SIGNAL_BITS` after the point. The arrays are contiguous."""
    word = types.int64
    signature = types.UniTuple(word, 2)(rows, bias, head, word, word, word)

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        rows, bias, head = (
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip(signature.args[:3], args[:3], strict=True)
        )
        room = cgutils.alloca_once(builder, ir.VectorType(_SHORT, GATES))
        signals = builder.bitcast(room, _SHORT.as_pointer())
        for first in range(0, GATES, _AT_ONCE):
            gates = _gates(builder, rows, bias, args[3:5], args[5], first)
            builder.store(gates, _pointer(builder, signals, first, gates.type), align=2)
        for inputs, outputs in LAYERS[:-1]:
            sums = _dense(builder, signals, head, inputs, outputs)
            hidden = _narrowed(builder, _clipped(builder, sums, HIDDEN_LIMIT))
            builder.store(hidden, _pointer(builder, signals, 0, hidden.type), align=2)
            head = builder.gep(head, [_WORD((inputs + 1) * outputs)])
        sums = _dense(builder, signals, head, *LAYERS[-1])
        found = [builder.sext(builder.extract_element(sums, _INT(at)), _WORD) for at in (0, 1)]
        return context.make_tuple(builder, signature.return_type, found)

    return signature, generate


forward = intrinsic(_forward)
