"""The torch twin of `network.forward`, and moving torch state in and out of NumPy."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from mancala_agents.network.forward import PIT_FEATURES, Architecture
from mancala_training.learners.interface import Snapshot

_AVERAGED_SHARE = 0.04


class Trunk(nn.Module):
    """Pit counts, `(N, 2 * pits)`, to features, `(N, width)`."""

    pit_features: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        width = architecture.width
        self.input = nn.Linear(architecture.shapes()["input.weight"][1], width)
        self.inner = nn.ModuleList(nn.Linear(width, width) for _ in range(architecture.blocks))
        self.outer = nn.ModuleList(nn.Linear(width, width) for _ in range(architecture.blocks))
        self.register_buffer("pit_features", torch.tensor(PIT_FEATURES), persistent=False)

    def forward(self, counts: Tensor) -> Tensor:
        features = nn.functional.embedding(counts.long(), self.pit_features).flatten(1)
        state: Tensor = self.input(features).relu_()
        for inner, outer in zip(self.inner, self.outer, strict=True):
            state = outer(inner(state).relu_()).add_(state)
        return state


def update_average(average: nn.Module, latest: nn.Module, updates: int) -> None:
    """The weights that play are an average over the last few percent of the run.

    That removes the noise of the updates, as a final drop in the learning rate would.
    """
    for mean, weights in zip(average.parameters(), latest.parameters(), strict=True):
        mean.lerp_(weights.detach(), 1 / (1 + _AVERAGED_SHARE * updates))


def to_arrays(tensors: Mapping[str, Tensor]) -> Snapshot:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}


def to_tensors(arrays: Mapping[str, Any]) -> dict[str, Tensor]:
    return {name: torch.tensor(np.asarray(array)) for name, array in arrays.items()}


def optimiser_snapshot(optimiser: torch.optim.Optimizer) -> Snapshot:
    return {
        str(index): to_arrays(state) for index, state in optimiser.state_dict()["state"].items()
    }


def restore_optimiser(optimiser: torch.optim.Optimizer, snapshot: Snapshot) -> None:
    state = {int(index): to_tensors(arrays) for index, arrays in snapshot.items()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
