"""All that we take from Stable-Baselines3's private parts."""

from typing import Any

from sb3_contrib import MaskablePPO
from stable_baselines3.common.base_class import BaseAlgorithm

from mancala_training.learners.interface import Snapshot

PRIVATE = {"observation": "_last_obs", "episode_starts": "_last_episode_starts"}


class UnmonitoredPPO(MaskablePPO):
    def _update_info_buffer(self, infos: Any, dones: Any = None) -> None:
        """SB3 would search every game's info at every step, for statistics that we never read."""


def rollout_state(algorithm: BaseAlgorithm) -> Snapshot:
    """Where its rollouts left off."""
    return {ours: getattr(algorithm, theirs) for ours, theirs in PRIVATE.items()}


def restore_rollout_state(algorithm: BaseAlgorithm, snapshot: Snapshot) -> None:
    for ours, theirs in PRIVATE.items():
        setattr(algorithm, theirs, snapshot[ours])
