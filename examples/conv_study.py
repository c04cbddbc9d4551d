"""Is a small convolutional network better than the built-in one? Three seeds each."""

import torch
from torch import nn

from mancala_training import sweep


class Conv(nn.Module):
    def __init__(self, rules):
        super().__init__()
        self.pits = rules.pits
        self.embed = nn.Embedding(256, 32)  # A vector for each count.
        # Sowing goes round the board, so the convolutions do too.
        ring = [nn.Conv1d(32, 32, 5, padding=2, padding_mode="circular") for _ in range(2)]
        self.body = nn.Sequential(ring[0], nn.ReLU(), ring[1], nn.ReLU(), nn.Flatten())
        self.head = nn.Linear(32 * 2 * rules.pits, rules.pits + 1)

    def forward(self, boards):
        pits = torch.cat([boards[:, : self.pits], boards[:, self.pits + 1 : -1]], dim=1)
        out = self.head(self.body(self.embed(pits.long()).transpose(1, 2)))
        return out[:, :-1], out[:, -1]


def main(**overrides):
    grid = {"network": [{"width": 64, "blocks": 1}, {"factory": f"{__name__}.Conv"}]}
    result = sweep("alphazero", "runs/conv", seeds=3, grid=grid, overrides=overrides)
    for setting in result.combinations:
        print(setting.name, "has regret", setting.figures["regret"].show())
    print(result.verdict.text)
    return result


if __name__ == "__main__":
    main(steps=300_000, minutes=None)
