"""A one-step actor-critic, written out by hand, on the batched Gymnasium environment."""

import gymnasium
import torch
from torch import nn


def main(steps=1500):
    """Returns the final observation, reward and forfeit flag of every game."""
    torch.manual_seed(0)
    envs = gymnasium.make_vec("mancala_env:Mancala-v0", 512, autoreset_mode="SameStep")
    network = nn.Sequential(nn.Linear(14, 128), nn.ReLU(), nn.Linear(128, 7))  # 6 logits, 1 value.
    optimiser = torch.optim.Adam(network.parameters(), 3e-3)
    observation, info = envs.reset(seed=0)
    endings = []
    for _ in range(steps):
        output = network(torch.from_numpy(observation) / 4)
        illegal = torch.from_numpy(info["action_mask"] == 0)
        policy = torch.distributions.Categorical(logits=output[:, :6].masked_fill(illegal, -1e9))
        action = policy.sample()
        observation, reward, ended, _, info = envs.step(action.numpy())

        with torch.no_grad():
            later = network(torch.from_numpy(observation) / 4)[:, 6]
            later[torch.from_numpy(ended)] = 0
        advantage = torch.from_numpy(reward) + later - output[:, 6]
        loss = advantage**2 - policy.log_prob(action) * advantage.detach()
        optimiser.zero_grad()
        loss.mean().backward()
        optimiser.step()
        if ended.any():
            columns = info["final_obs"], reward, info["illegal_move"]
            endings += zip(*(column[ended] for column in columns), strict=True)
    return endings


if __name__ == "__main__":
    wins = sum(reward > 0 for _, reward, _ in main()[-1000:])
    print("share won of the last 1,000 games:", wins / 1000)
