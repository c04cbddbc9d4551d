"""A user's own torch module as a network. Importing this file imports torch."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from mancala_agents.network.forward import Reward
from mancala_agents.user_code import loading
from mancala_env.arrays import Floats
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules, valid_boards
from mancala_env.game.state import State

Weights = Mapping[str, NDArray[Any]]


class UserNetwork:
    """Holds a module of its own, in evaluation mode, so that a snapshot never changes."""

    def __init__(self, factory: str, rules: Rules, reward: Reward, weights: Weights) -> None:
        self.factory = factory
        self.rules = rules
        self.reward: Reward = reward
        self.weights = dict(weights)
        with torch.random.fork_rng(devices=[]):  # The first weights are random, and thrown away.
            self.module = new_module(factory, rules).cpu().eval().requires_grad_(False)
        load_weights(self.module, weights)

    def __reduce__(self) -> tuple[object, ...]:
        return UserNetwork, (self.factory, self.rules, self.reward, self.weights)

    def predict(self, boards: NDArray[Any]) -> tuple[Floats, Floats]:
        """For boards `(N, 2 * pits + 2)`: unmasked logits `(N, pits)`, and the mover's value."""
        counts = valid_boards(boards, self.rules).astype(np.float32)
        with torch.no_grad():
            logits, value = (each.float().numpy() for each in self.module(torch.from_numpy(counts)))
        return logits, value.clip(-1, 1) if self.reward == "win" else value


def new_module(factory: str, rules: Rules) -> nn.Module:
    """Call the factory, and try its module on a few boards."""
    make = loading.find(factory)
    with loading.blamed(f"network {factory}"):
        module = make(rules)
    if not isinstance(module, nn.Module):
        raise InputError(f"{factory} must return a torch module, not {type(module).__name__}")
    count = rules.pits + 2  # Not `pits`, so that swapped axes show.
    boards = torch.tensor([State.initial(rules).board] * count, dtype=torch.float32)
    with torch.no_grad(), loading.blamed(f"network {factory}"):
        outputs = module.cpu().eval()(boards)
    found = _shapes(outputs)
    if found != ((count, rules.pits), (count,)):
        raise InputError(
            f"the network of {factory} must return (logits, value) with the shapes (N, pits) and "
            f"(N,). For N = {count} and {rules.pits} pits it returned {found}"
        )
    return module.train()


def _shapes(outputs: object) -> object:
    if isinstance(outputs, tuple | list):
        return tuple(map(_shapes, outputs))
    return tuple(outputs.shape) if isinstance(outputs, Tensor) else type(outputs).__name__


def uncompiled_name(name: str) -> str:
    """A weight's name, without what `torch.compile` adds to it."""
    return name.replace("_orig_mod.", "")


def named_tensors(module: nn.Module) -> dict[str, Tensor]:
    """The parameters and buffers, under the same names whether or not the module is compiled."""
    state = module.state_dict().items()
    return {uncompiled_name(name): each for name, each in state if torch.is_tensor(each)}


def weights_of(module: nn.Module) -> dict[str, NDArray[Any]]:
    """Copies, so that tied weights are saved under each of their names."""
    return {
        name: (each.float() if each.dtype == torch.bfloat16 else each).cpu().numpy().copy()
        for name, each in named_tensors(module).items()
    }


def load_weights(module: nn.Module, weights: Weights) -> None:
    tensors = named_tensors(module)
    for name in sorted(tensors.keys() | weights.keys()):
        needed = _shape_in(tensors, name)
        saved = _shape_in(weights, name)
        if needed != saved:
            raise InputError(
                f"the saved weights do not fit the network: for {name!r} they hold {saved}, and "
                f"the network has {needed}"
            )
    for name, tensor in tensors.items():
        tensor.copy_(torch.tensor(weights[name]))


def _shape_in(arrays: Mapping[str, Any], name: str) -> str:
    return f"the shape {tuple(arrays[name].shape)}" if name in arrays else "nothing"
