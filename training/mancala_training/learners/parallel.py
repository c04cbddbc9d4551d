"""Sharing a forward and a backward pass among our own threads, each with a part of the batch.

torch's threads meet after every operation, and spin until all are there. With other work on the
cores, one of them is always late. Ours meet once a pass, and sleep meanwhile.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch
from torch import Tensor

from mancala_env.compiled import threads

_FEWEST_ROWS = 256
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def each(work: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
    """`map`, on our threads, unless torch has been given threads of its own."""
    results: list[Any] = [None] * len(items)
    with_gradients = torch.is_grad_enabled()

    def work_on(part: slice) -> None:
        if torch.get_num_threads() != 1:  # A thread keeps the count that it first saw.
            torch.set_num_threads(1)
        with torch.set_grad_enabled(with_gradients):
            results[part] = map(work, items[part])

    if len(items) > 1 and torch.get_num_threads() == 1:
        threads.split(work_on, len(items), 1)
        return results
    return list(map(work, items))


def shard_count(rows: int, fewest: int) -> int:
    return max(min(threads.count(), rows // fewest), 1)


def in_shards(
    forward: Callable[[Tensor], Tensor], batch: Tensor, parameters: Sequence[Tensor]
) -> Tensor:
    """`forward(batch)`, which must treat each row by itself."""
    count = shard_count(len(batch), _FEWEST_ROWS) if batch.is_cpu else 1
    if count < 2:
        return forward(batch)
    outputs = each(forward, batch.tensor_split(count))
    if not torch.is_grad_enabled():
        return torch.cat(outputs)
    joined: Tensor = _Join.apply(outputs, *parameters)  # type: ignore[no-untyped-call]
    return joined


class _Join(torch.autograd.Function):
    """`torch.cat`, but each part's own backward pass runs on a thread."""

    @staticmethod
    def forward(context: Any, outputs: list[Tensor], *parameters: Tensor) -> Tensor:
        context.outputs, context.parameters = outputs, parameters
        return torch.cat(outputs)

    @staticmethod
    def backward(context: Any, *gradient: Tensor) -> Any:
        by_output = gradient[0].tensor_split(len(context.outputs))

        def through(shard: int) -> Any:
            return torch.autograd.grad(context.outputs[shard], context.parameters, by_output[shard])

        totals, *others = each(through, range(len(by_output)))
        for gradients in others:
            for total, more in zip(totals, gradients, strict=True):
                total.add_(more)
        return None, *totals
