"""Self-play PPO on the PettingZoo environment, in plain torch. It ends by grading what it saved."""

from collections import defaultdict

import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical

import mancala_env
from mancala_agents import evaluate

GAMES_AT_ONCE = 128
EPOCHS = 3
BATCH = 512
CLIP = 0.2
LAMBDA = 0.8


class Agent(nn.Module):
    def __init__(self, rules):
        super().__init__()
        planes = (2 * rules.pits + 2) * (2 * rules.pits * rules.stones + 1)
        layers = nn.Linear(planes, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU()
        self.body = nn.Sequential(nn.Flatten(), *layers)
        self.actor, self.critic = nn.Linear(128, rules.pits), nn.Linear(128, 1)

    def forward(self, planes):
        features = self.body(planes)
        return self.actor(features), self.critic(features).squeeze(1)


def policy_of(logits, masks):
    return Categorical(logits=logits.masked_fill(masks == 0, -1e8))


@torch.no_grad()
def play(agent, envs):
    """A game in each environment. Each seat's moves are a trajectory of their own."""
    trajectories = defaultdict(list)  # By environment and seat.
    rows = []
    for env in envs:
        env.reset(seed=int(torch.randint(2**31, ())))
    while envs:
        moving = []
        for env in envs:
            seen, reward, terminated, truncated, _ = env.last()
            if terminated or truncated:
                rows += with_advantages(trajectories[id(env), env.agent_selection], reward)
                env.step(None)
            else:
                moving.append((env, seen["observation"], seen["action_mask"]))
        if moving:
            waiting, planes, masks = zip(*moving, strict=True)
            planes, masks = torch.tensor(np.array(planes)), torch.tensor(np.array(masks))
            logits, values = agent(planes)
            policy = policy_of(logits, masks)
            actions = policy.sample()
            moves = zip(planes, masks, actions, policy.log_prob(actions), values, strict=True)
            for env, action, move in zip(waiting, actions.tolist(), moves, strict=True):
                trajectories[id(env), env.agent_selection].append(move)
                env.step(action)
        envs = [env for env in envs if env.agents]
    return [torch.stack(column) for column in zip(*rows, strict=True)]


def with_advantages(moves, reward):
    """Each move with its lambda-return and its advantage (GAE). The only reward is the last."""
    rows = []
    target = torch.tensor(reward)
    for *move, value in reversed(moves):
        rows.append((*move, target, target - value))
        target = LAMBDA * target + (1 - LAMBDA) * value
    return rows


def learn(agent, optimiser, planes, masks, actions, old_log_probs, returns, advantages):
    advantages = (advantages - advantages.mean()) / advantages.std()
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(actions)).split(BATCH):
            logits, values = agent(planes[rows])
            policy = policy_of(logits, masks[rows])
            ratio = (policy.log_prob(actions[rows]) - old_log_probs[rows]).exp()
            clipped = ratio.clamp(1 - CLIP, 1 + CLIP)
            gain = torch.min(ratio * advantages[rows], clipped * advantages[rows])
            loss = 0.5 * (values - returns[rows]).square() - gain - 0.02 * policy.entropy()
            optimiser.zero_grad()
            loss.mean().backward()
            optimiser.step()


def main(rounds, rules="kalah"):
    torch.manual_seed(0)
    envs = [mancala_env.env(rules=rules, encoding="planes") for _ in range(GAMES_AT_ONCE)]
    agent = Agent(mancala_env.Rules.parse(rules))
    optimiser = torch.optim.Adam(agent.parameters(), 2e-3)
    for _ in range(rounds):
        learn(agent, optimiser, *play(agent, envs))
    torch.save(agent.state_dict(), "agent.pt")

    spec = "agent.pt:network=ppo_pettingzoo.Agent,encoding=planes"
    result = evaluate(spec, ["random", "greedy"], rules=rules)
    for match in result.matches:
        print(f"score against {match.opponent}:", match.score.show())
    print("regret:", result.grade.overall.regret.show(".2f"))
    return result


if __name__ == "__main__":
    main(rounds=150)
