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

from mancala_agents.network.user_network import load_weights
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
        return [
            each.float().numpy()
            for each in (outputs if isinstance(outputs, tuple | list) else [outputs])
        ]


def read(path: Path, *, pickled: bool) -> dict[str, NDArray[Any]]:
    try:
        saved = (
            torch.load(path, map_location="cpu", weights_only=True) if pickled else load_file(path)
        )
    except pickle.UnpicklingError:
        raise InputError(
            f"{path} holds more than tensors, such as a whole module, and loading that could run "
            "any code. Save the module's state_dict() alone"
        ) from None
    except (SafetensorError, RuntimeError, EOFError) as error:
        raise InputError(f"{path} is cut off or damaged ({error})") from None
    if isinstance(saved, Mapping):
        saved = next(
            (saved[key] for key in _INNER_KEYS if isinstance(saved.get(key), Mapping)), saved
        )
    if not (isinstance(saved, Mapping) and all(map(torch.is_tensor, saved.values()))):
        raise InputError(f"{path} is a torch file, but holds no state_dict. Save one alone")
    return {
        name.replace("_orig_mod.", ""): (each.float() if each.is_floating_point() else each)
        .detach()
        .numpy()
        for name, each in saved.items()
    }
