"""The resume file. Arrays become tensors, and the tree around them JSON: nothing is pickled."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mancala_agents.network import tensor_files
from mancala_agents.network.tensor_files import Arrays
from mancala_agents.storage.files import newest
from mancala_env.errors import InputError
from mancala_training.learners.interface import Snapshot
from mancala_training.run import migration

FORMAT = tensor_files.Format("mancala-run", newest=5, first_with_digests=4)


def save(path: Path, snapshot: Snapshot) -> None:
    arrays: Arrays = {}
    tree = json.dumps(_encoded(snapshot, arrays))
    tensor_files.write(path, FORMAT, arrays, {"tree": tree})


def load(path: Path) -> Snapshot | None:
    path = newest(path)
    if not path.exists():
        return None
    arrays, metadata = tensor_files.read(path, FORMAT)
    try:
        snapshot = json.loads(metadata["tree"], object_hook=lambda node: _decoded(node, arrays))
        return migration.to_newest(snapshot, int(metadata["version"]))
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"the resume file {path} is damaged: {error!r}") from None


def _encoded(value: Any, arrays: Arrays) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [_encoded(each, arrays) for each in value]
    if isinstance(value, tuple):
        return {"$tuple": _encoded(list(value), arrays)}
    if isinstance(value, Mapping):
        if all(isinstance(key, str) and not key.startswith("$") for key in value):
            return {key: _encoded(each, arrays) for key, each in value.items()}
        return {"$items": _encoded([list(pair) for pair in value.items()], arrays)}
    name = str(len(arrays))
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        arrays[name] = value
        return {"$array": name}
    torch = sys.modules.get("torch")  # Until it is imported, there can be no tensor.
    if torch and torch.is_tensor(value):
        exact = value.float() if value.dtype == torch.bfloat16 else value
        arrays[name] = exact.detach().cpu().numpy()
        return {"$tensor": name, "dtype": str(value.dtype).removeprefix("torch.")}
    raise InputError(
        "a learner's snapshot may hold dictionaries, lists, tuples, numbers, text, tensors and "
        f"arrays of numbers, but not {type(value).__name__}"
    )


def _decoded(node: dict[str, Any], arrays: Arrays) -> Any:
    if "$tuple" in node:
        return tuple(node["$tuple"])
    if "$items" in node:
        return dict(node["$items"])
    if "$array" in node:
        return arrays[node["$array"]]
    if "$tensor" in node:
        import torch

        return torch.tensor(arrays[node["$tensor"]], dtype=vars(torch)[node["dtype"]])
    return node
