"""The SOAP optimiser (Vyas et al., 2024): Adam in the eigenbasis of each matrix's gradients."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import torch
from torch import Tensor

from mancala_env.compiled import threads
from mancala_training.learners import parallel

_WIDEST_MATRIX = 4096
_MOMENTUM, _SQUARES = 0.95, 0.99  # Adam's two betas.
_OBSERVE_EVERY, _ROTATE_EVERY = 4, 40  # Updates.
_EARLY_UPDATES = 20  # In these, both happen at each one.


class Soap(torch.optim.Optimizer):
    """A convolution counts as a matrix. Vectors, such as biases, and huge tables get Adam.

    `shapes` says how to view any other parameter: as a vector, a matrix or a stack of matrices.
    """

    def __init__(
        self,
        parameters: Iterable[Tensor],
        learning_rate: float,
        shapes: Mapping[Tensor, tuple[int, ...]] | None = None,
    ) -> None:
        super().__init__(parameters, {"lr": learning_rate})
        self._shapes = shapes or {}

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            learning = [each for each in group["params"] if each.grad is not None]
            for parameter in learning:
                self.state.setdefault(parameter, {})  # Now, so that their order is fixed.
            learning.sort(key=Tensor.numel)
            count = threads.count()  # Dealt like cards, so that each gets its share of large ones.
            dealt = [each for first in range(count) for each in learning[first::count]]
            update = partial(self._update, learning_rate=group["lr"])
            if all(each.is_cpu for each in dealt):
                parallel.each(update, dealt)
            else:  # CUDA's first `qr` fails if several threads make it (pytorch issue 90613).
                for parameter in dealt:
                    update(parameter)

    def _gradient_of(self, parameter: Tensor) -> Tensor:
        assert parameter.grad is not None
        gradient = parameter.grad.to_dense()
        if parameter in self._shapes:
            return gradient.reshape(self._shapes[parameter])
        return gradient.flatten(1) if gradient.ndim > 1 else gradient

    def _update(self, parameter: Tensor, learning_rate: float) -> None:
        gradient = self._gradient_of(parameter)
        state = self.state[parameter]
        if not state:
            state["step"] = torch.zeros(())
            state["mean"] = torch.zeros_like(gradient)
            state["square"] = torch.zeros_like(gradient)
        state["step"] += 1
        step = int(state["step"])

        is_rotated = gradient.ndim > 1 and max(gradient.shape) <= _WIDEST_MATRIX
        if is_rotated:
            _follow_bases(state, gradient, step)
            gradient = state["basis0"].mT @ gradient @ state["basis1"]
        state["mean"].lerp_(gradient, 1 - _MOMENTUM)
        state["square"].mul_(_SQUARES).addcmul_(gradient, gradient, value=1 - _SQUARES)
        direction = state["mean"] / (state["square"] / (1 - _SQUARES**step)).sqrt_().add_(1e-8)
        direction.clamp_(-1, 1)  # A direction that has hardly been seen must not get a huge step.
        if is_rotated:
            direction = state["basis0"] @ direction @ state["basis1"].mT
        parameter.sub_(
            direction.reshape(parameter.shape), alpha=learning_rate / (1 - _MOMENTUM**step)
        )


def _follow_bases(state: dict[str, Tensor], gradient: Tensor, step: int) -> None:
    """Track the gradient's covariance along each axis, and turn the bases towards it."""
    is_early = step < _EARLY_UPDATES
    if not is_early and step % _OBSERVE_EVERY != 0:
        return
    for axis, rows in enumerate((gradient, gradient.mT)):
        if step == 1:
            *stack, size, _ = rows.shape
            state[f"spread{axis}"] = rows.new_zeros(*stack, size, size)
            state[f"basis{axis}"] = torch.eye(size, device=rows.device).repeat(*stack, 1, 1)
        covariance = state[f"spread{axis}"]
        add_product = covariance.addmm_ if rows.ndim == 2 else covariance.baddbmm_
        add_product(rows, rows.mT, beta=0.96, alpha=0.04)
        if is_early or step % _ROTATE_EVERY == 0:
            _turn_basis(state, axis)


def _turn_basis(state: dict[str, Tensor], axis: int) -> None:
    """Take one step of power iteration, and carry Adam's moments over to the new basis."""
    old = state[f"basis{axis}"]
    turned = state[f"spread{axis}"] @ old + 1e-12 * old
    eigenvalues = (turned * old).sum(-2, keepdim=True)
    largest_first = eigenvalues.argsort(descending=True, stable=True)
    new = torch.linalg.qr(turned.take_along_dim(largest_first, -1)).Q.contiguous()
    state[f"basis{axis}"] = new
    turn = old.mT @ new
    for moment, mix in (("mean", turn), ("square", turn * turn)):
        state[moment] = mix.mT @ state[moment] if axis == 0 else state[moment] @ mix
