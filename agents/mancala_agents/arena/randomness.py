"""Noticing that an agent draws random numbers, even where they seldom change its move."""

import pickle
import random
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

_Result = TypeVar("_Result")
_MOST_WRAPPERS = 3


def watched(
    call: Callable[[], _Result], agent: object, rng: np.random.Generator | None = None
) -> tuple[_Result, bool]:
    """The call's result, and whether it drew from any generator that we can see.

    Those are `rng`, the global ones, and any that the agent, its network or its module holds.
    """
    before = _states(agent, rng)
    result = call()
    return result, _states(agent, rng) != before


def _states(agent: object, rng: np.random.Generator | None) -> list[object]:
    """A comparable copy of each generator's state."""
    agent = getattr(agent, "__wrapped__", agent)
    module = sys.modules.get(type(agent).__module__)
    candidates: list[object] = [rng]
    for holder in (agent, *_networks_in(agent), module):
        candidates += getattr(holder, "__dict__", {}).values()
    torch = sys.modules.get("torch")
    if torch:
        candidates.append(torch.default_generator)

    states: list[object] = [random.getstate(), pickle.dumps(np.random.get_state())]  # noqa: NPY002
    for each in candidates:
        if isinstance(each, np.random.Generator):
            states.append(_state_of(each.bit_generator))
        elif isinstance(each, np.random.RandomState):
            states.append(pickle.dumps(each.get_state()))
        elif type(each) is random.Random:
            states.append(each.getstate())
        elif torch and isinstance(each, torch.Generator):
            states.append(each.get_state().numpy().tobytes())
    return states


def _networks_in(agent: object) -> list[object]:
    """Its network, and whatever that wraps in turn."""
    found = []
    holder = agent
    for _ in range(_MOST_WRAPPERS):
        fields = getattr(holder, "__dict__", {})
        holder = fields.get("network", fields.get("model"))
        found.append(holder)
    return found


def _state_of(bits: Any) -> object:
    """Spawning a child generator leaves `state` as it was, so the children are counted too."""
    return pickle.dumps(bits.state), getattr(bits.seed_seq, "n_children_spawned", 0)
