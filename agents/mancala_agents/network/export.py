"""A network as one ONNX file that takes raw boards. The built-in ones need no torch for it."""

import io
import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast
from unittest import mock

import numpy as np
from numpy.typing import ArrayLike

from mancala_agents.network.estimator_network import EstimatorNetwork
from mancala_agents.network.forward import PIT_FEATURES, STONES_PER_UNIT, Network, Predictor
from mancala_agents.user_code.loading import blamed
from mancala_env.arrays import CLOSED, Integers
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules

if TYPE_CHECKING:
    from onnx import ModelProto

    from mancala_agents.network.user_network import UserNetwork

FORMAT, FORMAT_VERSION = "mancala-onnx", 1
INPUT, OUTPUTS = "boards", ["logits", "value"]
# Pinned, because onnx would write its own newest, which older runtimes refuse.
OPSET, IR_VERSION = 17, 8
_ESTIMATORS_IR_VERSION = 10  # The lowest for opset 21, which ndonnx writes.
_TOLERANCE = 1e-3
_COMPILED_ADVICE = "if its file uses @torch.compile, set TORCHDYNAMO_DISABLE=1"


def as_onnx(network: Predictor, rules: Rules, samples: Integers, seen: str = "") -> bytes:
    """The file's bytes, once they are seen to give the network's outputs on the sample boards."""
    import onnx

    if isinstance(network, Network):
        model = _residual(network)
        model.ir_version = IR_VERSION
    elif isinstance(network, EstimatorNetwork):
        from mancala_agents.network import estimator_onnx

        model = estimator_onnx.graph_of(network, INPUT, OUTPUTS)
        model.ir_version = _ESTIMATORS_IR_VERSION
    else:
        model = _traced(cast("UserNetwork", network), samples[:3])
        model.ir_version = IR_VERSION
    model.producer_name = "mancala-env"
    about = {"version": str(FORMAT_VERSION), "rules": str(rules), "reward": network.reward}
    if seen:
        about["seen"] = seen
    if isinstance(network, EstimatorNetwork):
        about["looks_ahead"] = "true"
    onnx.helper.set_model_props(model, {"format": FORMAT, **about})
    onnx.checker.check_model(model)
    data: bytes = model.SerializeToString()
    try:
        session = session_of(data)
        for boards in (samples[:1], samples[:2], samples):
            found = session.run(OUTPUTS, {INPUT: boards.astype(np.float32)})
            for got, expected in zip(found, network.predict(boards), strict=True):
                np.testing.assert_allclose(got, expected, _TOLERANCE, _TOLERANCE, strict=True)
    except Exception as error:  # The runtime's errors share no narrower class.
        raise InputError(
            "the exported model does not give the network's outputs, so nothing was written. "
            "Export records one run of `forward`: it must not branch on the boards, and must "
            f"take their number from boards.shape[0], not from len(boards).\n{str(error).strip()}"
        ) from None
    return data


def session_of(model: Path | bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Agents share their batches among threads themselves.
    options.log_severity_level = 4  # Its errors are raised as well as logged.
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


class _Graph:
    """Collects nodes and constants. A tensor is its name."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, kind: str, *inputs: str | ArrayLike, name: str = "", **attributes: Any) -> str:
        from onnx.helper import make_node

        name = name or f"{kind}_{len(self.nodes)}"
        self.nodes.append(make_node(kind, list(map(self._named, inputs)), [name], **attributes))
        return name

    def _named(self, tensor: str | ArrayLike) -> str:
        from onnx.numpy_helper import from_array

        if isinstance(tensor, str):
            return tensor
        array = np.asarray(tensor)
        typed = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.constants.append(from_array(typed, f"constant_{len(self.constants)}"))
        return str(self.constants[-1].name)


def _heads(graph: _Graph, network: Network, prefix: str, features: str) -> tuple[str, str]:
    """The raw policy and value, of the stage whose weights have this prefix."""

    def linear(layer: str, inputs: str) -> str:
        matrix, bias = (network.weights[f"{prefix}{layer}.{each}"] for each in ("weight", "bias"))
        return graph.add("Gemm", inputs, matrix, bias, transB=1)

    state = graph.add("Relu", linear("input", features))
    for index in range(network.architecture.blocks):
        hidden = graph.add("Relu", linear(f"inner.{index}", state))
        state = graph.add("Add", state, linear(f"outer.{index}", hidden))
    return linear("policy", state), linear("value", state)


def _residual(network: Network) -> "ModelProto":
    from onnx import TensorProto, helper

    graph = _Graph()
    pits = network.architecture.pits
    # Each input is a pit's count, or a store's lead cut off at 0, and is looked up in a table.
    # A row of `picks`, times a board, gives one of those inputs.
    places = np.eye(2 * pits + 2)
    lead = places[pits] - places[-1]
    picks = np.vstack([places[:pits], places[pits + 1 : -1], lead, -lead])
    lowest = np.array([CLOSED] * 2 * pits + [0, 0], np.float32)
    used = network.architecture.counts
    counts = graph.add("Max", graph.add("MatMul", INPUT, picks[:used].T), lowest[:used])
    indices = graph.add("Cast", counts, to=TensorProto.INT64)
    features = graph.add("Flatten", graph.add("Gather", PIT_FEATURES, indices))

    # Every stage is computed for every board, since a graph cannot branch by row.
    first, *later = network.architecture.prefixes
    logits, value = _heads(graph, network, first, features)
    stones = graph.add("Relu", INPUT)  # A closed pit holds none.
    in_play = graph.add("MatMul", stones, picks[: 2 * pits].sum(axis=0)[:, None])
    for limit, prefix in zip(network.architecture.stages, later, strict=True):
        reached = graph.add("GreaterOrEqual", in_play, float(limit))
        stage_logits, stage_value = _heads(graph, network, prefix, features)
        logits = graph.add("Where", reached, stage_logits, logits)
        value = graph.add("Where", reached, stage_value, value)

    graph.add("Identity", logits, name="logits")
    value = graph.add("Squeeze", value, [1])
    if network.reward == "win":
        graph.add("Tanh", value, name="value")
    else:
        graph.add("Mul", value, STONES_PER_UNIT, name="value")

    shapes: dict[str, list[str | int]]
    shapes = {INPUT: ["N", 2 * pits + 2], "logits": ["N", pits], "value": ["N"]}
    boards, *outputs = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, shapes[name]) for name in shapes
    )
    whole = helper.make_graph(graph.nodes, "mancala", [boards], outputs, graph.constants)
    return helper.make_model(whole, opset_imports=[helper.make_opsetid("", OPSET)])


def _traced(network: "UserNetwork", boards: Integers) -> "ModelProto":
    import onnx
    import torch

    from mancala_agents.network.user_network import UserNetwork

    # The tracer refuses whatever went through `torch.compile`, so build it again without that.
    with mock.patch.dict(os.environ, TORCHDYNAMO_DISABLE="1"):
        eager = UserNetwork(network.factory, network.rules, network.reward, network.weights)

    class AsPredicted(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.module = eager.module

        def forward(self, counts: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
            logits, value = (each.float() for each in self.module(counts))
            return logits, value.clamp(-1, 1) if network.reward == "win" else value

    file: Any = io.BytesIO()
    with (
        blamed(f"exporting the network {network.factory} ({_COMPILED_ADVICE})"),
        warnings.catch_warnings(action="ignore"),  # What they warn of is checked afterwards.
    ):
        torch.onnx.export(
            AsPredicted().eval(),
            (torch.tensor(boards, dtype=torch.float32),),
            file,
            input_names=[INPUT],
            output_names=OUTPUTS,
            dynamic_axes={name: {0: "N"} for name in (INPUT, *OUTPUTS)},
            opset_version=OPSET,
            dynamo=False,
        )
    return onnx.load_from_string(file.getvalue())
