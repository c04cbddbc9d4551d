import copy
import sys

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.distributions import MaskableCategorical

from mancala_training.learners.ppo import sb3_private


def test_sb3_still_keeps_its_rollouts_place_where_we_look(learner):
    ppo = learner(algorithm="ppo")
    ppo.advance()
    missing = [name for name in sb3_private.PRIVATE.values() if not hasattr(ppo._ppo, name)]
    missing += [
        name
        for name in vars(sb3_private.UnmonitoredPPO)
        if not name.startswith("__") and not hasattr(MaskablePPO, name)
    ]
    assert not missing, f"Stable-Baselines3 no longer has {missing}: update ppo/sb3_private.py"
    state = sb3_private.rollout_state(ppo._ppo)
    ppo.advance()
    np.testing.assert_equal(
        ppo._ppo.rollout_buffer.observations.reshape(64, 8, -1)[:, 0], state["observation"]
    )
    np.testing.assert_equal(ppo._ppo.rollout_buffer.episode_starts[0], state["episode_starts"])


def test_the_policy_agrees_with_sb3s_own_distribution(learner):
    torch.manual_seed(0)
    ppo = learner(algorithm="ppo", precision="float32")
    policy, masks = ppo._ppo.policy, np.tile([True, False, True], (4000, 1))
    policy.module.policy.bias.data[:] = torch.tensor([1.0, 3, 0])
    boards = torch.tensor([[1.0, 0, 2, 3, 1, 1, 1, 3]] * 4000)
    theirs = MaskableCategorical(logits=policy.module(boards)[0], masks=masks)
    actions, _, log_probability = policy(boards, action_masks=masks)
    _, again, entropy = policy.evaluate_actions(boards, actions, torch.tensor(masks).float())
    for ours in (log_probability, again):
        torch.testing.assert_close(ours, theirs.log_prob(actions))
    torch.testing.assert_close(entropy, theirs.entropy())
    np.testing.assert_allclose(actions.bincount() / 4000, theirs.probs[0].detach(), atol=0.03)


@pytest.mark.parametrize("settings", [{"ppo.random_opening": 3}, {"starts": ["2,2,2,3/1,1,1,0/B"]}])
def test_each_reward_is_what_changed_since_the_learners_last_look(learner, settings):
    env = learner(algorithm="ppo", **settings)._env
    boards, rng, endings = env.reset(), np.random.default_rng(0), 0
    assert (boards[:, 3] != boards[:, 7]).any()
    for _ in range(12):
        after, rewards, done, infos = env.step((rng.random((64, 3)) + env.action_masks()).argmax(1))
        seen = np.array(
            [info.get("terminal_observation", row) for info, row in zip(infos, after, strict=True)]
        )
        np.testing.assert_equal(4 * rewards, seen[:, 3] - seen[:, 7] - boards[:, 3] + boards[:, 7])
        boards, endings = after, endings + done.sum()
    assert endings > 64


def test_the_log_holds_what_sb3_computes(learner):
    figures = learner(algorithm="ppo").advance()
    assert 0.1 < figures["entropy"] < np.log(3)
    assert 0 <= figures["clip_fraction"] <= 1
    assert figures["kl"] > 0
    assert figures["explained_variance"] < 1


class Follower:
    """Fails unless each turn goes on from its last one in the same game."""

    longest = 0

    def begin(self, start, seat):
        self.game, self.moves = (start, seat), ()

    def choose(self, turn):
        assert (turn.start, turn.state.player) == self.game
        assert turn.moves[: len(self.moves)] == self.moves
        Follower.longest = max(Follower.longest, len(turn.moves))
        legal = turn.state.legal_actions()
        self.moves = (*turn.moves, legal[len(turn.moves) % len(legal)])
        return self.moves[-1]


def test_a_scripted_player_with_memory_sees_whole_games_and_resumes_them(learner, monkeypatch):
    monkeypatch.setitem(sys.modules, "following", sys.modules[__name__])
    opponents = {"ppo.scripted_opponents": ["greedy", "python:following.Follower"]}
    first, resumed = (learner(algorithm="ppo", **opponents) for _ in range(2))
    first.advance()
    assert Follower.longest > 4
    resumed.restore(copy.deepcopy(first.snapshot()))
    for _ in range(10):
        actions = first._env.action_masks().argmax(axis=1)
        np.testing.assert_equal(first._env.step(actions), resumed._env.step(actions))
