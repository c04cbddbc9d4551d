"""The one checkpoint format: a safetensors file with our metadata. See docs/formats.md."""

import json
import warnings
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save as to_bytes

from mancala_agents.network.forward import ENCODING, Architecture, Network
from mancala_agents.storage import jsonl
from mancala_agents.storage.files import atomic_write
from mancala_env.errors import InputError, whole_number
from mancala_env.game.rules import MAX_PITS, Rules, as_rules

FORMAT, FORMAT_VERSION = "mancala-checkpoint", 1
BEST, LAST = "best.safetensors", "last.safetensors"
Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Checkpoint:
    network: Network
    rules: Rules
    config: dict[str, Any]
    steps: int

    def trained_for(self, rules: Rules) -> bool:
        stones = [self.rules.stones, *self.config.get("alphazero", {}).get("other_stones", [])]
        return any(replace(self.rules, stones=count) == rules for count in stones)

    def save(self, path: Path) -> None:
        metadata = {
            "format": FORMAT,
            "version": str(FORMAT_VERSION),
            "rules": str(self.rules),
            "encoding": ENCODING,
            "architecture": json.dumps(asdict(self.network.architecture)),
            "config": json.dumps(self.config),
            "steps": str(self.steps),
        }
        write_arrays(path, self.network.weights, metadata)


def write_arrays(path: Path, arrays: Arrays, metadata: dict[str, str]) -> None:
    contiguous = {name: np.array(array, order="C", copy=None) for name, array in arrays.items()}
    with atomic_write(path) as file:
        file.write(to_bytes(contiguous, metadata))


def read_arrays(path: Path, name: str, newest: int) -> tuple[Arrays, dict[str, str]]:
    """Read a safetensors file whose metadata gives this format and a known version."""
    if not path.is_file():
        raise InputError(f"there is no checkpoint {path}")
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            jsonl.check_format(metadata, name, newest)
            return {key: file.get_tensor(key) for key in file.keys()}, metadata  # noqa: SIM118
    except SafetensorError as error:
        hint = f" For a Stable-Baselines3 archive, use sb3:{path}." * (path.suffix == ".zip")
        raise InputError(
            f"{path} is cut off or is not a safetensors file ({error}).{hint}"
        ) from None
    except InputError as error:
        raise InputError(f"{path} is not a checkpoint that we can read: {error}") from None


def load(path: Path) -> Checkpoint:
    """Read a checkpoint, or the best one in a run folder."""
    if path.is_dir():
        path /= BEST if (path / BEST).exists() or not (path / LAST).exists() else LAST
    weights, metadata = read_arrays(path, FORMAT, FORMAT_VERSION)
    try:
        architecture = Architecture(**json.loads(metadata["architecture"]))
        whole_number("pits", architecture.pits, 1, MAX_PITS)
        whole_number("blocks", architecture.blocks, 0, len(weights))
        rules = as_rules(metadata["rules"])
        shapes = {name: array.shape for name, array in weights.items()}
        if shapes != architecture.shapes() or rules.pits != architecture.pits:
            raise ValueError("its weights do not fit its architecture")
        if metadata["encoding"] != ENCODING:
            raise ValueError(f"the encoding {metadata['encoding']!r} is unknown")
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise ValueError("some weights are not finite")
        config, steps = dict(json.loads(metadata["config"])), int(metadata["steps"])
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"the checkpoint {path} is damaged: {error}") from None
    return Checkpoint(Network(architecture, weights), rules, config, steps)


def load_for(path: Path, rules: Rules, *, warn: bool = True) -> Checkpoint:
    found = load(path)
    if found.rules.game != rules.game:
        raise InputError(f"{path} is a network for {found.rules.game}, not for {rules.game}")
    if found.rules.pits != rules.pits:
        raise InputError(
            f"{path} is for a board with {found.rules.pits} pits a side, not {rules.pits}"
        )
    if warn and not found.trained_for(rules):
        warnings.warn(f"{path} was trained for {found.rules}, not for {rules}", stacklevel=3)
    return found
