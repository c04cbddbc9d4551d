"""Tianshou's DQN with action masks, on the Gymnasium environment."""

import gymnasium
from tianshou.algorithm.modelfree.dqn import DQN, DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

from mancala_env.adapters import TianshouMasks


def make_env():
    return TianshouMasks(gymnasium.make("mancala_env:Mancala-v0", opponent="random"))


def main(steps=30_000):
    """Returns the replay buffer."""
    envs = DummyVectorEnv([make_env] * 8)
    policy = DiscreteQLearningPolicy(
        model=Net(state_shape=14, action_shape=6, hidden_sizes=[128]),
        action_space=envs.action_space[0],
        eps_training=0.1,
    )
    dqn = DQN(policy=policy, optim=AdamOptimizerFactory(lr=1e-3), n_step_return_horizon=5)
    collector = Collector(dqn, envs, VectorReplayBuffer(steps, 8), exploration_noise=True)
    dqn.run_training(
        OffPolicyTrainerParams(
            training_collector=collector,
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=64,
            update_step_num_gradient_steps_per_sample=0.05,
            batch_size=128,
        )
    )
    return collector.buffer


if __name__ == "__main__":
    buffer = main()
    print("share of games won:", (buffer.rew[buffer.done] > 0).mean())
