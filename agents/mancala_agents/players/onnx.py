"""An ONNX model: one that `mancala export` wrote, or one from elsewhere."""

from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from mancala_agents import extras
from mancala_agents.network.checkpoint import unpacked
from mancala_agents.network.export import FORMAT, FORMAT_VERSION, OUTPUTS, session_of
from mancala_agents.network.forward import Reward
from mancala_agents.storage import jsonl
from mancala_env.arrays import Floats
from mancala_env.errors import InputError, one_of
from mancala_env.game.rules import as_rules

_EXTERNAL_DATA = b"\x0a\x08location"  # The key by which a tensor names the file that holds it.


class OnnxModel:
    """`rules` and `reward` are None if nothing in the model states them."""

    def __init__(self, model: Path | bytes) -> None:
        """`model` is a path only if its weights are in further files."""
        self._model = model
        self._session = session_of(model)
        metadata = self._session.get_modelmeta().custom_metadata_map
        if metadata.get("format") == FORMAT:
            jsonl.check_format(metadata, FORMAT, FORMAT_VERSION)
        self.rules = as_rules(metadata["rules"]) if "rules" in metadata else None
        self.looks_ahead = metadata.get("looks_ahead") == "true"
        seen = metadata.get("seen")
        self.seen = unpacked(seen, self.rules) if seen and self.rules else frozenset()
        inputs = {each.name: each.type for each in self._session.get_inputs()}
        if list(inputs.values()) != ["tensor(float)"]:
            raise InputError(f"it must have one input, of float32, but it takes {inputs}")
        (self._input,) = inputs
        outputs = [each.name for each in self._session.get_outputs()]
        self._outputs = OUTPUTS if set(OUTPUTS) <= set(outputs) else outputs[:2]
        self.reward: Reward | None = metadata.get("reward")
        one_of("reward", self.reward or "margin", "margin", "win")

    def __reduce__(self) -> tuple[object, ...]:
        return OnnxModel, (self._model,)

    @property
    def has_external_data(self) -> bool:
        return isinstance(self._model, Path)

    def __call__(self, observations: Floats) -> list[NDArray[Any]]:
        outputs = self._session.run(self._outputs, {self._input: observations})
        # Another's model may give the value first. The logits are the larger of the two arrays.
        return sorted(outputs, key=lambda each: -each.size)


def load(path: Path) -> OnnxModel:
    extras.require("onnx")
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    try:
        data = path.read_bytes()  # Copies in other processes are then of this very model.
        return OnnxModel(path.absolute() if _EXTERNAL_DATA in data else data)
    except Exception as error:  # The runtime's errors share no narrower class.
        raise InputError(f"cannot use {path} as an ONNX model: {error}") from None
