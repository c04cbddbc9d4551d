"""The one checkpoint format: a safetensors file with our metadata. See docs/formats.md."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, deserialize, safe_open
from safetensors.numpy import save as to_bytes

from mancala_agents import extras
from mancala_agents.network.forward import ENCODING, Architecture, Network, Reward, checked_stages
from mancala_agents.storage import jsonl
from mancala_agents.storage.files import atomic_write
from mancala_env.errors import InputError, one_of, whole_number
from mancala_env.game.rules import MAX_PITS, Rules, as_rules

if TYPE_CHECKING:
    from mancala_agents.network.user_network import UserNetwork

FORMAT, FORMAT_VERSION = "mancala-checkpoint", 2
BEST, LAST = "best.safetensors", "last.safetensors"
Arrays = dict[str, NDArray[Any]]
SavedNetwork: TypeAlias = "Network | UserNetwork"
_NUMPY_TYPES = {"BOOL", "F16", "F32", "F64", "I8", "I16", "I32", "I64", "U8", "U16", "U32", "U64"}


@dataclass(frozen=True)
class Header:
    """What a checkpoint says of itself. Reading it imports none of a user's code."""

    rules: Rules
    config: dict[str, Any]
    steps: int
    reward: Reward
    factory: str | None  # None for the built-in network.


@dataclass(frozen=True)
class Checkpoint:
    network: Any  # A `Network`, or a `UserNetwork`.
    rules: Rules
    config: dict[str, Any]
    steps: int

    def trained_for(self, rules: Rules) -> bool:
        settings = self.config.get(self.config.get("algorithm", ""), {})
        stones = [self.rules.stones, *settings.get("other_stones", [])]
        return any(replace(self.rules, stones=count) == rules for count in stones)

    def save(self, path: Path, *, half: bool = False) -> None:
        """`half` stores float16, which halves the file. It is read back as float32."""
        network = self.network
        metadata = {
            "format": FORMAT,
            "version": str(FORMAT_VERSION),
            "rules": str(self.rules),
            "reward": network.reward,
            "config": json.dumps(self.config),
            "steps": str(self.steps),
        }
        if isinstance(network, Network):
            shape = {key: getattr(network.architecture, key) for key in ("pits", "width", "blocks")}
            if network.architecture.stages:
                shape["stages"] = network.architecture.stages
            metadata |= {
                "kind": "built-in",
                "encoding": ENCODING,
                "architecture": json.dumps(shape),
            }
        else:
            metadata |= {"kind": "user", "encoding": "counts", "factory": network.factory}
        weights = {
            name: array.astype(np.float16) if half and array.dtype.kind == "f" else array
            for name, array in network.weights.items()
        }
        write_arrays(path, weights, metadata)


def write_arrays(path: Path, arrays: Arrays, metadata: dict[str, str]) -> None:
    contiguous = {name: np.array(array, order="C", copy=None) for name, array in arrays.items()}
    with atomic_write(path) as file:
        file.write(to_bytes(contiguous, metadata))


def read_arrays(path: Path, name: str, newest: int) -> tuple[Arrays, dict[str, str]]:
    """Read a safetensors file whose metadata gives this format and a known version."""
    with _opened(path, name, newest) as file:
        types = {key: file.get_slice(key).get_dtype() for key in file.keys()}  # noqa: SIM118
        if unknown := set(types.values()) - _NUMPY_TYPES - {"BF16"}:
            raise InputError(f"it holds {min(unknown)} numbers; save them as float32")
        arrays = {key: file.get_tensor(key) for key, kind in types.items() if kind != "BF16"}
        return arrays | (_bfloat16(path) if len(arrays) < len(types) else {}), file.metadata()


def _bfloat16(path: Path) -> Arrays:
    """NumPy lacks this type, which is the upper half of a float32."""
    return {
        key: (np.frombuffer(raw["data"], "<u2").astype("<u4") << 16)
        .view("<f4")
        .reshape(raw["shape"])
        for key, raw in deserialize(path.read_bytes())  # type: ignore[no-untyped-call]
        if raw["dtype"] == "BF16"
    }


@contextmanager
def _opened(path: Path, name: str, newest: int) -> Iterator[Any]:
    if not path.is_file():
        raise InputError(f"there is no checkpoint {path}")
    try:
        with safe_open(path, "numpy") as file:
            jsonl.check_format(file.metadata() or {}, name, newest)
            yield file
    except SafetensorError as error:
        hint = f" For a Stable-Baselines3 archive, use sb3:{path}." * (path.suffix == ".zip")
        raise InputError(
            f"{path} is cut off or is not a safetensors file ({error}).{hint}"
        ) from None
    except InputError as error:
        raise InputError(f"{path} is not a checkpoint that we can read: {error}") from None


def file_of(path: Path) -> Path:
    """A run folder stands for its best checkpoint."""
    if not path.is_dir():
        return path
    return path / (BEST if (path / BEST).exists() or not (path / LAST).exists() else LAST)


def header(path: Path) -> Header:
    """Describe a checkpoint, or the best one in a run folder, without reading its weights."""
    with _opened(file_of(path), FORMAT, FORMAT_VERSION) as file:
        metadata = file.metadata()
    with _blaming(file_of(path)):
        kind, reward = metadata.get("kind", "built-in"), metadata.get("reward", "margin")
        one_of("kind", kind, "built-in", "user")
        one_of("reward", reward, "margin", "win")
        config, steps = dict(json.loads(metadata["config"])), int(metadata["steps"])
        factory = metadata["factory"] if kind == "user" else None
        return Header(as_rules(metadata["rules"]), config, steps, reward, factory)


def load(path: Path, network: str | None = None) -> Checkpoint:
    """Read a checkpoint, or the best one in a run folder.

    A user's network is built by `network`, a MODULE.FACTORY: a file never makes us import code.
    """
    about, factory = header(path), network
    if about.factory and not factory:
        raise InputError(
            f"{path} holds a user's own network, and a file never makes us import code. "
            f"Name the code that builds it: {path}:network={about.factory}"
        )
    if factory and not about.factory:
        raise InputError(f"{path} holds the built-in network, not one of {factory}")
    weights, metadata = read_arrays(file_of(path), FORMAT, FORMAT_VERSION)
    if factory:
        found = _users(factory, about, weights)
    else:
        with _blaming(file_of(path)):
            found = _built_in(metadata, about, weights)
    return Checkpoint(found, about.rules, about.config, about.steps)


def _built_in(metadata: dict[str, str], about: Header, weights: Arrays) -> Network:
    shape = dict(json.loads(metadata["architecture"]))
    stages = checked_stages(shape.pop("stages", ()))
    architecture = Architecture(**shape, reward=about.reward, stages=stages)
    whole_number("pits", architecture.pits, 1, MAX_PITS)
    whole_number("blocks", architecture.blocks, 0, len(weights))
    shapes = {name: array.shape for name, array in weights.items()}
    if shapes != architecture.shapes() or about.rules.pits != architecture.pits:
        raise ValueError("its weights do not fit its architecture")
    if metadata["encoding"] != ENCODING:
        raise ValueError(f"the encoding {metadata['encoding']!r} is unknown")
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise ValueError("some weights are not finite")
    return Network(architecture, weights)


def _users(factory: str, about: Header, weights: Arrays) -> SavedNetwork:
    extras.require("train")
    from mancala_agents.network.user_network import UserNetwork

    return UserNetwork(factory, about.rules, about.reward, weights)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"the checkpoint {path} is damaged: {error}") from None


def load_for(
    path: Path, rules: Rules, *, network: str | None = None, warn: bool = True
) -> Checkpoint:
    found = load(path, network)
    if found.rules.game != rules.game:
        raise InputError(f"{path} is a network for {found.rules.game}, not for {rules.game}")
    if found.rules.pits != rules.pits:
        raise InputError(
            f"{path} is for a board with {found.rules.pits} pits a side, not {rules.pits}"
        )
    if warn and not found.trained_for(rules):
        warnings.warn(f"{path} was trained for {found.rules}, not for {rules}", stacklevel=3)
    return found
