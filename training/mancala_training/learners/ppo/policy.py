"""Any module from boards to `(logits, value)`, as a policy for MaskablePPO."""

from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor, nn

from mancala_training.learners.networks import run_module


class ModulePolicy(MaskableActorCriticPolicy):
    """`unit` is the module's value for a reward of 1.

    SB3's distributions check and normalise each batch three times over, so these methods use none.
    """

    def __init__(
        self, boards: Any, actions: Any, schedule: Any, *, module: nn.Module, unit: float
    ) -> None:
        super().__init__(boards, actions, schedule, net_arch=[], ortho_init=False)
        del self.action_net, self.value_net
        self.module = module
        self._unit = unit
        self.optimizer = torch.optim.Adam(module.parameters(), eps=1e-5, fused=True)

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_policy, values = self._outputs(obs, action_masks)
        # The Gumbel-max trick: with this noise, the highest score is a sample from the policy.
        gumbel = -torch.rand_like(log_policy).clamp_(min=1e-20).log_().neg_().log_()
        scores = log_policy if deterministic else log_policy + gumbel
        legal = torch.as_tensor(action_masks, device=obs.device).view_as(scores)
        actions = scores.masked_fill(~legal, -torch.inf).argmax(1)  # Legal even among NaNs.
        return actions, values, log_policy.gather(1, actions[:, None])[:, 0]

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_policy, values = self._outputs(obs, action_masks)
        entropy = -(log_policy.exp() * log_policy).sum(1)
        return values, log_policy.gather(1, actions[:, None])[:, 0], entropy

    def predict_values(self, obs: Any) -> Tensor:
        return run_module(self.module, obs)[1][:, None] / self._unit

    def _outputs(self, boards: Tensor, masks: Any) -> tuple[Tensor, Tensor]:
        logits, value = run_module(self.module, boards)
        legal = torch.as_tensor(masks, dtype=torch.bool, device=boards.device).view_as(logits)
        return logits.masked_fill(~legal, -1e8).log_softmax(1), value[:, None] / self._unit
