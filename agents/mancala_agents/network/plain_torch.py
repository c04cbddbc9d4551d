"""A plain `state_dict`, in the module that the user names. Importing this file imports torch."""

import inspect
import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file

from mancala_agents.network.user_network import load_weights, uncompiled_name
from mancala_agents.user_code import loading
from mancala_env.arrays import Floats
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules

# Where training scripts commonly put the weights, beside the optimiser's state.
_INNER_KEYS = ("state_dict", "model_state_dict", "model", "agent", "network", "policy")


class TorchModel:
    def __init__(self, weights: Mapping[str, NDArray[Any]], factory: str, rules: Rules) -> None:
        self._recipe = weights, factory, rules
        make = loading.find(factory)
        with torch.random.fork_rng(devices=[]), loading.blamed(f"network {factory}"):
            module = make(rules) if inspect.signature(make).parameters else make()
        if not isinstance(module, torch.nn.Module):
            raise InputError(f"{factory} must return a torch module, not {type(module).__name__}")
        self._module = module.cpu().eval().requires_grad_(False)
        load_weights(self._module, weights)

    def __reduce__(self) -> tuple[object, ...]:
        return TorchModel, self._recipe

    def __call__(self, observations: Floats) -> list[NDArray[Any]]:
        with torch.no_grad():
            outputs = self._module(torch.from_numpy(observations))
        if not isinstance(outputs, tuple | list):
            outputs = [outputs]
        return [each.float().numpy() for each in outputs]


def read(path: Path, *, pickled: bool) -> dict[str, NDArray[Any]]:
    try:
        if pickled:
            saved = torch.load(path, map_location="cpu", weights_only=True)
        else:
            saved = load_file(path)
    except pickle.UnpicklingError:
        raise InputError(
            f"{path} holds more than tensors, such as a whole module, and loading that could run "
            "any code. Save the module's state_dict() alone"
        ) from None
    except (SafetensorError, RuntimeError, EOFError) as error:
        raise InputError(f"{path} is cut off or damaged ({error})") from None
    if isinstance(saved, Mapping):
        inner = [saved[key] for key in _INNER_KEYS if isinstance(saved.get(key), Mapping)]
        saved = inner[0] if inner else saved
    if not (isinstance(saved, Mapping) and all(map(torch.is_tensor, saved.values()))):
        raise InputError(f"{path} is a torch file, but holds no state_dict. Save one alone")
    weights = {}
    for name, tensor in saved.items():
        if tensor.is_floating_point():
            tensor = tensor.float()
        weights[uncompiled_name(name)] = tensor.detach().numpy()
    return weights
