"""Learning from positions whose moves have been valued, however that was done."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn
from torch.nn.functional import smooth_l1_loss

from mancala_agents.network.user_network import load_weights, weights_of
from mancala_training.config.inputs import Inputs
from mancala_training.config.schema import Config
from mancala_training.learners import torch_network
from mancala_training.learners.core.config import CoreConfig
from mancala_training.learners.core.soap import Soap
from mancala_training.learners.estimator_module import EstimatorModule
from mancala_training.learners.interface import Snapshot
from mancala_training.learners.networks import Networks, run_module

_WARM_UP = 20  # Updates.
_HUBER_STONES = 2.0
_REGRET_WEIGHT = 1.5
_REGRET_CAP = 8.0  # Stones. Keeps the rare disaster from drowning out close choices.


def policy_loss(logits: Tensor, legal: Tensor, target: Tensor, by_action: Tensor) -> Tensor:
    """Cross-entropy treats every wrong move alike, so add what each would cost."""
    logits = logits.masked_fill(~legal, -1e4)
    by_action = by_action.masked_fill(~legal, -1e4)
    regret = (by_action.amax(1, keepdim=True) - by_action).clamp(max=_REGRET_CAP)
    log_policy = logits.log_softmax(1)
    return (_REGRET_WEIGHT * log_policy.exp() * regret - target * log_policy).sum() / len(logits)


class Core(ABC):
    """A learner adds `advance`, which plays by the average network and calls `_update`."""

    def __init__(
        self, config: Config, inputs: Inputs, device: str, *, bfloat16: bool, value_scale: float = 1
    ) -> None:
        """The targets are in stones. `value_scale` is how many the network's value of 1 means."""
        self._schedule = CoreConfig.of(config)
        self._head_start = inputs.head_start
        self._device = device
        self._value_scale = value_scale
        self._updates = 0
        networks = Networks(config, inputs)
        self._model = networks.new_module(for_search=True, bfloat16=bfloat16)
        self._average = networks.average_of(self._model).to(device)
        self._model.to(device)
        shapes = self._model.matrix_shapes() if isinstance(self._model, EstimatorModule) else {}
        self._optimiser = Soap(self._model.parameters(), self._schedule.learning_rate, shapes)

    @property
    @abstractmethod
    def steps(self) -> int: ...

    def _losses(
        self, boards: Tensor, policy: Tensor, value: Tensor, by_action: Tensor, legal: Tensor
    ) -> Tensor:
        """Of the policy, the value, and any values of the actions. `by_action` is their target."""
        logits, predicted, *predicted_by_action = run_module(self._model, boards)
        losses = [
            policy_loss(logits, legal, policy, by_action),
            smooth_l1_loss(predicted * self._value_scale, value, beta=_HUBER_STONES),
        ]
        for each in predicted_by_action:  # Only the residual network has this head.
            errors = smooth_l1_loss(
                each * self._value_scale, by_action, beta=_HUBER_STONES, reduction="none"
            )
            losses.append((errors * legal).sum() / legal.sum())
        return torch.stack(losses)

    def _update(self, losses: Tensor) -> Tensor:
        """Take a step down `_losses`. Returns those of the policy and the value."""
        self._optimiser.zero_grad()
        torch.autograd.backward(losses.sum())
        self._updates += 1
        rate = self._schedule.rate(self.steps, self._head_start)
        self._optimiser.param_groups[0]["lr"] = rate * min(1, self._updates / _WARM_UP)
        self._optimiser.step()
        updates = self._schedule.updates_for(self._head_start) + self._updates
        torch_network.update_average(self._average, self._model, updates)
        return losses[:2].detach()

    def network(self) -> nn.Module:
        return self._average

    def snapshot(self) -> Snapshot:
        return {
            "model": weights_of(self._model),
            "average": weights_of(self._average),
            "optimiser": torch_network.optimiser_snapshot(self._optimiser),
            "updates": self._updates,
            "head_start": self._head_start,
        }

    def restore(self, snapshot: Snapshot) -> None:
        load_weights(self._model, snapshot["model"])
        load_weights(self._average, snapshot["average"])
        torch_network.restore_optimiser(self._optimiser, snapshot["optimiser"])
        self._updates, self._head_start = snapshot["updates"], snapshot["head_start"]
