"""MaskablePPO on worker processes, with its archive then evaluated like any other agent."""

import gymnasium
from sb3_contrib import MaskablePPO
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import SubprocVecEnv

from mancala_agents import evaluate


def make_env():
    # The prefix makes each worker import the package, which registers the environment.
    return Monitor(gymnasium.make("mancala_env:Mancala-v0", opponent="random"))


def main(steps=50_000, callback=None):
    envs = SubprocVecEnv([make_env] * 2, start_method="spawn")
    model = MaskablePPO("MlpPolicy", envs, n_steps=256, seed=0)
    model.learn(steps, callback).save("masked_ppo")
    envs.close()
    return evaluate("sb3:masked_ppo.zip", ["random"]).matches[0].score


if __name__ == "__main__":
    print("score against random:", main().show())
