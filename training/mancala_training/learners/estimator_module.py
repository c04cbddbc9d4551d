"""The estimator as a torch module, for every learner but its own, which needs no torch."""

import numpy as np
import torch
from torch import Tensor, nn

from mancala_agents.network.afterstates import ILLEGAL, afterstates
from mancala_agents.network.estimator import STONES_PER_OUTPUT
from mancala_agents.network.estimator_network import DENSE_LAYERS, EstimatorArchitecture
from mancala_agents.network.integer_pass import GATE_LIMIT, HIDDEN_LIMIT
from mancala_env.game.boards import boards_of, positions_of
from mancala_env.game.rules import Rules


class EstimatorModule(nn.Module):
    """Boards to `(logits, value)`, as `EstimatorNetwork` gives them, but in float32.

    It has one variant, and its weights start at zero.
    """

    stages: Tensor

    def __init__(self, architecture: EstimatorArchitecture, rules: Rules) -> None:
        super().__init__()
        self._rules = rules
        self._counts = architecture.counts
        zeros = {name: torch.zeros(shape) for name, shape in architecture.shapes().items()}
        self.rows = nn.Parameter(zeros["rows"])
        self.variants = nn.Parameter(zeros["variants"])
        self.weights = nn.ParameterList(zeros[f"weights.{at}"] for at in range(DENSE_LAYERS))
        self.biases = nn.ParameterList(zeros[f"biases.{at}"] for at in range(DENSE_LAYERS))
        self.register_buffer("stages", torch.tensor(architecture.stages, dtype=torch.int64))

    def matrix_shapes(self) -> dict[Tensor, tuple[int, ...]]:
        """For an optimiser that works on matrices. Each stage's matrix is one by itself."""
        shapes: dict[Tensor, tuple[int, ...]] = {self.rows: (-1, self.rows.shape[-1])}
        shapes |= {matrices: matrices.shape for matrices in self.weights}
        shapes |= dict.fromkeys((self.variants, *self.biases), (-1,))
        return shapes

    def forward(self, boards: Tensor) -> tuple[Tensor, Tensor]:
        pits = self._rules.pits
        moves = afterstates(self._rules, positions_of(boards.cpu().numpy(), self._rules))
        counts = np.delete(boards_of(moves.positions, pits), [pits, -1], axis=1)
        parents, actions, gains, signs, following = (
            torch.from_numpy(each).to(boards.device)
            for each in (moves.parents, moves.actions, moves.gains, moves.signs, counts)
        )
        following = following.long()
        in_play = _in_play(following)
        values = self.outputs(following)[:, 0].masked_fill(in_play == 0, 0) * STONES_PER_OUTPUT
        # No margin exceeds the stones in play. The gradient ignores the clip, so as not to vanish.
        values = values + (values.clamp(-in_play, in_play) - values).detach()

        logits = values.new_full((len(boards), pits), ILLEGAL)
        logits = logits.index_put((parents, actions), gains + signs * values)
        best = logits.amax(1)
        return logits, best.masked_fill(best == ILLEGAL, 0)

    def outputs(self, counts: Tensor) -> Tensor:
        """The two raw outputs, for the counts of both rows of pits, `(N, 2 * pits)`."""
        first_rows = len(self._counts) * torch.arange(counts.shape[1], device=counts.device)
        picks = first_rows + counts.clamp(max=self._counts[-1]) - self._counts[0]
        sums = nn.functional.embedding_bag(picks, self.rows.flatten(0, 1), mode="sum")
        left, right = (sums + self.variants[0]).clamp(0, GATE_LIMIT).chunk(2, dim=1)

        # Sort the positions by their stage, run each stage's layers, and undo the sorting.
        stage_of = torch.bucketize(_in_play(counts), self.stages, right=True)
        order = stage_of.argsort(stable=True)
        sizes = stage_of.bincount(minlength=len(self.stages) + 1).tolist()
        by_stage = torch.split((left * right)[order], sizes)
        parts = [self._dense_layers(stage, gates) for stage, gates in enumerate(by_stage)]
        return torch.cat(parts)[order.argsort()]

    def _dense_layers(self, stage: int, signals: Tensor) -> Tensor:
        for layer in range(DENSE_LAYERS):
            if layer > 0:
                signals = signals.clamp(0, HIDDEN_LIMIT)
            signals = torch.addmm(self.biases[layer][stage], signals, self.weights[layer][stage])
        return signals


def _in_play(counts: Tensor) -> Tensor:
    return counts.clamp(min=0).sum(1)  # A closed pit holds none.
