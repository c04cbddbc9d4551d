"""The SOAP optimiser (Vyas et al., 2024): Adam in the eigenbasis of each matrix's gradients."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from mancala_env.compiled import threads
from mancala_training.learners import parallel

_WIDEST = 4096
_MOMENTUM, _SQUARES = 0.95, 0.99
_OBSERVE_EVERY, _ROTATE_EVERY = 4, 40  # Updates. Early on, both happen at each one.


class Soap(torch.optim.Optimizer):
    """A convolution counts as a matrix. Vectors, such as biases, and huge tables get Adam."""

    def __init__(self, parameters: Iterable[Tensor], learning_rate: float) -> None:
        super().__init__(parameters, {"lr": learning_rate})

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

    def _update(self, parameter: Tensor, learning_rate: float) -> None:
        gradient, state = parameter.grad, self.state[parameter]
        assert gradient is not None
        gradient = gradient.to_dense().flatten(1) if gradient.ndim > 1 else gradient
        if not state:
            state["step"] = torch.zeros(())
            state["mean"], state["square"] = torch.zeros_like(gradient), torch.zeros_like(gradient)
        state["step"] += 1
        step, is_matrix = int(state["step"]), gradient.ndim == 2 and max(gradient.shape) <= _WIDEST
        if is_matrix:
            _follow_bases(state, gradient, step)
            gradient = state["basis0"].T @ gradient @ state["basis1"]
        state["mean"].lerp_(gradient, 1 - _MOMENTUM)
        state["square"].mul_(_SQUARES).addcmul_(gradient, gradient, value=1 - _SQUARES)
        direction = state["mean"] / (state["square"] / (1 - _SQUARES**step)).sqrt_().add_(1e-8)
        direction.clamp_(-1, 1)  # A direction that has hardly been seen must not get a huge step.
        if is_matrix:
            direction = state["basis0"] @ direction @ state["basis1"].T
        parameter.sub_(
            direction.reshape(parameter.shape), alpha=learning_rate / (1 - _MOMENTUM**step)
        )


def _follow_bases(state: dict[str, Tensor], gradient: Tensor, step: int) -> None:
    """Track the gradient's covariance along each axis, and turn the bases towards it."""
    early = step < _ROTATE_EVERY // 2
    if not early and step % _OBSERVE_EVERY:
        return
    for axis, rows in enumerate((gradient, gradient.T)):
        if step == 1:
            state[f"spread{axis}"] = rows.new_zeros(len(rows), len(rows))
            state[f"basis{axis}"] = torch.eye(len(rows), device=rows.device)
        spread, old = state[f"spread{axis}"], state[f"basis{axis}"]
        spread.addmm_(rows, rows.T, beta=0.96, alpha=0.04)
        if early or step % _ROTATE_EVERY == 0:
            # One step of power iteration, the strongest directions first.
            turned = spread @ old + 1e-12 * old
            order = (turned * old).sum(0).argsort(descending=True, stable=True)
            new = state[f"basis{axis}"] = torch.linalg.qr(turned[:, order]).Q.contiguous()
            turn = old.T @ new
            for moment, mix in (("mean", turn), ("square", turn * turn)):
                state[moment] = state[moment] @ mix if axis else mix.T @ state[moment]
