"""The torch twin of `network.forward`, and moving torch state in and out of NumPy."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from mancala_agents.network.forward import PIT_FEATURES, STONES_PER_UNIT, Architecture
from mancala_training.learners.interface import Snapshot

_AVERAGED_SHARE = 0.04
_ROWS = 64  # torch compiles a bfloat16 kernel for each size of batch, so keep to multiples of this.


class Trunk(nn.Module):
    """Counts, `(N, architecture.counts)`, to features, `(N, width)`."""

    pit_features: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        width = architecture.width
        self.input = nn.Linear(architecture.shapes()["input.weight"][1], width)
        self.inner = nn.ModuleList(nn.Linear(width, width) for _ in range(architecture.blocks))
        self.outer = nn.ModuleList(nn.Linear(width, width) for _ in range(architecture.blocks))
        self.register_buffer("pit_features", torch.tensor(PIT_FEATURES), persistent=False)

    def forward(self, counts: Tensor) -> Tensor:
        rows = counts.long() % len(self.pit_features)  # `embedding` takes no negative index.
        features = nn.functional.embedding(rows, self.pit_features).flatten(1)
        state: Tensor = self.input(features).relu_()
        for inner, outer in zip(self.inner, self.outer, strict=True):
            state = outer(inner(state).relu_()).add_(state)
        return state


class Model(Trunk):
    """Boards to `(logits, value)`, as a user's module has it.

    With `bfloat16` the trunk multiplies in that type. Weights and heads stay float32. The first
    stage's weights are the model's own, and each further stage is a model in `stages`.
    """

    def __init__(self, architecture: Architecture, *, bfloat16: bool = False) -> None:
        super().__init__(architecture)
        self.architecture = architecture
        self._bfloat16 = bfloat16
        self.policy = nn.Linear(architecture.width, architecture.pits)
        self.value = nn.Linear(architecture.width, 1)
        self._heads = [self.policy, self.value]
        self._later = [
            Model(architecture.one_stage, bfloat16=bfloat16) for _ in architecture.stages
        ]
        self.stages = nn.ModuleList(self._later)

    def soften_heads(self) -> None:
        """Start from a nearly even policy and a value near 0, which a search can build on."""
        for head in self._heads:
            head.weight.data *= 0.1
        for stage in self._later:
            stage.soften_heads()

    def add_action_values(self) -> None:
        """A third head, which only shapes the trunk. Checkpoints leave it out."""
        self.action_values = nn.Linear(self.architecture.width, self.architecture.pits)
        self.action_values.weight.data[:] = self.value.weight
        self.action_values.bias.data[:] = self.value.bias
        self._heads.append(self.action_values)
        for stage in self._later:
            stage.add_action_values()

    def forward(self, boards: Tensor) -> Any:
        return self.split(self.outputs(boards))[:2]

    def outputs(self, boards: Tensor) -> Tensor:
        """Every head's raw outputs, side by side."""
        if not self._later:
            return self._own_outputs(boards)
        whole = boards.long()
        stones = whole.clamp(min=0).sum(1)  # A closed pit holds none.
        in_play = stones - whole[:, self.architecture.pits] - whole[:, -1]
        stage_of = torch.bucketize(in_play, whole.new_tensor(self.architecture.stages), right=True)
        order = stage_of.argsort(stable=True)
        # A stage with no rows runs too, so that every weight gets a gradient.
        sizes = stage_of.bincount(minlength=1 + len(self._later)).tolist()
        parts = []
        for stage, rows in zip([self, *self._later], torch.split(whole[order], sizes), strict=True):
            padded = nn.functional.pad(rows, (0, 0, 0, -len(rows) % _ROWS))
            parts.append(stage._own_outputs(padded)[: len(rows)])
        return torch.cat(parts)[order.argsort()]

    def _own_outputs(self, boards: Tensor) -> Tensor:
        pits = self.architecture.pits
        whole = boards.long()
        counts = [whole[:, :pits], whole[:, pits + 1 : -1]]
        if self.architecture.reward == "win":
            lead = whole[:, pits : pits + 1] - whole[:, -1:]
            counts += [lead.relu(), (-lead).relu()]
        with torch.autocast(boards.device.type, torch.bfloat16, enabled=self._bfloat16):
            features = super().forward(torch.cat(counts, 1))
        weight = torch.cat([head.weight for head in self._heads])
        bias = torch.cat([head.bias for head in self._heads])
        return nn.functional.linear(features.float(), weight, bias)

    def split(self, outputs: Tensor) -> tuple[Tensor, ...]:
        """The logits, the value and any action values, from `outputs`."""
        pits = self.architecture.pits
        logits, raw = outputs[:, :pits], outputs[:, pits:]
        values = raw.tanh() if self.architecture.reward == "win" else raw * STONES_PER_UNIT
        if values.shape[1] == 1:
            return logits, values[:, 0]
        return logits, values[:, 0], values[:, 1:]


def update_average(average: nn.Module, latest: nn.Module, updates: int) -> None:
    """The weights that play are an average over the last few percent of the run.

    That removes the noise of the updates, as a final drop in the learning rate would.
    """
    share = 1 / (1 + _AVERAGED_SHARE * updates)
    for mean, weights in zip(average.parameters(), latest.parameters(), strict=True):
        mean.lerp_(weights.detach(), share)
    for held, buffer in zip(average.buffers(), latest.buffers(), strict=True):
        # Statistics, such as batch normalisation's, must go with the weights. Counters are copied.
        blends = buffer.is_floating_point() and bool(buffer.isfinite().all())
        held.copy_(held.lerp(buffer.detach(), share) if blends else buffer.detach())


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
