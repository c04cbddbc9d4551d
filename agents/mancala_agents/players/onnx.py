"""An ONNX model: one that `mancala export` wrote, or one from elsewhere."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_agents import extras
from mancala_agents.network.checkpoint import unpacked
from mancala_agents.network.export import FORMAT, FORMAT_VERSION, OUTPUTS, session_of
from mancala_agents.network.forward import Reward
from mancala_agents.network.model_inputs import Inputs, arrays_in
from mancala_agents.storage import jsonl
from mancala_env.errors import InputError, one_of
from mancala_env.game.rules import as_rules

_EXTERNAL_DATA = b"\x0a\x08location"  # The key by which a tensor names the file that holds it.


class OnnxModel:
    """`rules` and `reward` are None if nothing in the model states them."""

    def __init__(self, model: Path | bytes, output: str | None = None) -> None:
        """`model` is a path only if its weights are in further files. `output` picks just one."""
        self._model = model
        self._output = output
        self._session = session_of(model)
        metadata = self._session.get_modelmeta().custom_metadata_map
        if metadata.get("format") == FORMAT:
            jsonl.check_format(metadata, FORMAT, FORMAT_VERSION)
        self.rules = as_rules(metadata["rules"]) if "rules" in metadata else None
        self.looks_ahead = metadata.get("looks_ahead") == "true"
        seen = metadata.get("seen")
        self.seen = unpacked(seen, self.rules) if seen and self.rules else frozenset()
        self._inputs = self._session.get_inputs()
        names = [each.name for each in self._session.get_outputs()]
        if output is not None and output not in names:
            raise InputError(f"it has no output for key={output}. {self.description}")
        if output is not None:
            self._outputs = [output]
        else:
            self._outputs = list(OUTPUTS) if set(OUTPUTS) <= set(names) else names
        self.reward: Reward | None = metadata.get("reward")
        one_of("reward", self.reward or "margin", "margin", "win")

    def __reduce__(self) -> tuple[object, ...]:
        return OnnxModel, (self._model, self._output)

    @property
    def has_external_data(self) -> bool:
        return isinstance(self._model, Path)

    @property
    def description(self) -> str:
        takes = " and ".join(map(_described, self._session.get_inputs()))
        gives = " and ".join(map(_described, self._session.get_outputs()))
        return f"It takes {takes}, and gives {gives}."

    def __call__(self, inputs: Inputs) -> list[NDArray[Any]]:
        if not isinstance(inputs, dict):
            arrays = arrays_in(inputs)
            if len(arrays) != len(self._inputs):
                raise InputError(f"it takes {len(self._inputs)} inputs, not {len(arrays)}")
            inputs = {each.name: array for each, array in zip(self._inputs, arrays, strict=True)}
        feed = {each.name: _as_its_type(inputs[each.name], each.type) for each in self._inputs}

        # An export fixes the size of the batch to that of its example, unless it is told not to.
        takes_one_board = self._inputs[0].shape[:1] == [1]
        if not takes_one_board:
            return list(self._session.run(self._outputs, feed))
        by_board = []
        for row in range(len(feed[self._inputs[0].name])):
            one_board = {name: array[row : row + 1] for name, array in feed.items()}
            by_board.append(self._session.run(self._outputs, one_board))
        return [np.stack(rows) for rows in zip(*by_board, strict=True)]


def _described(node: Any) -> str:
    sizes = ", ".join(str(size) if isinstance(size, int) else "N" for size in node.shape)
    return f"{node.name} ({sizes})"


def _as_its_type(array: NDArray[Any], onnx_type: str) -> NDArray[Any]:
    """ONNX writes a type like tensor(float) or tensor(int64)."""
    name = onnx_type.removeprefix("tensor(").removesuffix(")")
    return array.astype("float32" if name == "float" else name, copy=False)


def load(path: Path, output: str | None = None) -> OnnxModel:
    extras.require("onnx")
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    try:
        data = path.read_bytes()  # Copies in other processes are then of this very model.
        return OnnxModel(path.absolute() if _EXTERNAL_DATA in data else data, output)
    except Exception as error:  # The runtime's errors share no narrower class.
        raise InputError(f"cannot use {path} as an ONNX model: {error}") from None
