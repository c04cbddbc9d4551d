"""The one checkpoint format: a safetensors file with our metadata. See docs/formats.md."""

import base64
import json
import struct
import warnings
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import numpy as np

from mancala_agents.imports import extras
from mancala_agents.network import tensor_files
from mancala_agents.network.forward import ENCODING, Architecture, Network, Reward, checked_stages
from mancala_agents.network.tensor_files import Arrays
from mancala_agents.storage import positions
from mancala_agents.storage.files import newest, user_path
from mancala_agents.storage.positions import Pits
from mancala_env.errors import InputError, one_of, whole_number
from mancala_env.game.rules import MAX_PITS, Rules, as_rules
from mancala_env.game.starts import as_starts
from mancala_env.game.state import State, mover_view

if TYPE_CHECKING:
    from mancala_agents.network.user_network import UserNetwork

FORMAT = tensor_files.Format("mancala-checkpoint", newest=3, first_with_digests=3)
BEST, LAST = "best.safetensors", "last.safetensors"
STARTS = "starts.txt"  # A run's own copy, beside them.
SavedNetwork: TypeAlias = "Network | UserNetwork"
_MOST_SEEN_BYTES = 1 << 28


@dataclass(frozen=True)
class Header:
    """What a checkpoint says of itself. Reading it imports none of a user's code."""

    rules: Rules
    config: dict[str, Any]
    steps: int
    reward: Reward
    factory: str | None  # None for the built-in network.
    seen: frozenset[Pits] = field(default=frozenset(), repr=False)  # As in `Checkpoint`.
    trained_on: frozenset[Pits] = field(default=frozenset(), repr=False)


@dataclass(frozen=True)
class Checkpoint:
    network: Any  # A `Network`, or a `UserNetwork`.
    rules: Rules
    config: dict[str, Any]
    steps: int
    seen: frozenset[Pits] = field(default=frozenset(), repr=False)
    """The positions that it, or a network that it began from, was trained on or chosen by."""
    trained_on: frozenset[Pits] = field(default=frozenset(), repr=False)
    """The part of `seen` that training games began from."""

    def trained_for(self, rules: Rules) -> bool:
        settings = self.config.get(self.config.get("algorithm", ""), {})
        stones = [self.rules.stones, *settings.get("other_stones", [])]
        return any(replace(self.rules, stones=count) == rules for count in stones)

    def save(self, path: Path, *, half: bool = False) -> None:
        """`half` stores float16, which halves the file. It is read back as float32."""
        network = self.network
        metadata = {
            "rules": str(self.rules),
            "reward": network.reward,
            "config": json.dumps(self.config),
            "steps": str(self.steps),
            "trained_on": packed(self.trained_on),
            "chosen_by": packed(self.seen - self.trained_on),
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
        tensor_files.write(path, FORMAT, weights, metadata)


@lru_cache(maxsize=2)  # A run saves the same ones again and again.
def packed(seen: frozenset[Pits]) -> str:
    """As text for metadata: a byte for each pit, compressed."""
    return base64.b64encode(zlib.compress(b"".join(sorted(map(bytes, seen))))).decode()


def unpacked(text: str, rules: Rules) -> frozenset[Pits]:
    inflater = zlib.decompressobj()
    counts = inflater.decompress(base64.b64decode(text), _MOST_SEEN_BYTES)
    if not inflater.eof:
        raise ValueError("its list of positions is cut off, or too long")
    return frozenset(struct.iter_unpack(f"{2 * rules.pits}B", counts))


def file_of(path: Path) -> Path:
    """A run folder stands for its best checkpoint."""
    if not path.is_dir():
        return path
    return newest(path / (BEST if (path / BEST).exists() or not (path / LAST).exists() else LAST))


def header(path: Path) -> Header:
    """Describe a checkpoint, or the best one in a run folder, without reading its weights."""
    file = file_of(path)
    return _header(file, tensor_files.read_metadata(file, FORMAT))


def _header(file: Path, metadata: dict[str, str]) -> Header:
    with _blaming(file):
        kind = metadata.get("kind", "built-in")
        reward = cast(Reward, metadata.get("reward", "margin"))
        one_of("kind", kind, "built-in", "user")
        one_of("reward", reward, "margin", "win")
        config, steps = dict(json.loads(metadata["config"])), int(metadata["steps"])
        factory = metadata["factory"] if kind == "user" else None
        rules = as_rules(metadata["rules"])
        if "trained_on" in metadata:
            trained_on = unpacked(metadata["trained_on"], rules)
            chosen_by = unpacked(metadata["chosen_by"], rules)
        else:
            trained_on, chosen_by = _seen_before_version_3(file, config, rules)
        return Header(rules, config, steps, reward, factory, trained_on | chosen_by, trained_on)


def _seen_before_version_3(
    file: Path, config: dict[str, Any], rules: Rules
) -> tuple[frozenset[Pits], frozenset[Pits]]:
    """What it was trained on and chosen by, as far as the files that it names still tell."""
    trained_on = chosen_by = frozenset[Pits]()
    starts, copy = config.get("starts"), file.with_name(STARTS)
    if isinstance(starts, str) and file.name in (BEST, LAST) and copy.is_file():
        starts = copy
    with suppress(InputError, OSError):
        if starts and (isinstance(starts, list) or user_path(starts).is_file()):
            trained_on = arrangements(as_starts(starts, rules))
    named = dict(config.get("evaluation", {})).get("positions")
    with suppress(InputError, OSError):
        if named and user_path(named).is_file():
            chosen_by = frozenset(positions.read(user_path(named), rules).arrangements)
    return trained_on, chosen_by


def arrangements(states: Iterable[State]) -> frozenset[Pits]:
    return frozenset(positions.pits_of(list(mover_view(state))) for state in states)


def load(path: Path, network: str | None = None) -> Checkpoint:
    """Read a checkpoint, or the best one in a run folder.

    A user's network is built by `network`, a MODULE.FACTORY: a file never makes us import code.
    """
    weights, metadata = tensor_files.read(file := file_of(path), FORMAT)
    about, factory = _header(file, metadata), network
    if about.factory and not factory:
        raise InputError(
            f"{path} holds a user's own network, and a file never makes us import code. "
            f"Name the code that builds it: {path}:network={about.factory}"
        )
    if factory and not about.factory:
        raise InputError(f"{path} holds the built-in network, not one of {factory}")
    if factory:
        found = _users(factory, about, weights)
    else:
        with _blaming(file):
            found = _built_in(metadata, about, weights)
    return Checkpoint(found, about.rules, about.config, about.steps, about.seen, about.trained_on)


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
    except (KeyError, TypeError, ValueError, struct.error, zlib.error) as error:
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
