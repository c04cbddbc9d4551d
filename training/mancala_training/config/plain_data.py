"""Settings as plain data: the nested dictionaries, lists, numbers and text that YAML can hold."""

from collections.abc import Mapping
from os import PathLike, fspath
from typing import Any

import numpy as np
from ruamel.yaml.nodes import Node

from mancala_env.errors import InputError
from mancala_env.game.rules import Rules
from mancala_env.game.state import State

_MOST_REPEATED = 100_000  # Values, and characters of YAML's text.


def plain(value: Any) -> Any:
    """A copy that YAML can hold, of what Python callers pass: paths, states, NumPy's numbers."""
    require_few_repeats(value, "the config")
    return _plain(value)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, PathLike):
        return fspath(value)
    if isinstance(value, State | Rules):
        return str(value)
    if callable(value) and hasattr(value, "__qualname__"):
        return f"{value.__module__}.{value.__qualname__}"
    return value


def dotted(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Nested settings as one level, with keys like `ppo.epochs`."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{inner}": each for inner, each in dotted(value).items()}
        else:
            flat[str(key)] = value
    return flat


def require_few_repeats(settings: Any, source: str) -> None:
    """Refuse a small config that stands for a huge one, by holding the same parts many times.

    `settings` is Python's containers or YAML's nodes. Later steps would write each repeat out.
    """
    waiting = [settings]
    met: set[int] = set()
    repeated = 0
    while waiting:
        holder = waiting.pop()
        if not isinstance(holder, Node | Mapping | list | tuple):
            continue
        parts = holder.value if isinstance(holder, Node) else holder
        if id(holder) in met:
            repeated += len(parts)
        met.add(id(holder))
        if repeated > _MOST_REPEATED:
            raise InputError(
                f"{source} repeats its own parts, as YAML's aliases (*name) do, until they come "
                f"to over {_MOST_REPEATED:,} values"
            )
        if not isinstance(parts, str):
            waiting += parts.values() if isinstance(parts, Mapping) else parts
