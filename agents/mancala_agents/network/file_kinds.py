"""What a file is, by what it holds. None of it is run or unpickled."""

import json
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Literal

from mancala_agents.network import checkpoint

Kind = Literal["checkpoint", "tensors", "torch", "onnx", "other"]
_SAVE_WEIGHTS = "Save its state_dict with torch.save, and use FILE.pt:network=MODULE.FACTORY"
_SPECS = "Name a run folder, a checkpoint, FILE.onnx, FILE.pt:network=MODULE.FACTORY or FILE.py"
_BEGINNING_BYTES = 1 << 12
_LONGEST_HEADER = 100_000_000  # Safetensors' own limit.
_TORCHS_OLD_FORMAT = b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46"


def kind_of(path: Path) -> tuple[Kind, str]:
    """The kind, and for "other" a phrase that says what the file is and what to do.

    A damaged file counts as a checkpoint, since the checkpoint's reader explains damage.
    """
    if path.suffix.lower() == ".onnx" and not zipfile.is_zipfile(path):
        return "onnx", ""
    try:
        with path.open("rb") as file:
            beginning = file.read(_BEGINNING_BYTES)
    except OSError:  # A run folder, or no file at all.
        return "checkpoint", ""
    if beginning[8:9] == b"{":  # Safetensors begins with its header's length, and then JSON.
        return _of_safetensors(path, int.from_bytes(beginning[:8], "little"))
    if beginning.startswith(b"PK"):
        return _of_archive(path)
    if beginning.startswith(_TORCHS_OLD_FORMAT):
        return "torch", ""
    if beginning[:1] == b"\x08" and beginning[2:3] in (b"\x12", b"\x3a"):  # Protobuf's tags.
        return "onnx", ""
    if beginning.startswith(b"\x80"):
        return "other", f"a pickle, which could run any code. {_SAVE_WEIGHTS}"
    if beginning.startswith(b"version https://git-lfs"):
        return (
            "other",
            "a Git LFS pointer, in the place of the file. Fetch that with `git lfs pull`",
        )
    if path.suffix.lower() in (".yaml", ".yml"):
        return "other", "a config. Train it with `mancala train`, and name the run's folder"
    if beginning and b"\0" not in beginning and path.suffix.lower() != ".safetensors":
        return "other", f"text, and not a network. {_SPECS}"
    return "checkpoint", ""


def _of_safetensors(path: Path, length: int) -> tuple[Kind, str]:
    with suppress(ValueError, AttributeError), path.open("rb") as file:
        header = json.loads(file.read(8 + min(length, _LONGEST_HEADER))[8:])
        metadata = header.get("__metadata__") or {}
        if metadata.get("format") == "mancala-run":
            return (
                "other",
                f"a run's resume file. Name the run, {path.parent}, or its {checkpoint.LAST}",
            )
        if not {"rules", "config", "metadata_sha256"} & set(metadata):
            return "tensors", ""
    return "checkpoint", ""


def _of_archive(path: Path) -> tuple[Kind, str]:
    try:
        with zipfile.ZipFile(path) as archive:
            names = {name.rpartition("/")[2] for name in archive.namelist()}
    except zipfile.BadZipFile:
        return "other", "a zip archive, as torch and Stable-Baselines3 write, that is cut off"
    if "policy.pth" in names:
        return "other", f"a Stable-Baselines3 archive. Use sb3:{path}"
    if "constants.pkl" in names:
        return "other", f"a TorchScript module, which holds code. {_SAVE_WEIGHTS}"
    if "data.pkl" in names:
        return "torch", ""
    return "other", "an archive of data, and not a network. " + _SPECS
