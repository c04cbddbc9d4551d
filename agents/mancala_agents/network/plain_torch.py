"""A plain `state_dict`, in the module that the user names. Importing this file imports torch."""

import pickle
import zipfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from mancala_agents.network.torch_model import TorchModel, as_array
from mancala_agents.network.user_network import (
    Weights,
    load_weights,
    named_tensors,
    uncompiled_name,
)
from mancala_agents.user_code import loading
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules

# Where training scripts commonly put the weights, beside the optimiser's state.
_USUAL_KEYS = ("state_dict", "model_state_dict", "model", "agent", "network", "policy")
_MOST_LEVELS = 4  # Of dictionaries within dictionaries.
_MOST_LISTED = 12
_COULD_RUN_CODE = (
    "holds more than tensors, such as a whole module, and loading that could run any code. "
    "Save the module's state_dict() alone"
)


class SavedModel(TorchModel):
    def __init__(self, weights: Weights, factory: str, rules: Rules) -> None:
        self._recipe = weights, factory, rules
        make = loading.find(factory)
        with torch.random.fork_rng(devices=[]), loading.blamed(f"network {factory}"):
            module = loading.given_the_rules(make, rules, arguments={})()
        if not isinstance(module, torch.nn.Module):
            raise InputError(f"{factory} must return a torch module, not {type(module).__name__}")
        super().__init__(module.cpu())
        try:
            load_weights(module, weights)
        except InputError as error:
            raise InputError(f"{error}. {_advice(weights, named_tensors(module))}") from None

    def __reduce__(self) -> tuple[object, ...]:
        return SavedModel, self._recipe


def _advice(weights: Weights, needed: Mapping[str, Tensor]) -> str:
    """A file may hold several networks, or `DataParallel`'s, each under a prefix."""
    advice = f"They hold {_listed(weights)}"
    first = next(iter(needed), "")
    prefixes = [name.removesuffix(f".{first}") for name in weights if name.endswith(f".{first}")]
    fitting = [
        prefix for prefix in prefixes if all(f"{prefix}.{name}" in weights for name in needed)
    ]
    return f"{advice}. {_keys_to_add(fitting)}" if fitting else advice


class WeightsFile:
    """What `torch.save` or safetensors wrote. Reading it runs no code."""

    def __init__(self, path: Path, *, pickled: bool) -> None:
        self._path = path
        try:
            saved = _unpickled(path) if pickled else load_file(path)
        except pickle.UnpicklingError:
            raise InputError(f"{path} {_COULD_RUN_CODE}") from None
        except (SafetensorError, RuntimeError, EOFError) as error:
            raise InputError(f"{path} is cut off or damaged ({error})") from None
        if isinstance(saved, _Unread):
            raise InputError(f"{path} {_COULD_RUN_CODE}")
        if not isinstance(saved, Mapping):
            raise InputError(f"{path} is a torch file, but holds no state_dict. Save one alone")
        self._saved = saved
        self._state_dicts = dict(_state_dicts_in(saved, path=()))  # By their key.

    @property
    def contents(self) -> str:
        return _listed(self._saved)

    def weights(self, key: str | None) -> Weights:
        """`key` names an entry, with dots between levels, or the prefix of some weights' names."""
        if key is None:
            return self._usual_weights()
        found = {}
        for entry, state_dict in self._state_dicts.items():
            if entry == key:
                return _as_arrays(state_dict)
            for name, tensor in state_dict.items():
                whole_name = uncompiled_name(f"{entry}.{name}" if entry else name)
                if whole_name.startswith(f"{key}."):
                    found[whole_name.removeprefix(f"{key}.")] = tensor
        if not found:
            raise InputError(f"{self._path} has no weights under key={key}. {self._account()}")
        return _as_arrays(found)

    def _usual_weights(self) -> Weights:
        for key in ("", *_USUAL_KEYS):
            if key in self._state_dicts:
                return _as_arrays(self._state_dicts[key])
        if not self._saved:  # A module with no weights.
            return {}
        if self._state_dicts:
            raise InputError(f"{self._path} has its weights under a key. {self._account()}")
        if any(isinstance(each, _Unread) for each in self._saved.values()):
            raise InputError(f"{self._path} {_COULD_RUN_CODE}")
        raise InputError(f"{self._path} holds no state_dict. {self._account()}")

    def _account(self) -> str:
        keys = [key for key in self._state_dicts if key]
        account = f"It holds {self.contents}"
        return f"{account}. {_keys_to_add(keys)}" if keys else account


class _Unread:
    """Stands in for an object beside the weights, such as a NumPy score or a script's arguments."""

    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, _: object) -> None:
        pass


# Torch's reader puts items only into plain lists and dictionaries.
_CONTAINERS: dict[str, Callable[..., object]] = {
    "collections.deque": lambda *_: [],
    "collections.defaultdict": lambda *_: {},
}


def _unpickled(path: Path) -> Any:
    is_old_format = not zipfile.is_zipfile(path)
    names = [] if is_old_format else torch.serialization.get_unsafe_globals_in_checkpoint(path)
    stand_ins: list[Any] = [(_CONTAINERS.get(name, _Unread), name) for name in names]
    with torch.serialization.safe_globals(stand_ins):
        return torch.load(path, map_location="cpu", weights_only=True)


def _is_state_dict(thing: object) -> bool:
    if not isinstance(thing, Mapping) or not thing:
        return False
    return all(isinstance(name, str) and torch.is_tensor(each) for name, each in thing.items())


def _state_dicts_in(
    saved: Mapping[Any, Any], path: tuple[str, ...]
) -> Iterator[tuple[str, Mapping[str, Tensor]]]:
    is_an_optimiser = "param_groups" in saved
    if _is_state_dict(saved):
        yield ".".join(path), saved
    elif not is_an_optimiser and len(path) < _MOST_LEVELS:
        for key, entry in saved.items():
            if isinstance(entry, Mapping):
                yield from _state_dicts_in(entry, (*path, str(key)))


def _as_arrays(state_dict: Mapping[str, Tensor]) -> Weights:
    return {uncompiled_name(name): as_array(tensor) for name, tensor in state_dict.items()}


def _listed(entries: Mapping[Any, Any]) -> str:
    described = []
    for key, entry in list(entries.items())[:_MOST_LISTED]:
        if _is_state_dict(entry):
            described.append(f"{key} ({len(entry)} tensors)")
        elif hasattr(entry, "shape"):
            described.append(f"{key} {tuple(entry.shape)}")
        else:
            described.append(str(key))
    if len(entries) > _MOST_LISTED:
        described.append(f"and {len(entries) - _MOST_LISTED} more")
    return ", ".join(described) or "nothing"


def _keys_to_add(keys: list[str]) -> str:
    options = " or ".join(f"key={key}" for key in keys[:_MOST_LISTED])
    return f"Add {options} to its options"
