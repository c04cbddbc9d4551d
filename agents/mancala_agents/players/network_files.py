"""The network in a file of any kind: our checkpoint, an ONNX model, or plain torch weights."""

import warnings
from pathlib import Path
from typing import cast

from mancala_agents import extras
from mancala_agents.network import checkpoint
from mancala_agents.network.file_kinds import kind_of
from mancala_agents.network.foreign import ForeignNetwork, Model
from mancala_agents.network.forward import Predictor, Reward
from mancala_agents.players import onnx
from mancala_agents.players.info import Contents, SavedCheckpoint
from mancala_agents.players.spec_text import Spec
from mancala_agents.storage.positions import Pits
from mancala_env.errors import InputError, one_of
from mancala_env.game.rules import Rules

OPTIONS = ("network", "encoding", "reward")


def read(spec: Spec) -> Contents:
    path = spec.path
    kind, what = kind_of(path)
    if kind == "other":
        raise InputError(f"{path} is {what}")
    by_value = spec.options.get("outputs") == "value"
    if kind == "onnx":
        model = onnx.load(path)
        return Contents(
            files=(path,),
            rules=model.rules,
            looks_ahead=by_value or model.looks_ahead,
            hidden_inputs="its weights are in further files" if model.has_external_data else "",
        )
    hidden = "the code of its network may read anything" if "network" in spec.options else ""
    if kind == "checkpoint":
        saved = _saved_checkpoint(path)
        return Contents(
            files=(saved.file,),
            rules=saved.header.rules,
            checkpoint=saved,
            looks_ahead=by_value or saved.header.is_estimator,
            hidden_inputs=hidden,
        )
    return Contents(files=(path,), looks_ahead=by_value, hidden_inputs=hidden)


def _saved_checkpoint(path: Path) -> SavedCheckpoint:
    file = checkpoint.file_of(path)
    folder_is_a_run = path.is_dir() or (file.parent / "config.yaml").exists()
    is_the_runs_own = folder_is_a_run and file.name in (checkpoint.BEST, checkpoint.LAST)
    run = file.parent if is_the_runs_own else None
    return SavedCheckpoint(file, run, checkpoint.header(file))


def load(spec: Spec, rules: Rules) -> tuple[Predictor, frozenset[Pits]]:
    """The network, and the positions that it is known to have been trained on or chosen by."""
    kind, _ = kind_of(spec.path)
    if kind == "checkpoint":
        return _load_checkpoint(spec, rules)
    if kind == "onnx":
        return _load_onnx(spec, rules)
    return _load_plain_weights(spec, rules, pickled=kind == "torch"), frozenset()


def _load_checkpoint(spec: Spec, rules: Rules) -> tuple[Predictor, frozenset[Pits]]:
    for option in ("encoding", "reward"):
        if option in spec.options:
            raise InputError(
                f"{spec.path} is our own checkpoint, which states its {option}; leave that out"
            )
    found = checkpoint.load_for(spec.path, rules, network=spec.options.get("network"))
    return found.network, found.seen


def _load_onnx(spec: Spec, rules: Rules) -> tuple[Predictor, frozenset[Pits]]:
    path = spec.path
    if spec.options.get("network"):
        raise InputError(f"{path} is an ONNX model, which needs no network=")
    model = onnx.load(path)
    if model.rules and (model.rules.game, model.rules.pits) != (rules.game, rules.pits):
        raise InputError(f"{path} is a network for {model.rules}, not for {rules}")
    if model.rules not in (None, rules):
        warnings.warn(f"{path} was exported for {model.rules}, not for {rules}", stacklevel=4)
    return _foreign(model, spec, rules, model.reward), model.seen


def _load_plain_weights(spec: Spec, rules: Rules, *, pickled: bool) -> Predictor:
    path = spec.path
    factory = spec.options.get("network")
    if not factory:
        raise InputError(
            f"{path} holds plain {'torch' if pickled else 'safetensors'} weights, and not "
            f"the code around them. Name that: {path}:network=MODULE.FACTORY, with "
            ",encoding=planes if it was trained on those"
        )
    extras.require("train")
    from mancala_agents.network import plain_torch

    weights = plain_torch.read(path, pickled=pickled)
    model = plain_torch.TorchModel(weights, factory, rules)
    return _foreign(model, spec, rules, stated_reward=None)


def _foreign(
    model: Model, spec: Spec, rules: Rules, stated_reward: Reward | None
) -> ForeignNetwork:
    encoding = spec.options.get("encoding", "counts")
    one_of("encoding", encoding, "counts", "planes")
    reward = spec.options.get("reward", stated_reward)
    one_of("reward", reward or "win", "win", "margin")
    network = ForeignNetwork(model, str(spec.path), rules, encoding, cast("Reward | None", reward))
    needs_a_value = spec.number("simulations", 0) or spec.options.get("outputs") == "value"
    if needs_a_value:
        if not network.has_value:
            raise InputError(f"{spec.path} gives logits but no value, so it cannot guide a search")
        _ = network.reward  # This raises if the user must state it: now, and not at the first move.
    return network
