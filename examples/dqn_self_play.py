"""A masked DQN that learns by playing both seats, and is tracked as it does.

python dqn_self_play.py 0    # The seed. Its run goes to runs/dqn/seed-0.
mancala report runs --reference --out curves.html
"""

import copy
import sys

import torch
from torch import nn

from mancala_agents import track
from mancala_env import BatchEnv, Rules

GAMES_AT_ONCE = 256
BUFFER_SIZE = 100_000  # Moves.
BATCH = 512
EXPLORATION = 0.25  # The share of the moves that are random.
TARGET_RATE = 0.05  # How quickly the target network follows.
VALIDATIONS = 20


class QNetwork(nn.Module):
    """From boards to the stones that each move will still win, less those that it will lose."""

    def __init__(self, rules):
        super().__init__()
        # A pit's exact count decides where its last stone lands, so each count gets an input.
        self.register_buffer("counts", torch.arange(2 * rules.pits + 2))
        inputs = (2 * rules.pits + 2) * len(self.counts)
        self.layers = nn.Sequential(
            nn.Linear(inputs, 192),
            nn.ReLU(),
            nn.Linear(192, 192),
            nn.ReLU(),
            nn.Linear(192, rules.pits),
        )

    def forward(self, boards):
        has_more = boards[:, :, None] > self.counts
        return self.layers(has_more.flatten(1).float())


def best_legal(values, masks):
    return values.masked_fill(masks == 0, -torch.inf).argmax(1, keepdim=True)


@torch.no_grad()
def play(network, env, now):
    """One move in each game. Returns the new step, and the moves as rows for the buffer."""
    boards, masks = torch.tensor(now.observation), torch.tensor(now.action_mask)
    explores = torch.rand(len(boards), 1) < EXPLORATION
    random_actions = torch.multinomial(masks.float(), 1)
    actions = torch.where(explores, random_actions, best_legal(network(boards), masks))
    after = env.step(actions[:, 0].numpy())

    movers = torch.tensor(now.player).long()[:, None]
    rewards = torch.tensor(after.rewards).gather(1, movers)
    # After a free turn the next value is still the mover's. Never assume that turns alternate.
    signs = torch.where(torch.tensor(after.player == now.player), 1.0, -1.0)
    signs[torch.tensor(after.terminated | after.truncated)] = 0
    next_boards, next_masks = torch.tensor(after.observation), torch.tensor(after.action_mask)
    return after, (boards, actions, rewards, signs[:, None], next_boards, next_masks)


def double_dqn_loss(network, target, boards, actions, rewards, signs, next_boards, next_masks):
    with torch.no_grad():
        next_actions = best_legal(network(next_boards), next_masks)
        wanted = rewards + signs * target(next_boards).gather(1, next_actions)
    return nn.functional.smooth_l1_loss(network(boards).gather(1, actions), wanted)


def main(seed=0, total_moves=1_000_000, rules="kalah"):
    torch.manual_seed(seed)
    network = QNetwork(Rules.parse(rules))
    target = copy.deepcopy(network)
    optimiser = torch.optim.Adam(network.parameters(), 2e-3)
    env = BatchEnv(GAMES_AT_ONCE, rules=rules, reward="margin")
    now = env.reset(seed=seed)
    buffer = None
    rounds = total_moves // GAMES_AT_ONCE

    with track(f"runs/dqn/seed-{seed}", rules) as run:
        run.validate(target, moves=0)
        for number in range(1, rounds + 1):
            now, columns = play(network, env, now)
            moves = number * GAMES_AT_ONCE
            buffer = buffer or [each.new_empty(BUFFER_SIZE, each.shape[1]) for each in columns]
            places = torch.arange(moves - GAMES_AT_ONCE, moves) % BUFFER_SIZE
            for stored, column in zip(buffer, columns, strict=True):
                stored[places] = column

            rows = torch.randint(min(moves, BUFFER_SIZE), (BATCH,))
            loss = double_dqn_loss(network, target, *(stored[rows] for stored in buffer))
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            for slow, quick in zip(target.parameters(), network.parameters(), strict=True):
                slow.data.lerp_(quick.data, TARGET_RATE)

            # The target network is an average of recent ones, so it plays better than the newest.
            if number % (rounds // VALIDATIONS) == 0:
                row = run.validate(target, moves=moves, loss=loss.item())
                print(f"{moves:>9,} moves: regret {row['regret']:.2f}")
    return run


if __name__ == "__main__":
    main(seed=int(sys.argv[1]) if len(sys.argv) > 1 else 0)
