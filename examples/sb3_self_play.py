"""MaskablePPO against its own snapshots, tracked as it learns.

python sb3_self_play.py 0    # The seed. Its run goes to runs/maskable-ppo/seed-0.
mancala report runs --reference --out curves.html
"""

import sys

from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

from mancala_agents import make_agent
from mancala_training import GradeCallback
from mancala_training.vec_env import MancalaVecEnv


class RefreshOpponent(BaseCallback):
    """Before each rollout, a frozen copy of the model becomes the opponent in every game."""

    def _on_rollout_start(self):
        # The copy samples its moves, as the learner does, so that the games stay varied.
        self.training_env.set_attr("opponent", make_agent(self.model, temperature=1))

    def _on_step(self):
        return True


def main(seed=0, steps=300_000, rules="kalah"):
    # A pit's exact count decides where its last stone lands, and planes make that easy to see.
    games = MancalaVecEnv(256, rules=rules, reward="margin", encoding="planes", random_opening=8)
    model = MaskablePPO(
        "MlpPolicy",
        VecNormalize(games, norm_obs=False),
        n_steps=16,
        batch_size=512,
        n_epochs=3,
        learning_rate=lambda share_left: 2e-3 * share_left,
        gae_lambda=0.8,
        ent_coef=0.01,
        policy_kwargs={"net_arch": [128, 128], "activation_fn": nn.ReLU},
        seed=seed,
    )
    grading = GradeCallback(f"runs/maskable-ppo/seed-{seed}", every=steps // 20, verbose=1)
    return model.learn(steps, callback=[RefreshOpponent(), grading])


if __name__ == "__main__":
    main(seed=int(sys.argv[1]) if len(sys.argv) > 1 else 0)
