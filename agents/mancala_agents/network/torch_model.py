"""Running a torch module from other code. Importing this file imports torch."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from mancala_agents.network.model_inputs import Inputs, arrays_in, mapped
from mancala_agents.user_code import loading

# A module need not be safe in threads, and torch has one default generator for all of them.
_ONE_AT_A_TIME = threading.RLock()


class TorchModel:
    """It takes the module for its own, and puts it in evaluation mode."""

    def __init__(self, module: nn.Module) -> None:
        self.module = module
        with loading.blamed(f"{type(module).__name__}.eval()"):
            module.eval()
        weights = (each for each in module.parameters() if each.is_floating_point())
        first = next(weights, torch.empty(0))
        self._device = first.device
        self._float_type = first.dtype
        self.generator = torch.Generator().manual_seed(0)

    @property
    def description(self) -> str:
        layers = [each for each in self.module.modules() if list(each.parameters(recurse=False))]
        if not layers:
            return "It has no weights."
        first = layers[0]
        return f"Its first layer is {type(first).__name__}({first.extra_repr()})."

    def __call__(self, inputs: Inputs) -> list[NDArray[Any]]:
        with self._running():
            return [as_array(each) for each in self._outputs(inputs)]

    def _outputs(self, inputs: Inputs) -> list[Tensor]:
        tensors = mapped(self._tensor, inputs)
        if isinstance(tensors, dict):
            returned = self.module(**tensors)
        else:
            returned = self.module(*arrays_in(tensors))
        if isinstance(returned, Mapping):
            returned = list(returned.values())
        elif not isinstance(returned, tuple | list):
            returned = [returned]
        outputs = [getattr(each, "logits", each) for each in returned]  # Of a `Categorical`.
        return list(filter(torch.is_tensor, outputs))

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        number_type = self._float_type if array.dtype.kind == "f" else None
        return torch.as_tensor(array, dtype=number_type, device=self._device)

    @contextmanager
    def _running(self) -> Iterator[None]:
        """With no gradients. A module that draws random numbers gets ours, and not the user's."""
        with _ONE_AT_A_TIME, torch.no_grad(), ExitStack() as restoring:
            if self._device.type == "cuda":
                restoring.enter_context(torch.random.fork_rng(devices=[self._device]))
            restoring.callback(torch.set_rng_state, torch.get_rng_state())
            torch.set_rng_state(self.generator.get_state())
            yield
            self.generator.set_state(torch.get_rng_state())


def as_array(tensor: Tensor) -> NDArray[Any]:
    return (tensor.float() if tensor.is_floating_point() else tensor).numpy(force=True)


def snapshot(module: nn.Module) -> nn.Module:
    """A copy to play with, which shares nothing that training changes. It has no optimiser."""
    module = getattr(module, "_orig_mod", module)  # Or torch would compile for each size of batch.
    copies = {
        id(each): None for each in vars(module).values() if isinstance(each, torch.optim.Optimizer)
    }
    with loading.blamed(f"copying the {type(module).__name__}"), _CopyingWithoutGradients():
        return deepcopy(module, copies)


class _CopyingWithoutGradients(TorchFunctionMode):
    """`deepcopy` refuses a tensor that a forward pass has left in a module, as SB3's do."""

    def __torch_function__(
        self, function: Any, types: Any, arguments: Any = (), keywords: Any = None
    ) -> Any:
        if function is Tensor.__deepcopy__ and not arguments[0].is_leaf:
            return arguments[0].detach().clone()
        return function(*arguments, **(keywords or {}))
