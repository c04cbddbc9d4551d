"""The random weights that an estimator begins with."""

import numpy as np

from mancala_agents.network.estimator_network import EstimatorArchitecture
from mancala_agents.network.tensor_files import Arrays
from mancala_training.learners.estimator.optimiser import USUAL_COUNT

_SPREAD_OF_A_DIFFERENCE = 0.04
_GATE_BIAS, _HIDDEN_BIAS = 0.4, 0.1  # Above 0, so that most units begin active.


def first_weights(architecture: EstimatorArchitecture, rng: np.random.Generator) -> Arrays:
    """Neighbouring counts get similar rows, the more so the larger. All stages begin alike."""
    shapes = architecture.shapes()
    spreads = _SPREAD_OF_A_DIFFERENCE / (1 + np.arange(len(architecture.counts))[:, None] / 6)
    rows = (spreads * rng.normal(size=shapes["rows"])).cumsum(axis=1)
    weights = {
        "rows": rows - rows[:, [USUAL_COUNT]],
        "variants": np.full(shapes["variants"], _GATE_BIAS),
    }
    for layer, (inputs, outputs) in enumerate(architecture.dense_layers):
        spread = np.sqrt(min(outputs / 32, 1) / inputs)  # The outputs begin near 0.
        matrix = spread * rng.normal(size=(inputs, outputs))
        weights[f"weights.{layer}"] = np.broadcast_to(matrix, shapes[f"weights.{layer}"])
        weights[f"biases.{layer}"] = np.full(shapes[f"biases.{layer}"], _HIDDEN_BIAS)
    floats: Arrays = {name: np.array(each, np.float32, order="C") for name, each in weights.items()}
    return floats | {"stages": np.array(architecture.stages, np.int64)}
