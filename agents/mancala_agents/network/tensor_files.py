"""Safetensors files with our format's name and version, and digests that show any damage."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, deserialize, safe_open
from safetensors.numpy import save as to_bytes

from mancala_agents.storage import jsonl
from mancala_agents.storage.files import atomic_write
from mancala_env.errors import InputError

Arrays = dict[str, NDArray[Any]]
_NUMPY_TYPES = {"BOOL", "F16", "F32", "F64", "I8", "I16", "I32", "I64", "U8", "U16", "U32", "U64"}
# Two, so that the metadata can be checked without reading the tensors.
_OF_TENSORS, _OF_METADATA = "tensors_sha256", "metadata_sha256"


class Format(NamedTuple):
    name: str
    newest: int
    first_with_digests: int


def write(path: Path, form: Format, arrays: Arrays, metadata: dict[str, str]) -> None:
    contiguous = {name: np.array(array, order="C", copy=None) for name, array in arrays.items()}
    ours = {"format": form.name, "version": str(form.newest), _OF_TENSORS: digest(contiguous)}
    metadata = metadata | ours
    with atomic_write(path) as file:
        file.write(to_bytes(contiguous, metadata | {_OF_METADATA: _metadata_digest(metadata)}))


def read_metadata(path: Path, form: Format) -> dict[str, str]:
    with _opened(path, form) as file:
        return dict(file.metadata())


def read(path: Path, form: Format) -> tuple[Arrays, dict[str, str]]:
    with _opened(path, form) as file:
        types = {key: file.get_slice(key).get_dtype() for key in file.keys()}  # noqa: SIM118
        if unknown := set(types.values()) - _NUMPY_TYPES - {"BF16"}:
            raise InputError(f"it holds {min(unknown)} numbers; save them as float32")
        arrays = {key: file.get_tensor(key) for key, kind in types.items() if kind != "BF16"}
        if "BF16" in types.values():
            arrays |= _bfloat16(path)
        metadata = file.metadata()
        if _OF_TENSORS in metadata and metadata[_OF_TENSORS] != digest(arrays):
            raise InputError("it is damaged: its tensors are not those that were saved")
        return arrays, metadata


def digest(arrays: Arrays) -> str:
    hasher = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        hasher.update(json.dumps([name, array.dtype.name, array.shape]).encode())
        hasher.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return hasher.hexdigest()


def _metadata_digest(metadata: dict[str, str]) -> str:
    others = {key: text for key, text in metadata.items() if key != _OF_METADATA}
    return hashlib.sha256(json.dumps(others, sort_keys=True).encode()).hexdigest()


def _bfloat16(path: Path) -> Arrays:
    """NumPy lacks this type, which is the upper half of a float32."""
    arrays: Arrays = {}
    for key, raw in deserialize(path.read_bytes()):  # type: ignore[no-untyped-call]
        if raw["dtype"] == "BF16":
            upper_halves = np.frombuffer(raw["data"], "<u2").astype("<u4")
            arrays[key] = (upper_halves << 16).view("<f4").reshape(raw["shape"])
    return arrays


@contextmanager
def _opened(path: Path, form: Format) -> Iterator[Any]:
    if not path.is_file():
        raise InputError(f"there is no checkpoint {path}")
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            jsonl.check_format(metadata, form.name, form.newest)
            # The version may be the very thing that is damaged.
            is_recent = int(metadata["version"]) >= form.first_with_digests
            must_match = is_recent or _OF_METADATA in metadata
            if must_match and metadata.get(_OF_METADATA) != _metadata_digest(metadata):
                raise InputError("it is damaged: its metadata is not that which was saved")
            yield file
    except SafetensorError as error:
        hint = f" For a Stable-Baselines3 archive, use sb3:{path}." if path.suffix == ".zip" else ""
        raise InputError(
            f"{path} is cut off or is not a safetensors file ({error}).{hint}"
        ) from None
    except InputError as error:
        raise InputError(f"{path} is not a checkpoint that we can read: {error}") from None
