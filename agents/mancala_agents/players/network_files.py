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
from mancala_agents.players.info import Contents, Saved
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
    hidden = "the code of its network may read anything" if "network" in spec.options else ""
    by_value = spec.options.get("outputs") == "value"
    if kind == "checkpoint":
        saved = _saved(path)
        ahead = by_value or saved.header.is_estimator
        rules = saved.header.rules
        return Contents((saved.file,), rules, saved, looks_ahead=ahead, hidden_inputs=hidden)
    if kind == "onnx":
        model = onnx.load(path)
        hidden = "its weights are in further files" if model.has_external_data else ""
        ahead = by_value or model.looks_ahead
        return Contents((path,), model.rules, looks_ahead=ahead, hidden_inputs=hidden)
    return Contents((path,), looks_ahead=by_value, hidden_inputs=hidden)


def _saved(path: Path) -> Saved:
    file = checkpoint.file_of(path)
    beside_a_run = path.is_dir() or (file.parent / "config.yaml").exists()
    in_a_run = beside_a_run and file.name in (checkpoint.BEST, checkpoint.LAST)
    return Saved(file, file.parent if in_a_run else None, checkpoint.header(file))


def load(spec: Spec, rules: Rules) -> tuple[Predictor, frozenset[Pits]]:
    """With the positions that it is known to have seen."""
    path, factory = spec.path, spec.options.get("network")
    kind, _ = kind_of(path)
    if kind == "checkpoint":
        if stated := [each for each in ("encoding", "reward") if each in spec.options]:
            raise InputError(
                f"{path} is our own checkpoint, which states its {stated[0]}; leave that out"
            )
        found = checkpoint.load_for(path, rules, network=factory)
        return found.network, found.seen
    if kind == "onnx":
        if factory:
            raise InputError(f"{path} is an ONNX model, which needs no network=")
        model = onnx.load(path)
        if model.rules and (model.rules.game, model.rules.pits) != (rules.game, rules.pits):
            raise InputError(f"{path} is a network for {model.rules}, not for {rules}")
        if model.rules not in (None, rules):
            warnings.warn(f"{path} was exported for {model.rules}, not for {rules}", stacklevel=3)
        return _foreign(model, spec, rules, model.reward), model.seen
    if not factory:
        raise InputError(
            f"{path} holds plain {'torch' if kind == 'torch' else 'safetensors'} weights, and not "
            f"the code around them. Name that: {path}:network=MODULE.FACTORY, with "
            ",encoding=planes if it was trained on those"
        )
    extras.require("train")
    from mancala_agents.network import plain_torch

    weights = plain_torch.read(path, pickled=kind == "torch")
    return _foreign(plain_torch.TorchModel(weights, factory, rules), spec, rules, None), frozenset()


def _foreign(model: Model, spec: Spec, rules: Rules, stated: Reward | None) -> ForeignNetwork:
    encoding, reward = spec.options.get("encoding", "counts"), spec.options.get("reward", stated)
    one_of("encoding", encoding, "counts", "planes")
    one_of("reward", reward or "win", "win", "margin")
    network = ForeignNetwork(model, str(spec.path), rules, encoding, cast("Reward | None", reward))
    if spec.number("simulations", 0) or spec.options.get("outputs") == "value":
        if not network.has_value:
            raise InputError(f"{spec.path} gives logits but no value, so it cannot guide a search")
        _ = network.reward  # If it has to be asked for, that is now and not at the first move.
    return network
