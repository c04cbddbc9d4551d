"""All that we take from Stable-Baselines3's private parts: where its rollouts left off."""

from stable_baselines3.common.base_class import BaseAlgorithm

from mancala_training.learners.interface import Snapshot

PRIVATE = {"observation": "_last_obs", "episode_starts": "_last_episode_starts"}


def rollout_state(algorithm: BaseAlgorithm) -> Snapshot:
    return {ours: getattr(algorithm, theirs) for ours, theirs in PRIVATE.items()}


def restore_rollout_state(algorithm: BaseAlgorithm, snapshot: Snapshot) -> None:
    for ours, theirs in PRIVATE.items():
        setattr(algorithm, theirs, snapshot[ours])
