"""The one checkpoint format: a safetensors file with our metadata. See docs/formats.md."""

import base64
import json
import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import numpy as np

from mancala_agents import extras
from mancala_agents.network import checkpoint_migration, tensor_files
from mancala_agents.network.estimator_network import EstimatorArchitecture, EstimatorNetwork
from mancala_agents.network.forward import ENCODING, Architecture, Network, Reward, checked_stages
from mancala_agents.network.integer_pass import MOST_GATES
from mancala_agents.network.tensor_files import Arrays
from mancala_agents.storage.files import newest
from mancala_agents.storage.positions import Pits
from mancala_env.errors import InputError, one_of, whole_number
from mancala_env.game.position import as_bytes, from_bytes
from mancala_env.game.rules import MAX_PITS, Rules, as_rules, closed_pits_of, has_wide_sides

if TYPE_CHECKING:
    from mancala_agents.network.user_network import UserNetwork

FORMAT = tensor_files.Format("mancala-checkpoint", newest=4, first_with_digests=3)
BEST, LAST = "best.safetensors", "last.safetensors"
STARTS = "starts.txt"  # A run's own copy, beside them.
SavedNetwork: TypeAlias = "Network | EstimatorNetwork | UserNetwork"
_MOST_SEEN_BYTES = 1 << 28


@dataclass(frozen=True)
class Header:
    """What a checkpoint says of itself. Reading it imports none of a user's code."""

    rules: Rules
    config: dict[str, Any]
    steps: int
    reward: Reward
    factory: str | None  # None for a built-in network.
    seen: frozenset[Pits] = field(default=frozenset(), repr=False)  # As in `Checkpoint`.
    trained_on: frozenset[Pits] = field(default=frozenset(), repr=False)
    variants: tuple[Rules, ...] = ()  # Those that an estimator learned. Other networks have none.

    @property
    def is_estimator(self) -> bool:
        return bool(self.variants)

    def trained_for(self, rules: Rules) -> bool:
        return _is_among(rules, self.variants or (self.rules,), self.config)


@dataclass(frozen=True)
class Checkpoint:
    network: Any  # A `SavedNetwork`.
    rules: Rules
    config: dict[str, Any]
    steps: int
    seen: frozenset[Pits] = field(default=frozenset(), repr=False)
    """The positions that it, or a network that it began from, was trained on or chosen by."""
    trained_on: frozenset[Pits] = field(default=frozenset(), repr=False)
    """The part of `seen` that training games began from."""

    def trained_for(self, rules: Rules) -> bool:
        if isinstance(self.network, EstimatorNetwork):
            return _is_among(rules, self.network.variants, self.config)
        return _is_among(rules, (self.rules,), self.config)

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
        elif isinstance(network, EstimatorNetwork):
            variants = json.dumps(list(map(str, network.variants)))
            metadata |= {"kind": "estimator", "variants": variants}
        else:
            metadata |= {"kind": "user", "encoding": "counts", "factory": network.factory}
        weights = {
            name: array.astype(np.float16) if half and array.dtype.kind == "f" else array
            for name, array in network.weights.items()
        }
        tensor_files.write(path, FORMAT, weights, metadata)


def _is_among(rules: Rules, variants: tuple[Rules, ...], config: dict[str, Any]) -> bool:
    """Whether a run of these variants played `rules`, with its own stones or its other ones."""
    other_stones = config.get(config.get("algorithm", ""), {}).get("other_stones", [])
    return any(
        replace(variant, stones=count) == rules
        for variant in variants
        for count in (variant.stones, *other_stones)
    )


@lru_cache(maxsize=2)  # A run saves the same ones again and again.
def packed(seen: frozenset[Pits]) -> str:
    """As text for metadata: a byte for each pit, compressed."""
    return base64.b64encode(zlib.compress(b"".join(sorted(map(as_bytes, seen))))).decode()


def unpacked(text: str, rules: Rules) -> frozenset[Pits]:
    inflater = zlib.decompressobj()
    counts = inflater.decompress(base64.b64decode(text), _MOST_SEEN_BYTES)
    if not inflater.eof:
        raise ValueError("its list of positions is cut off, or too long")
    positions = struct.iter_unpack(f"{2 * rules.pits}B", counts)
    return frozenset(map(from_bytes, positions) if closed_pits_of(rules) else positions)


def file_of(path: Path) -> Path:
    """A run folder stands for its best checkpoint."""
    if not path.is_dir():
        return path
    has_only_last = (path / LAST).exists() and not (path / BEST).exists()
    return newest(path / (LAST if has_only_last else BEST))


def header(path: Path) -> Header:
    """Describe a checkpoint, or the best one in a run folder, without reading its weights."""
    file = file_of(path)
    return _header(file, tensor_files.read_metadata(file, FORMAT))


def _header(file: Path, metadata: dict[str, str]) -> Header:
    with _errors_as_damage(file):
        metadata = checkpoint_migration.newest_metadata(metadata)
        kind = metadata.get("kind", "built-in")
        reward = cast(Reward, metadata.get("reward", "margin"))
        one_of("kind", kind, "built-in", "estimator", "user")
        one_of("reward", reward, "margin", "win")
        config = dict(json.loads(metadata["config"]))
        factory = metadata["factory"] if kind == "user" else None
        rules = as_rules(metadata["rules"])
        if "trained_on" in metadata:
            trained_on = unpacked(metadata["trained_on"], rules)
            chosen_by = unpacked(metadata["chosen_by"], rules)
        else:
            starts = file.with_name(STARTS) if file.name in (BEST, LAST) else None
            trained_on, chosen_by = checkpoint_migration.seen_before_version_3(
                config, rules, starts
            )
        learned = json.loads(metadata["variants"]) if kind == "estimator" else ()
        return Header(
            rules=rules,
            config=config,
            steps=int(metadata["steps"]),
            reward=reward,
            factory=factory,
            seen=trained_on | chosen_by,
            trained_on=trained_on,
            variants=tuple(map(as_rules, learned)),
        )


def load(path: Path, network: str | None = None) -> Checkpoint:
    """Read a checkpoint, or the best one in a run folder.

    A user's network is built by `network`, a MODULE.FACTORY: a file never makes us import code.
    """
    file = file_of(path)
    weights, metadata = tensor_files.read(file, FORMAT)
    about = _header(file, metadata)
    factory = None if network == checkpoint_migration.ESTIMATOR_FACTORY else network
    if about.factory and not factory:
        raise InputError(
            f"{path} holds a user's own network, and a file never makes us import code. "
            f"Name the code that builds it: {path}:network={about.factory}"
        )
    if factory and not about.factory:
        raise InputError(f"{path} holds a built-in network, not one of {factory}")
    if factory:
        found = _users(factory, about, weights)
    else:
        with _errors_as_damage(file):
            if not all(np.isfinite(array).all() for array in weights.values()):
                raise ValueError("some weights are not finite")
            if about.is_estimator:
                found = _estimator(about, weights)
            else:
                found = _residual(metadata, about, weights)
    return Checkpoint(found, about.rules, about.config, about.steps, about.seen, about.trained_on)


def _residual(metadata: dict[str, str], about: Header, weights: Arrays) -> Network:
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
    return Network(architecture, weights)


def _estimator(about: Header, weights: Arrays) -> EstimatorNetwork:
    weights = checkpoint_migration.without_spare_variants(weights, len(about.variants))
    architecture = EstimatorArchitecture.of(weights)
    checked_stages(architecture.stages)
    whole_number("width", architecture.width, 1, MOST_GATES)
    whole_number("hidden", architecture.hidden, 1, MOST_GATES)
    expected = replace(
        architecture,
        pits=about.rules.pits,
        variants=len(about.variants),
        wide_sides=has_wide_sides(about.rules),
    )
    if {name: array.shape for name, array in weights.items()} != expected.shapes():
        raise ValueError("its weights do not fit its rules")
    return EstimatorNetwork(weights, about.variants, about.rules)


def _users(factory: str, about: Header, weights: Arrays) -> SavedNetwork:
    extras.require("train")
    from mancala_agents.network.user_network import UserNetwork

    return UserNetwork(factory, about.rules, about.reward, weights)


@contextmanager
def _errors_as_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, struct.error, zlib.error) as error:
        raise InputError(f"the checkpoint {path} is damaged: {error}") from None


def load_for(
    path: Path, rules: Rules, *, network: str | None = None, warn: bool = True
) -> Checkpoint:
    """As `load`, to play under these rules. They must have the checkpoint's game and pits."""
    found = load(path, network)
    if found.rules.game != rules.game:
        raise InputError(f"{path} is a network for {found.rules.game}, not for {rules.game}")
    if found.rules.pits != rules.pits:
        raise InputError(
            f"{path} is for a board with {found.rules.pits} pits a side, not {rules.pits}"
        )
    if warn and not found.trained_for(rules):
        warnings.warn(f"{path} was trained for {found.rules}, not for {rules}", stacklevel=3)
    return playing(found, rules)


def playing(found: Checkpoint, rules: Rules) -> Checkpoint:
    """An estimator makes the moves that it values, so it must be told which rules are in force."""
    if isinstance(found.network, EstimatorNetwork):
        return replace(found, network=found.network.under(rules))
    return found
