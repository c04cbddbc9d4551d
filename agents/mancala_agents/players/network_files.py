"""The network in a file of any kind: our checkpoint, an ONNX model, or plain torch weights."""

import warnings
from pathlib import Path

from mancala_agents import extras
from mancala_agents.network import checkpoint
from mancala_agents.network.file_kinds import kind_of
from mancala_agents.network.forward import Predictor
from mancala_agents.players import foreign_options, onnx
from mancala_agents.players.info import Contents, SavedCheckpoint
from mancala_agents.players.spec_text import Spec
from mancala_agents.storage.positions import Pits
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules

_FOR_OTHER_CODE = (*foreign_options.OPTIONS, "key")
OPTIONS = ("network", *_FOR_OTHER_CODE)


def read(spec: Spec) -> Contents:
    path = spec.path
    kind, what = kind_of(path)
    if kind == "other":
        raise InputError(f"{path} is {what}")
    by_value = spec.options.get("outputs") == "value"
    hidden = foreign_options.hidden_inputs(spec)
    if kind == "onnx":
        model = onnx.load(path)
        return Contents(
            files=(path,),
            rules=model.rules,
            looks_ahead=by_value or model.looks_ahead,
            hidden_inputs="its weights are in further files" if model.has_external_data else hidden,
        )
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
    for option in _FOR_OTHER_CODE:
        if option in spec.options:
            raise InputError(
                f"{spec.path} is our own checkpoint, which needs no {option}=; leave that out"
            )
    found = checkpoint.load_for(spec.path, rules, network=spec.options.get("network"))
    return found.network, found.seen


def _load_onnx(spec: Spec, rules: Rules) -> tuple[Predictor, frozenset[Pits]]:
    path = spec.path
    if spec.options.get("network"):
        raise InputError(f"{path} is an ONNX model, which needs no network=")
    model = onnx.load(path, output=spec.options.get("key"))
    if model.rules and (model.rules.game, model.rules.pits) != (rules.game, rules.pits):
        raise InputError(f"{path} is a network for {model.rules}, not for {rules}")
    if model.rules not in (None, rules):
        warnings.warn(f"{path} was exported for {model.rules}, not for {rules}", stacklevel=4)
    observe = foreign_options.observer(spec)
    network = foreign_options.network_of(model, str(path), spec, rules, observe, model.reward)
    return network, model.seen


def _load_plain_weights(spec: Spec, rules: Rules, *, pickled: bool) -> Predictor:
    extras.require("train")
    from mancala_agents.network import plain_torch

    path = spec.path
    file = plain_torch.WeightsFile(path, pickled=pickled)
    factory = spec.options.get("network")
    if not factory:
        raise InputError(
            f"{path} holds plain {'torch' if pickled else 'safetensors'} weights, and not "
            f"the code around them. Name that: {path}:network=MODULE.FACTORY. "
            f"It holds {file.contents}"
        )
    model = plain_torch.SavedModel(file.weights(spec.options.get("key")), factory, rules)
    return foreign_options.network_of(model, str(path), spec, rules, foreign_options.observer(spec))
