"""The checkpoint that `start_from` names, and how a run takes over from it."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mancala_agents.network import checkpoint, pretrained, tensor_files
from mancala_agents.network.checkpoint import Checkpoint, SavedNetwork
from mancala_agents.network.checkpoint_migration import ESTIMATOR_FACTORY
from mancala_agents.network.estimator_network import EstimatorNetwork, nearest_variant
from mancala_agents.network.forward import Architecture, Network
from mancala_agents.network.tensor_files import Arrays
from mancala_agents.storage.files import user_path
from mancala_agents.storage.positions import Pits
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules
from mancala_training.config.network import NetworkConfig
from mancala_training.config.schema import Config
from mancala_training.config.sections import NetworkKind

PRETRAINED = "pretrained"
_MOST_HEAD_START = 50_000_000  # Steps. With more, a run would hardly learn at all.
_SHARE_FOR_A_NEW_TASK = 0.2  # Of the head start, under other rules or another reward.


class StartingNetwork(NamedTuple):
    network: SavedNetwork
    head_start: int
    """Steps that the schedules count as taken, lest a high learning rate undo what it knows."""
    seen: frozenset[Pits]
    trained_on: frozenset[Pits]
    digests: dict[str, str]
    pretrained: Checkpoint | None


def name_of(start_from: str) -> str:
    """Without any `:network=FACTORY`, which it may have as an agent's spec does."""
    return start_from.partition(":network=")[0]


def rules_of(start_from: object) -> Rules | None:
    """`pretrained` has none of its own: it stands for the shipped network of any rules."""
    if not isinstance(start_from, str):
        return None
    name = name_of(start_from)
    return None if name == PRETRAINED else checkpoint.header(user_path(name)).rules


def adopted(config: Config, stored: Checkpoint | None = None) -> Config:
    """The config with the shape of its start, and the start's reward unless it gives its own.

    `stored` is what `pretrained` stood for when the work began.
    """
    if config.start_from is None:
        return config
    name, _, factory = config.start_from.partition(":network=")
    config = config.model_copy(update={"start_from": name})
    if factory not in ("", ESTIMATOR_FACTORY) and not config.network.factory:
        with_factory = config.network.model_copy(update={"factory": factory})
        config = config.model_copy(update={"network": with_factory})
    network = (stored or _checkpoint(config, name)).network
    changes = {} if "reward" in config.model_fields_set else {"reward": network.reward}
    if not config.network.factory:
        changes["network"] = _with_shape_of(network, config, name)
    config = config.model_copy(update=changes)
    config.network.check(config.reward)
    return config


def _with_shape_of(start: Network | EstimatorNetwork, config: Config, name: str) -> NetworkConfig:
    asked, theirs = config.network, start.architecture
    kind = "estimator" if isinstance(start, EstimatorNetwork) else "residual"
    if _required_kind(config) not in (None, kind):
        raise InputError(
            f"{name} has a network of the kind {kind}, and this run needs the kind {asked.kind}. "
            "`mancala train alphazero` and `ppo` go on from either, if network.kind is left out"
        )
    shape: dict[str, Any] = {"kind": kind, "width": theirs.width}
    if isinstance(theirs, Architecture):
        shape["blocks"] = theirs.blocks
    stated_stages = asked.stages if "stages" in asked.model_fields_set else []
    if kind == "estimator":
        may_have_them = len(stated_stages) == len(theirs.stages)  # Only their limits move.
    else:
        may_have_them = not theirs.stages or stated_stages == list(theirs.stages)
    if stated_stages and not may_have_them:
        raise InputError(f"network.stages cannot change: {name} has the stages {[*theirs.stages]}")
    shape["stages"] = stated_stages or list(theirs.stages)
    return asked.model_copy(update=shape)


def _required_kind(config: Config) -> NetworkKind | None:
    """None if the run takes whichever its start has."""
    is_stated = "kind" in config.network.model_fields_set
    return config.network.kind if is_stated or config.network.kind == "estimator" else None


def load(config: Config, stored: Checkpoint | None = None) -> StartingNetwork | None:
    if config.start_from is None:
        return None
    found = stored or _checkpoint(config, config.start_from)
    network = found.network
    # A fine-tuned checkpoint counts only its own steps, and not those of its start.
    steps = _MOST_HEAD_START if found.config.get("start_from") else found.steps
    same_task = found.trained_for(config.rules) and network.reward == config.reward
    head_start = min(steps, _MOST_HEAD_START) * (1 if same_task else _SHARE_FOR_A_NEW_TASK)
    if isinstance(network, Network):
        network = _fitted_residual(network, config)
    elif isinstance(network, EstimatorNetwork):
        network = _fitted_estimator(network, config)
    digests = _digests(config, config.start_from, found)
    shipped = found if config.start_from == PRETRAINED else None
    return StartingNetwork(network, int(head_start), found.seen, found.trained_on, digests, shipped)


def _digests(config: Config, name: str, found: Checkpoint) -> dict[str, str]:
    weights = found.network.weights
    if name == PRETRAINED:
        name = f"{PRETRAINED} for {config.rules}"
    elif isinstance(found.network, EstimatorNetwork):
        # As they are in the file, since loading leaves out a part of an older estimator's.
        weights, _ = tensor_files.read(checkpoint.file_of(user_path(name)), checkpoint.FORMAT)
    return {f"start_from {name}": tensor_files.digest(weights)}


def _checkpoint(config: Config, name: str) -> Checkpoint:
    rules, factory = config.rules, config.network.factory
    if name != PRETRAINED:
        theirs = checkpoint.header(user_path(name)).factory
        if theirs and not factory:
            raise InputError(
                f"start_from holds a user's own network; add --set network.factory={theirs}"
            )
        return checkpoint.load_for(user_path(name), rules, network=factory, warn=False)
    if factory:
        raise InputError(f"start_from: pretrained is the built-in network, not one of {factory}")
    file = _shipped_file(config, rules) or _shipped_file(config, Rules())
    assert file
    found = checkpoint.load(file)
    if (found.rules.game, found.rules.pits) != (rules.game, rules.pits):
        kind = _shipped_kind(config)
        wanted = f"{kind} network, which this run needs," if kind else "network"
        raise InputError(
            f"start_from: no pretrained {wanted} has the game and pits of {rules}. "
            "Leave out start_from, or name a run of your own"
        )
    return found


def _shipped_kind(config: Config) -> NetworkKind | None:
    """None if either will do. Only a residual network can go on to learn the win."""
    kind = _required_kind(config)
    return "residual" if kind is None and config.reward == "win" else kind


def _shipped_file(config: Config, rules: Rules) -> Path | None:
    kind = _shipped_kind(config)
    if kind == "estimator":
        return pretrained.estimator_file_for(rules)
    if kind == "residual":
        return pretrained.file_for(rules) if rules in pretrained.RESIDUAL else None
    return pretrained.file_for(rules)


def _fitted_estimator(network: EstimatorNetwork, config: Config) -> EstimatorNetwork:
    """Each variant of the run begins with the bias of the start's nearest."""
    variants = config.settings.all_variants(config.rules)
    nearest = [nearest_variant(network.variants, each) for each in variants]
    weights: Arrays = network.weights | {
        "variants": network.weights["variants"][nearest],
        "stages": np.array(config.network.stages, np.int64),
    }
    if {name: array.shape for name, array in weights.items()} != config.architecture.shapes():
        raise InputError(f"{config.start_from} has another shape than when this run was set up")
    return EstimatorNetwork(weights, variants, config.rules)


def _fitted_residual(network: Network, config: Config) -> Network:
    wanted, stages = config.architecture, network.architecture.stages
    if not isinstance(wanted, Architecture) or (stages and stages != wanted.stages):
        raise InputError(f"{config.start_from} has other stages than when this run was set up")
    if network.reward != config.reward:
        network = _for_the_win(network)
    return network if network.architecture == wanted else _in_stages(network, wanted)


def _for_the_win(network: Network) -> Network:
    """Add the inputs for the stores, with weights of zero, so that every move stays the same."""
    if network.reward == "win":
        raise InputError("start_from was trained with `reward: win`, and cannot go back to margin")
    architecture = replace(network.architecture, reward="win")
    weights = network.weights["input.weight"]
    more = architecture.shapes()["input.weight"][1] - weights.shape[1]
    names = [f"{prefix}input.weight" for prefix in architecture.prefixes]
    wider = {name: np.pad(network.weights[name], ((0, 0), (0, more))) for name in names}
    return Network(architecture, network.weights | wider)


def _in_stages(network: Network, architecture: Architecture) -> Network:
    """Each stage begins as a copy of a start that has only one."""
    weights = network.weights.items()
    copies = {prefix + name: array for prefix in architecture.prefixes for name, array in weights}
    return Network(architecture, copies)
