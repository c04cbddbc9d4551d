"""Self-play Q-learning, as a learner of your own. From this folder:

    mancala train q_learning.yaml

The run around it supplies the folder, validation, exact resuming and the report.
"""

import torch
from torch.nn.functional import smooth_l1_loss

from mancala_env import BatchEnv

MOVES_A_ROUND = 64  # Enough for most games to end.


class QLearning:
    """The network's logits are its Q-values: what each move will still win for the mover.

    An agent plays its highest logit, so a checkpoint plays greedily with no more ado.
    """

    def __init__(self, setup, games=256, exploration=0.3, learning_rate=1e-3):
        self.setup = setup
        self.exploration = exploration
        self.model = setup.new_network()
        self.optimiser = torch.optim.Adam(self.model.parameters(), learning_rate)
        self.env = BatchEnv(
            games,
            rules=setup.rules,
            reward=setup.reward,
            starts=setup.starts,
            random_opening=0 if setup.starts else 4,
        )
        self.steps = 0

    def advance(self):
        """Every round deals new games, so that a snapshot need not hold any."""
        seed = int(torch.randint(2**31, ()))
        now = self.env.reset(seed=seed)
        fresh = torch.ones(self.env.num_envs, device=self.setup.device)  # 1 at a game's first move.
        losses = []
        for _ in range(MOVES_A_ROUND):
            boards, legal, player = self.tensors(now.observation, now.action_mask, now.player)
            q, value = self.model.train()(boards)
            best, actions = q.detach().masked_fill(legal == 0, -torch.inf).max(1)
            explores = torch.rand_like(best) < self.exploration
            actions = torch.where(explores, torch.multinomial(legal, 1)[:, 0], actions)

            now = self.env.step(actions.cpu().numpy())
            rewards, ended = self.tensors(now.rewards, now.terminated | now.truncated)
            reward = rewards.gather(1, player.long()[:, None])[:, 0]
            if self.setup.reward == "margin":
                # A game's first reward includes the lead that it began with.
                reward -= fresh * (boards[:, self.setup.rules.pits] - boards[:, -1])
            target = reward + (1 - ended) * self.worth(now, player)
            fresh = ended

            played = q.gather(1, actions[:, None])[:, 0]
            loss = smooth_l1_loss(played, target) + smooth_l1_loss(value, best)
            self.optimiser.zero_grad()
            loss.backward()
            self.optimiser.step()
            self.steps += len(boards)
            losses.append(loss.item())
        return {"loss": sum(losses) / len(losses)}

    @torch.no_grad()
    def worth(self, step, mover):
        """What the new positions are worth to whoever has just moved."""
        boards, legal, player = self.tensors(step.observation, step.action_mask, step.player)
        q, _ = self.model.eval()(boards)
        best = q.masked_fill(legal == 0, -torch.inf).amax(1)
        return torch.where(player == mover, best, -best)  # After a free turn the sign stays.

    def tensors(self, *arrays):
        return [torch.tensor(each, device=self.setup.device).float() for each in arrays]

    def network(self):
        return self.model

    def snapshot(self):
        return {
            "model": self.model.state_dict(),
            "optimiser": self.optimiser.state_dict(),
            "steps": self.steps,
        }

    def restore(self, snapshot):
        self.model.load_state_dict(snapshot["model"])
        self.optimiser.load_state_dict(snapshot["optimiser"])
        self.steps = snapshot["steps"]
