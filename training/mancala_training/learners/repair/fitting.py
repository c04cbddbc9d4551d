"""Teaching a network some moves, while it changes as little as it can elsewhere.

A *label* is a board with the moves to prefer there. Its *lead* is the logit of the best of those,
less that of the best other move. An *anchor* is a board whose outputs are to stay as they were.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from mancala_env.arrays import Flags, Integers
from mancala_env.game.rules import Rules

_LEAD = 0.2  # The aim for a label. Half of it counts as learned.
_KEPT_LEAD = 0.1  # The most that an anchor's favourite move is asked to keep.
_POLICY_WEIGHT, _VALUE_WEIGHT = 10.0, 0.1  # Of the changes on anchors, in the loss.
_LABELS_A_BATCH, _ANCHORS_A_BATCH = 256, 512
_CHUNK = 2048  # Boards in one pass without gradients.
_CHECK_EVERY = 10  # Updates between checks of all the labels.
_SETTLING_UPDATES = 30
_PRESSURE_GROWTH, _MOST_PRESSURE = 1.3, 100.0
_MASKED = -1e4


class Batch(NamedTuple):
    boards: Tensor
    legal: Tensor

    @classmethod
    def of(cls, rules: Rules, boards: Integers, device: str) -> "Batch":
        legal = torch.from_numpy(rules.action_masks(boards))
        return cls(torch.from_numpy(boards).float().to(device), legal.to(device))


def fit(
    module: nn.Module,
    parameters: Sequence[Tensor],
    labelled: Batch,
    preferred: Flags,
    anchors: Batch,
    original: nn.Module,
    rng: np.random.Generator,
    *,
    learning_rate: float,
    updates: int,
) -> dict[str, float]:
    """Learn the `preferred` moves of the `labelled` boards, in two phases.

    1. While any label is unlearned, the *pressure* grows. It multiplies the learning rate, and
       divides the anchors' part of the loss.
    2. Then a few shrinking steps *settle* the anchors back to what `original` says of them. If they
       were held only to the last round's network, their small changes would add up.

    The module stays in evaluation mode, so that what learns is what plays.
    """
    good = torch.from_numpy(preferred).to(labelled.legal.device)
    old_logits, old_values = _outputs(original, anchors)
    optimiser = torch.optim.Adam(parameters, learning_rate, eps=1e-3)
    pressure = 1.0
    settled = 0  # Updates since all the labels were learned.
    drift = 0.0
    for update in range(updates):
        if update % _CHECK_EVERY == 0:
            leads = _lead(_outputs(module, labelled)[0], good).cpu().numpy()
            if settled >= _SETTLING_UPDATES and leads.min() >= _LEAD / 4:
                break
            any_unlearned = leads.min() < _LEAD / 2
            if any_unlearned:
                pressure = min(pressure * _PRESSURE_GROWTH, _MOST_PRESSURE)
                settled = 0
        if not any_unlearned:
            settled += 1

        # The batch takes the labels with the smallest leads, after some noise, and random anchors.
        noisy_leads = np.minimum(leads, 2 * _LEAD) + _LEAD * rng.random(len(leads))
        label_rows = np.argsort(noisy_leads)[:_LABELS_A_BATCH]
        anchor_rows = np.empty(0, np.int64)
        if len(old_logits):
            anchor_rows = rng.integers(len(old_logits), size=_ANCHORS_A_BATCH)
        boards = torch.cat([labelled.boards[label_rows], anchors.boards[anchor_rows]])
        legal = torch.cat([labelled.legal[label_rows], anchors.legal[anchor_rows]])
        logits, values = module(boards)
        logits = logits.float().masked_fill(~legal, _MASKED)
        label_logits, anchor_logits = logits.split([len(label_rows), len(anchor_rows)])
        anchor_values = values[len(label_rows) :].float()

        policy_change = _policy_change(anchor_logits, old_logits[anchor_rows])
        value_change = (anchor_values - old_values[anchor_rows]).square().sum()
        label_loss = (_LEAD - _lead(label_logits, good[label_rows])).relu().sum()
        anchor_loss = _POLICY_WEIGHT * policy_change + _VALUE_WEIGHT * value_change
        optimiser.zero_grad()
        torch.autograd.backward(label_loss + anchor_loss / pressure)
        rate = learning_rate * pressure * max(1 - settled / _SETTLING_UPDATES, 0.1)
        optimiser.param_groups[0]["lr"] = rate
        optimiser.step()
        drift = policy_change.item() / _ANCHORS_A_BATCH
    return {"updates": update, "drift_loss": drift, "unlearned": int((leads <= 0).sum())}


def _outputs(module: nn.Module, batch: Batch) -> tuple[Tensor, Tensor]:
    with torch.no_grad():
        parts = [module(boards) for boards in torch.split(batch.boards, _CHUNK)]
    logits, values = (torch.cat(each).float() for each in zip(*parts, strict=True))
    return logits.masked_fill(~batch.legal, _MASKED), values


def _lead(logits: Tensor, good: Tensor) -> Tensor:
    """The logit of the best good move, less that of the best of the others."""
    return logits.masked_fill(~good, _MASKED).amax(1) - logits.masked_fill(good, _MASKED).amax(1)


def _policy_change(logits: Tensor, old: Tensor) -> Tensor:
    """The KL divergence, plus any lead that the old favourite has lost.

    The divergence alone hardly notices when two close moves change places.
    """
    before = old.log_softmax(1)
    divergence = (before.exp() * (before - logits.log_softmax(1))).sum()
    favourite = old == old.amax(1, keepdim=True)
    wanted = _lead(old, favourite).clamp(max=_KEPT_LEAD)
    return divergence + (wanted - _lead(logits, favourite)).relu().sum() / 10
