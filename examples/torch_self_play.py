"""Q-learning for both seats at once on BatchEnv."""

import numpy as np
import torch
from torch import nn

from mancala_agents import evaluate
from mancala_env import BatchEnv


class QAgent:
    def __init__(self):
        self.network = nn.Sequential(nn.Linear(14, 256), nn.ReLU(), nn.Linear(256, 6))

    def values(self, boards):
        boards = torch.as_tensor(boards, dtype=torch.float32)
        return self.network(boards / 4).masked_fill(boards[:, :6] == 0, -1e9)

    def act(self, boards, rng):
        return self.values(boards).argmax(dim=1).numpy()


def main(steps=3000):
    """Returns the agent, and each game's final board, last mover and that mover's target."""
    torch.manual_seed(0)
    agent = QAgent()
    rng = np.random.default_rng(0)
    rows = np.arange(512)
    endings = []
    optimiser = torch.optim.Adam(agent.network.parameters(), 2e-3)
    env = BatchEnv(512)  # An illegal move would raise.
    now = env.reset(seed=0)
    for _ in range(steps):
        values = agent.values(now.observation)
        action = (values.detach().numpy() + 0.1 * rng.gumbel(size=(512, 6))).argmax(axis=1)
        after = env.step(action)

        # After a free turn the next value is still the mover's. Never assume that turns alternate.
        sign = np.where(after.player == now.player, 1, -1)
        later = agent.values(after.observation).detach().numpy().max(axis=1)
        later[after.terminated] = 0
        target = after.rewards[rows, now.player] + 0.97 * sign * later
        loss = (values[rows, action] - torch.from_numpy(target)) ** 2
        optimiser.zero_grad()
        loss.mean().backward()
        optimiser.step()
        columns = after.final_board, now.player, target
        endings += zip(*(column[after.terminated] for column in columns), strict=True)
        now = after
    return agent, endings


if __name__ == "__main__":
    print("score against random:", evaluate(main()[0], ["random"]).matches[0].score.show())
