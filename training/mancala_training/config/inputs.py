"""Loading all that a config refers to, so that a mistake shows before any work starts."""

from dataclasses import dataclass
from pathlib import Path

from mancala_agents.evaluation.contest import entrants_of
from mancala_agents.evaluation.match import Entrant
from mancala_agents.network import checkpoint, pretrained
from mancala_agents.network.forward import Architecture, Network
from mancala_agents.storage import positions
from mancala_agents.storage.positions import PositionSet
from mancala_env.errors import InputError
from mancala_training import extras
from mancala_training.config.schema import Config


@dataclass(frozen=True)
class Inputs:
    """Self-contained, so that it can travel to a machine that has none of the files."""

    architecture: Architecture
    start: Network | None
    validation: PositionSet | None
    benchmarks: list[Entrant]
    scripted: list[Entrant]


def load_inputs(config: Config, *, resuming: bool = False) -> Inputs:
    extras.require("train")
    rules, path = config.rules, config.evaluation.positions
    architecture = Architecture(rules.pits, config.network.width, config.network.blocks)
    return Inputs(
        architecture,
        None if resuming else _start(config, architecture),
        positions.read(Path(path), rules) if path else positions.shipped(rules, "validation"),
        entrants_of(config.evaluation.against, rules),
        entrants_of(config.ppo.scripted_opponents if config.algorithm == "ppo" else [], rules),
    )


def _start(config: Config, architecture: Architecture) -> Network | None:
    if config.start_from is None:
        return None
    network: Network
    if config.start_from == "pretrained":
        network = pretrained.nearest(config.rules).network
    else:
        network = checkpoint.load_for(Path(config.start_from), config.rules, warn=False).network
    if network.architecture != architecture:
        found = network.architecture
        raise InputError(
            f"start_from has {found.pits} pits, network.width {found.width} and network.blocks "
            f"{found.blocks}; the config must say the same"
        )
    return network  # type: ignore[no-any-return]


def pick_device(config: Config) -> str:
    import torch

    if config.device == "cpu" or not torch.cuda.is_available():
        if config.device == "cuda":
            raise InputError("device is cuda, but torch finds no GPU; use --set device=cpu")
        return "cpu"
    # PPO's small batches would spend longer travelling to a GPU than they save there.
    return "cpu" if (config.device, config.algorithm) == ("auto", "ppo") else "cuda"
