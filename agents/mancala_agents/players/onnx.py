"""An ONNX model as a network: one that `mancala export` wrote, or any of the same shape."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_agents.imports import extras
from mancala_agents.network.checkpoint import unpacked
from mancala_agents.network.export import FORMAT, FORMAT_VERSION, INPUT, OUTPUTS, session_of
from mancala_agents.network.forward import Reward
from mancala_agents.storage import jsonl
from mancala_env.arrays import Floats
from mancala_env.errors import InputError, one_of
from mancala_env.game.board_checks import checked_boards
from mancala_env.game.rules import Rules, as_rules
from mancala_env.game.state import State


class OnnxNetwork:
    """`rules` is None if the model's metadata does not state them."""

    def __init__(self, model: Path | bytes) -> None:
        self._model, self._session = model, session_of(model)
        metadata = self._session.get_modelmeta().custom_metadata_map
        if metadata.get("format") == FORMAT:
            jsonl.check_format(metadata, FORMAT, FORMAT_VERSION)
        self.rules = as_rules(metadata["rules"]) if "rules" in metadata else None
        self.seen = unpacked(metadata.get("seen", ""), self.rules) if self.rules else frozenset()
        self.reward: Reward = metadata.get("reward", "margin")
        one_of("reward", self.reward, "margin", "win")
        inputs = {each.name: each.type for each in self._session.get_inputs()}
        outputs = [each.name for each in self._session.get_outputs()]
        if inputs != {INPUT: "tensor(float)"} or not set(OUTPUTS) <= set(outputs):
            raise InputError(
                f"it must take float32 {INPUT!r} and give {' and '.join(map(repr, OUTPUTS))}, "
                f"but it takes {inputs} and gives {outputs}"
            )

    def __reduce__(self) -> tuple[object, ...]:
        model = self._model
        return OnnxNetwork, (model.read_bytes() if isinstance(model, Path) else model,)

    def predict(self, boards: NDArray[Any]) -> tuple[Floats, Floats]:
        """For boards `(N, 2 * pits + 2)`: unmasked logits `(N, pits)`, and the mover's value."""
        pits = self.rules.pits if self.rules else np.shape(boards)[-1] // 2 - 1
        counts = checked_boards(boards, pits).astype(np.float32)
        if not len(counts):
            return np.empty((0, pits), np.float32), np.empty(0, np.float32)
        logits, value = self._session.run(OUTPUTS, {INPUT: counts})
        if logits.shape != (len(counts), pits) or value.size != len(counts):
            raise InputError(
                f"for {len(counts)} boards with {pits} pits a side, it gave logits of the shape "
                f"{logits.shape} and values of the shape {value.shape}"
            )
        if np.isnan(logits).any() or np.isnan(value).any():
            raise InputError("the model gave NaN")
        return logits.astype(np.float32), value.astype(np.float32).ravel()


def load(path: Path) -> OnnxNetwork:
    extras.require("onnx")
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    try:
        return OnnxNetwork(path.absolute())
    except Exception as error:  # The runtime's errors share no narrower class.
        raise InputError(f"cannot use {path} as an ONNX model: {error}") from None


def load_for(path: Path, rules: Rules) -> OnnxNetwork:
    network = load(path)
    if network.rules and (network.rules.game, network.rules.pits) != (rules.game, rules.pits):
        raise InputError(f"{path} is a network for {network.rules}, not for {rules}")
    if network.rules and network.rules != rules:
        warnings.warn(f"{path} was exported for {network.rules}, not for {rules}", stacklevel=3)
    for count in (1, 3):
        try:
            network.predict(np.array([State.initial(rules).board] * count))
        except Exception as error:
            raise InputError(
                f"{path} must take any number of boards with {2 * rules.pits + 2} counts each, "
                f"but it failed on {count}: {error}"
            ) from None
    return network
