"""Teaching a network some moves, while it changes as little as it can elsewhere."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from mancala_env.arrays import Flags, Integers
from mancala_env.game.rules import Rules

_LEAD = 0.2  # In logits, of a labelled move. Half of it counts as learned.
_KEPT_LEAD = 0.1  # Of a move that is to stay.
_HOLD, _VALUE_WEIGHT = 10.0, 0.1
_LABELS, _ANCHORS, _CHUNK = 256, 512, 2048
_CHECK_EVERY, _SETTLING = 10, 30  # Updates.
_PRESSURE_A_CHECK, _MOST_PRESSURE = 1.3, 100.0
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
    """Until every label is learned, the steps grow and the hold on the `anchors` weakens.

    Then a few shrinking steps bring the anchors back to what `original` says of them. Held only to
    the last round, their small changes would add up. The module stays in evaluation mode, so that
    what learns is what plays.
    """
    good = torch.from_numpy(preferred).to(labelled.legal.device)
    old_logits, old_values = _outputs(original, anchors)
    optimiser = torch.optim.Adam(parameters, learning_rate, eps=1e-3)
    pressure, settling, drift = 1.0, 0, 0.0
    for update in range(updates):
        if update % _CHECK_EVERY == 0:
            leads = _lead(_outputs(module, labelled)[0], good).cpu().numpy()
            if settling >= _SETTLING and leads.min() >= _LEAD / 4:
                break
            if pressing := bool(leads.min() < _LEAD / 2):
                pressure, settling = min(pressure * _PRESSURE_A_CHECK, _MOST_PRESSURE), 0
        settling += not pressing
        rows = np.argsort(np.minimum(leads, 2 * _LEAD) + _LEAD * rng.random(len(leads)))[:_LABELS]
        held = rng.integers(len(old_logits), size=_ANCHORS) if len(old_logits) else rows[:0]
        logits, values = module(torch.cat([labelled.boards[rows], anchors.boards[held]]))
        legal = torch.cat([labelled.legal[rows], anchors.legal[held]])
        taught, kept = logits.float().masked_fill(~legal, _MASKED).split([len(rows), len(held)])
        change = _change(kept, old_logits[held])
        moved = (values[len(rows) :].float() - old_values[held]).square().sum()
        loss = (_LEAD - _lead(taught, good[rows])).relu().sum()
        loss = loss + (_HOLD * change + _VALUE_WEIGHT * moved) / pressure
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        rate = learning_rate * pressure * max(1 - settling / _SETTLING, 0.1)
        optimiser.param_groups[0]["lr"] = rate
        optimiser.step()
        drift = change.item() / _ANCHORS
    return {"updates": update, "drift_loss": drift, "unlearned": int((leads <= 0).sum())}


def _outputs(module: nn.Module, batch: Batch) -> tuple[Tensor, Tensor]:
    with torch.no_grad():
        parts = [module(boards) for boards in torch.split(batch.boards, _CHUNK)]
    logits, values = (torch.cat(each).float() for each in zip(*parts, strict=True))
    return logits.masked_fill(~batch.legal, _MASKED), values


def _lead(logits: Tensor, good: Tensor) -> Tensor:
    """Of the best good move over the best of the others."""
    return logits.masked_fill(~good, _MASKED).amax(1) - logits.masked_fill(good, _MASKED).amax(1)


def _change(logits: Tensor, old: Tensor) -> Tensor:
    """The KL divergence. It hardly notices a close choice tipping over, so that counts as well."""
    before = old.log_softmax(1)
    divergence = (before.exp() * (before - logits.log_softmax(1))).sum()
    favourite = old == old.amax(1, keepdim=True)
    wanted = _lead(old, favourite).clamp(max=_KEPT_LEAD)
    return divergence + (wanted - _lead(logits, favourite)).relu().sum() / 10
