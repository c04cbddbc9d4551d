"""Plain PPO, with no masks. An illegal move forfeits the game, so it learns to avoid them."""

from stable_baselines3 import PPO

from mancala_agents import evaluate
from mancala_training.vec_env import MancalaVecEnv


def main(steps=500_000, callback=None):
    envs = MancalaVecEnv(256, opponent="random", on_illegal="forfeit")
    model = PPO("MlpPolicy", envs, n_steps=16, batch_size=512, learning_rate=3e-3, seed=0)
    model.learn(steps, callback).save("plain_ppo")
    return evaluate("sb3:plain_ppo.zip", ["random"]).matches[0].score


if __name__ == "__main__":
    print("score against random:", main().show())
