"""A set of actions is a *mask*: an integer with bit 0 for action 0, and so on."""

from mancala_env.compiled.intrinsics import lowest_bit
from mancala_env.compiled.jit import inlined


@inlined
def has_action(mask: int, action: int) -> bool:
    return (mask >> action) & 1 == 1


@inlined
def with_action(mask: int, action: int) -> int:
    return mask | (1 << action)


@inlined
def without_action(mask: int, action: int) -> int:
    return mask & ~(1 << action)


@inlined
def first_action(mask: int) -> int:
    """The lowest one in a mask that is not empty."""
    return int(lowest_bit(mask))


def actions_in(mask: int) -> list[int]:
    return [action for action in range(mask.bit_length()) if (mask >> action) & 1]
