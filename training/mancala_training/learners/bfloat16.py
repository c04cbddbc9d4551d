"""The built-in network with its blocks in bfloat16, for self-play on a processor that has it."""

from collections.abc import Mapping

import torch

from mancala_agents.network.forward import Architecture, Network, Stage
from mancala_env.arrays import Floats

_FEWEST_ROWS = 64  # Below this, calling torch costs more than it saves.
_ROWS = 16  # torch compiles a kernel for each size of batch, so keep to multiples of this.


class _RoundedStage(Stage):
    def __init__(self, architecture: Architecture, weights: Mapping[str, Floats]) -> None:
        super().__init__(architecture, weights)
        self._rounded = [
            [torch.tensor(array, dtype=torch.bfloat16) for layer in block for array in layer]
            for block in self._blocks
        ]

    def _through_blocks(self, state: Floats) -> Floats:
        rows, width = state.shape
        if rows < _FEWEST_ROWS:
            return super()._through_blocks(state)
        rounded = torch.zeros(-(-rows // _ROWS) * _ROWS, width, dtype=torch.bfloat16)
        rounded[:rows] = torch.from_numpy(state)
        hidden = torch.empty_like(rounded)
        for inner, inner_bias, outer, outer_bias in self._rounded:
            torch.mm(rounded, inner, out=hidden).add_(inner_bias).clamp_(min=0)
            rounded.addmm_(hidden, outer).add_(outer_bias)
        torch.from_numpy(state).copy_(rounded[:rows])
        return state


class RoundedNetwork(Network):
    _stage_type = _RoundedStage
