"""The residual network with its blocks in bfloat16, for self-play on a processor that has it."""

import math
from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray

from mancala_agents.network.forward import Architecture, Network
from mancala_env.arrays import Floats

_FEWEST_ROWS = 64  # Below this, calling torch costs more than it saves.
_ROWS = 16  # torch compiles a kernel for each size of batch, so keep to multiples of this.


class RoundedNetwork(Network):
    def __init__(self, architecture: Architecture, weights: Mapping[str, NDArray[np.floating]]):
        super().__init__(architecture, weights)
        self._matrices = torch.tensor(self._layers.matrices, dtype=torch.bfloat16)
        self._biases = torch.tensor(self._layers.biases, dtype=torch.bfloat16)

    def _through_blocks(self, stage: int, state: Floats) -> None:
        rows, width = state.shape
        if rows < _FEWEST_ROWS:
            super()._through_blocks(stage, state)
            return
        rounded = torch.zeros(math.ceil(rows / _ROWS) * _ROWS, width, dtype=torch.bfloat16)
        rounded[:rows] = torch.from_numpy(state)
        hidden = torch.empty_like(rounded)
        for matrices, biases in zip(self._matrices[stage], self._biases[stage], strict=True):
            torch.mm(rounded, matrices[0], out=hidden).add_(biases[0]).clamp_(min=0)
            rounded.addmm_(hidden, matrices[1]).add_(biases[1])
        torch.from_numpy(state).copy_(rounded[:rows])
