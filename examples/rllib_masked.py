"""RLlib's PPO with action masks, one policy for both seats, in this process and without Ray."""

from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module import RLModuleSpec
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
from ray.tune import register_env

import mancala_env
from mancala_env.adapters import RLlibMasks

# RLlib's pre-check plays an unmasked move, so use env(), where that only forfeits a game.
register_env("mancala", lambda options: PettingZooEnv(RLlibMasks(mancala_env.env(**options))))

config = (
    PPOConfig()
    .environment("mancala")
    .env_runners(num_env_runners=0)
    .multi_agent(policies={"both"}, policy_mapping_fn=lambda *_, **__: "both")
    .rl_module(rl_module_spec=RLModuleSpec(ActionMaskingTorchRLModule))
    .debugging(seed=0)
)


def main(rounds=10):
    """Returns the episodes. With Ray running, this loop is `config.build_algo().train()`."""
    runner = MultiAgentEnvRunner(config)
    learner = config.build_learner(spaces=runner.get_spaces())
    played = []
    for _ in range(rounds):
        runner.module.set_state(learner.module.get_state(inference_only=True))
        episodes = runner.sample(num_episodes=20)
        steps = {"num_env_steps_sampled_lifetime": sum(map(len, played))}
        learner.update(episodes=episodes, timesteps=steps, num_epochs=2, minibatch_size=256)
        played += episodes
    return played


if __name__ == "__main__":
    print("moves played:", sum(map(len, main())))
