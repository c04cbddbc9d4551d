"""The built-in network, laid out so that an update takes few GPU kernels."""

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, linear, pad

from mancala_agents.network.forward import PIT_FEATURES, STONES_PER_UNIT, Architecture, Network

_ALIGNMENT = 16  # Tensor cores want every size to be a multiple of this.


class Model(nn.Module):
    """The blocks' matrices are one tensor. The head for action values only shapes the trunk."""

    pit_features: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self._architecture = architecture
        width, layers = architecture.width, 2 * architecture.blocks
        self.input = nn.Linear(architecture.shapes()["input.weight"][1], width)
        self.matrices = nn.Parameter(torch.randn(layers, width, width) / (3 * width) ** 0.5)
        self.biases = nn.Parameter(torch.zeros(layers, width))
        self.head = nn.Linear(width, _aligned(2 * architecture.pits + 1))
        self.head.weight.data *= 0.1
        self.register_buffer("pit_features", torch.tensor(PIT_FEATURES), persistent=False)

    def forward(self, boards: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Logits, the margin still to be won, and that margin after each action."""
        pits = self._architecture.pits
        features = embedding(pit_counts(boards).long(), self.pit_features).flatten(-2)
        padding = 0, _aligned(features.shape[-1]) - features.shape[-1]
        with torch.autocast("cuda", torch.bfloat16, enabled=boards.is_cuda):
            state = linear(pad(features, padding), pad(self.input.weight, padding), self.input.bias)
            state = state.relu()
            layers = list(zip(self.matrices.unbind(), self.biases.unbind(), strict=True))
            for inner, outer in zip(layers[::2], layers[1::2], strict=True):
                state = state + linear(linear(state, *inner).relu(), *outer)
            out = self.head(state).float()
        values = out[..., pits : 2 * pits + 1] * STONES_PER_UNIT
        return out[..., :pits], values[..., 0], values[..., 1:]

    def _by_name(self) -> dict[str, Tensor]:
        """Views of the weights, under the names that a checkpoint gives them."""
        pits = self._architecture.pits
        layers = {
            "input": (self.input.weight, self.input.bias),
            "policy": (self.head.weight[:pits], self.head.bias[:pits]),
            "value": (self.head.weight[pits : pits + 1], self.head.bias[pits : pits + 1]),
        }
        for index, matrix in enumerate(self.matrices):
            layers[f"{'outer' if index % 2 else 'inner'}.{index // 2}"] = matrix, self.biases[index]
        return {
            f"{name}.{part}": tensor.detach()
            for name, pair in layers.items()
            for part, tensor in zip(("weight", "bias"), pair, strict=True)
        }

    def as_network(self) -> Network:
        weights = {name: tensor.cpu().numpy() for name, tensor in self._by_name().items()}
        return Network(self._architecture, weights)

    def adopt(self, network: Network) -> None:
        for name, tensor in self._by_name().items():
            tensor.copy_(torch.tensor(network.weights[name]))


def pit_counts(boards: Tensor) -> Tensor:
    """Boards without their stores."""
    return torch.unflatten(boards, -1, (2, -1))[..., :-1].flatten(-2)


def _aligned(size: int) -> int:
    return -(-size // _ALIGNMENT) * _ALIGNMENT
