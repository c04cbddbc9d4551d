"""Train a network of your own, then load it and play it."""

from torch import nn

from mancala_agents import evaluate
from mancala_training import train


class Normalised(nn.Module):
    def __init__(self, rules):
        super().__init__()
        inputs = 2 * rules.pits + 2
        self.body = nn.Sequential(
            nn.BatchNorm1d(inputs), nn.Linear(inputs, 128), nn.ReLU(), nn.Dropout(0.05)
        )
        self.policy, self.value = nn.Linear(128, rules.pits), nn.Linear(128, 1)

    def forward(self, boards):
        features = self.body(boards)
        return self.policy(features), self.value(features).squeeze(1)


def main(**overrides):
    factory = "own_network.Normalised"
    run = train("alphazero", overrides={"network": {"factory": factory}, **overrides})
    result = evaluate(f"{run.best}:network={factory}", against="random", grade=False)
    print("score against random:", result.matches[0].score.show())
    return result


if __name__ == "__main__":
    main(minutes=1)
