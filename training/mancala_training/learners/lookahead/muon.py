"""The Muon optimiser (Jordan et al., 2024): momentum, with each matrix's step made orthogonal.

Unlike torch's own, it takes a stack of matrices as one tensor, which spares a GPU many kernels.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM, _WEIGHT_DECAY = 0.95, 0.02
_QUINTIC = 3.4445, -4.7750, 2.0315  # Jordan's: five rounds bring the singular values near 1.


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], learning_rate: float) -> None:
        super().__init__(matrices, {"lr": learning_rate})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for matrix in (each for each in group["params"] if each.grad is not None):
                if not (state := self.state[matrix]):
                    state["mean"] = torch.zeros_like(matrix)
                state["mean"].lerp_(matrix.grad, 1 - _MOMENTUM)
                direction = orthogonal(matrix.grad.lerp(state["mean"], _MOMENTUM))
                matrix.mul_(1 - group["lr"] * _WEIGHT_DECAY).sub_(direction, alpha=group["lr"])


def orthogonal(matrices: Tensor) -> Tensor:
    """Newton-Schulz iteration over the last two dimensions."""
    linear, cubic, quintic = _QUINTIC
    stack = matrices.reshape(-1, *matrices.shape[-2:])
    stack = stack / (torch.linalg.matrix_norm(stack, keepdim=True) + 1e-12)
    stack = stack.bfloat16() if stack.is_cuda else stack
    for _ in range(5):
        gram = stack @ stack.mT
        mix = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        stack = torch.baddbmm(stack, mix, stack, beta=linear)
    return stack.reshape(matrices.shape)
