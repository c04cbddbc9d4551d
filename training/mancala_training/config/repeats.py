"""Refusing a small config that stands for a huge one, since it holds the same parts many times."""

from collections.abc import Mapping
from typing import Any

from ruamel.yaml.nodes import Node

from mancala_env.errors import InputError

_MOST_REPEATED = 100_000  # Values, and characters of YAML's text.


def require_few(settings: Any, source: str) -> None:
    """Of Python's containers or YAML's nodes. Every later step would write each repeat out."""
    waiting, met, repeated = [settings], set(), 0
    while waiting:
        holder = waiting.pop()
        parts = holder.value if isinstance(holder, Node) else holder
        if not isinstance(holder, Node | Mapping | list | tuple):
            continue
        repeated += len(parts) * (id(holder) in met)
        met.add(id(holder))
        if repeated > _MOST_REPEATED:
            raise InputError(
                f"{source} repeats its own parts, as YAML's aliases (*name) do, until they come "
                f"to over {_MOST_REPEATED:,} values"
            )
        if not isinstance(parts, str):
            waiting += parts.values() if isinstance(parts, Mapping) else parts
