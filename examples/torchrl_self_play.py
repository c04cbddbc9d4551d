"""REINFORCE for both seats, through TorchRL's PettingZoo wrapper."""

import torch
from tensordict.nn import TensorDictModule
from torch import nn
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MaskedCategorical, ProbabilisticActor

import mancala_env

OBSERVATION = "player", "observation", "observation"


def main(games=300):
    """Returns each game's rollout: a row for each move, with a column for each player."""
    torch.manual_seed(0)
    both = {"player": ["player_0", "player_1"]}
    env = PettingZooWrapper(mancala_env.raw_env(), group_map=both, use_mask=True, seed=0)
    network = nn.Sequential(nn.Linear(14, 64), nn.Tanh(), nn.Linear(64, 6))
    actor = ProbabilisticActor(
        TensorDictModule(network, [OBSERVATION], [("player", "logits")]),
        in_keys={"logits": ("player", "logits"), "mask": ("player", "action_mask")},
        out_keys=[("player", "action")],
        distribution_class=MaskedCategorical,
        default_interaction_type="random",
    )
    optimiser = torch.optim.Adam(network.parameters(), 1e-3)
    rollouts = []
    for _ in range(games):
        with torch.no_grad():
            rollout = env.rollout(1000, actor)
        # Both players' rewards are on the last row, whoever moved last.
        result = rollout["next", "player", "reward"][-1, :, 0]
        log_chance = actor.get_dist(rollout.clone()).log_prob(rollout["player", "action"])
        moved = rollout["player", "mask"]
        optimiser.zero_grad()
        (-result * log_chance)[moved].mean().backward()
        optimiser.step()
        rollouts.append(rollout)
    return rollouts


if __name__ == "__main__":
    print("moves a game:", sum(map(len, main())) / 300)
