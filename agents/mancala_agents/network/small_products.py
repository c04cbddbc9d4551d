"""Matrix products for a few rows, where BLAS would spend most of its time on copying the matrix.

A matrix is cut once into *panels* of `PANEL` columns, each of which is then read in one sweep.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from mancala_env.arrays import Floats, Integers
from mancala_env.compiled.intrinsics import intrinsic
from mancala_env.compiled.jit import kernel

PANEL = 32


def in_panels(matrices: Floats) -> Floats:
    """From `(..., inputs, outputs)` to `(..., panels, inputs, PANEL)`, filled up with zeros."""
    *leading, inputs, outputs = matrices.shape
    panels = -(-outputs // PANEL)
    padded = np.zeros((*leading, inputs, panels * PANEL), np.float32)
    padded[..., :outputs] = matrices
    return np.ascontiguousarray(padded.reshape(*leading, inputs, panels, PANEL).swapaxes(-3, -2))


def _two_rows_by_panel(
    _: Any, first: Any, second: Any, panel: Any, active: Any, first_out: Any, second_out: Any
) -> Any:
    """Write `PANEL` outputs for each of two rows, from only the inputs that `active` lists.

    All the sums stay in registers, which Numba's own loops cannot be made to do.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        *rows, matrix, indices, out_a, out_b = (
            context.make_array(kind)(context, builder, array)
            for kind, array in zip(signature.args, args, strict=True)
        )
        vector, lane = ir.VectorType(ir.FloatType(), PANEL), ir.IntType(32)
        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in rows]
        by_input = builder.bitcast(matrix.data, vector.as_pointer())
        with cgutils.for_range(builder, indices.nitems) as loop:
            index = builder.load(builder.gep(indices.data, [loop.index]))
            weights = builder.load(builder.gep(by_input, [index]), align=4)
            for row, total in zip(rows, sums, strict=True):
                signal = builder.load(builder.gep(row.data, [index]))
                alone = builder.insert_element(vector(None), signal, lane(0))
                signals = builder.shuffle_vector(alone, alone, ir.VectorType(lane, PANEL)(None))
                product = builder.fmul(signals, weights, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        for out, total in zip((out_a, out_b), sums, strict=True):
            address = builder.bitcast(out.data, vector.as_pointer())
            builder.store(builder.load(total), address, align=4)

    return types.void(first, second, panel, active, first_out, second_out), generate


two_rows_by_panel = intrinsic(_two_rows_by_panel)


@kernel
def multiply(signals: Floats, panels: Floats, active: Integers, out: Floats) -> None:
    """`out = signals @ matrix`. `out` has room for whole panels, and `active` for every input.

    It skips the inputs that are 0 in both of two rows, as most are after a ReLU.
    """
    for row in range(0, len(signals), 2):
        partner = min(row + 1, len(signals) - 1)
        first, second = signals[row], signals[partner]
        count = 0
        for unit in range(panels.shape[1]):
            active[count] = unit
            count += (first[unit] != 0) | (second[unit] != 0)
        for panel in range(len(panels)):
            first_out, second_out = out[row][panel * PANEL :], out[partner][panel * PANEL :]
            two_rows_by_panel(first, second, panels[panel], active[:count], first_out, second_out)
