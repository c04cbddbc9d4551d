"""The estimator's recent answers, since looking one up is far quicker than computing it.

Threads share it without locks, and it is laid out as the transposition table is.

    bits 0-15 value | 16-23 likely error | 24-63 tag
"""

from mancala_agents.network.estimator import MOST_ERROR, Estimator, estimate
from mancala_agents.search.transposition_table import slot_of
from mancala_env.arrays import Integers
from mancala_env.compiled.intrinsics import load_shared, store_shared
from mancala_env.compiled.jit import inlined
from mancala_env.compiled.sides import Side
from mancala_env.game.kernels import Packed

_ERROR_SHIFT, _TAG_SHIFT = 16, 24
_VALUE_OFFSET = 1 << 15  # Makes every value positive.


@inlined
def cached_estimate(
    cache: Integers, key: int, rules: Packed, estimator: Estimator, own: Side, other: Side
) -> tuple[int, int]:
    """What `estimate` gives for the position with this key: its value and the likely error."""
    slot = slot_of(cache, key)
    tag = key >> _TAG_SHIFT
    entry = load_shared(cache, slot)
    if entry >> _TAG_SHIFT == tag:
        value = (entry & 0xFFFF) - _VALUE_OFFSET
        error = (entry >> _ERROR_SHIFT) & MOST_ERROR
    else:
        value, error = estimate(rules, estimator, own, other)
        entry = tag << _TAG_SHIFT | error << _ERROR_SHIFT | (value + _VALUE_OFFSET)
        store_shared(cache, slot, entry)
    return value, error
