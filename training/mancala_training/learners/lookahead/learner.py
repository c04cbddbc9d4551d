"""Fitted value iteration: play a round, then learn each position's value from its best move."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, smooth_l1_loss

from mancala_agents.network.forward import Network
from mancala_agents.storage.positions import Pits
from mancala_env.game.rules import Rules
from mancala_env.game.state import State, mover_view
from mancala_training.config.inputs import Inputs
from mancala_training.config.schema import Config
from mancala_training.learners import torch_network
from mancala_training.learners.held_out import held_out_keys
from mancala_training.learners.interface import Snapshot, Stopwatch, run_down
from mancala_training.learners.lookahead.model import Model, pit_counts
from mancala_training.learners.lookahead.muon import Muon
from mancala_training.learners.lookahead.self_play import (
    ILLEGAL,
    MOVES_A_ROUND,
    Examples,
    Games,
    SelfPlay,
    fused,
)

_WARM_UP = 100  # Updates.
_ADAM_SHARE = 0.25  # Of Muon's rate, for the heads and the biases.
_AVERAGED_UPDATES = 64
_LOGITS_PER_STONE = 2.0
_HUBER_STONES = 1.0
_REGRET_WEIGHT, _REGRET_CAP = 1.5, 8.0


class Lookahead:
    def __init__(self, config: Config, inputs: Inputs, device: str, stopwatch: Stopwatch) -> None:
        self._config, self._device, self._stopwatch = config.lookahead, device, stopwatch
        self._model = model = Model(inputs.architecture)
        if isinstance(inputs.start, Network):
            model.adopt(inputs.start)
        self._average = deepcopy(model.to(device)).requires_grad_(False)
        others = model.input.bias, model.biases, *model.head.parameters()
        self._muon = Muon([model.input.weight, model.matrices], self._config.learning_rate)
        self._adam = torch.optim.Adam(others, betas=(0.9, 0.99), fused=True)
        stones = config.rules.stones, *self._config.other_stones
        starts = inputs.starts or [
            State.initial(replace(config.rules, stones=count)) for count in stones
        ]
        boards = torch.tensor(list(map(mover_view, starts)), dtype=torch.int32, device=device)
        self._self_play = SelfPlay(config.rules, self._config, boards, self._average, device)
        self._is_held_out = _HeldOut(config.rules, inputs.held_out, device)
        self._fused_losses = fused(self._losses, device)
        self.steps = self._updates = 0

    def advance(self) -> Mapping[str, float]:
        config = self._config
        with self._stopwatch("games"):
            examples = self._self_play.play()
        self.steps += config.games * MOVES_A_ROUND
        with self._stopwatch("learning"):
            usable = (~self._is_held_out(examples.boards)).float()
            size, losses = min(config.batch_size, len(usable)), []
            for _ in range(config.epochs):
                order = torch.randperm(len(usable), device=self._device)
                for rows in torch.split(order, size)[: len(usable) // size]:
                    batch = Examples(*(column[rows] for column in examples))
                    losses.append(self._update(batch, usable[rows]))
            policy_loss, value_loss = torch.stack(losses).mean(0).tolist()
        return {"policy_loss": policy_loss, "value_loss": value_loss}

    def _losses(self, batch: Examples, usable: Tensor) -> Tensor:
        logits, value, by_action = self._model(batch.boards)
        targets = batch.action_values
        legal = targets > ILLEGAL
        logits = logits.masked_fill(~legal, ILLEGAL)
        # Cross-entropy treats every wrong move alike, so add what each would cost.
        regret = (targets.amax(1, keepdim=True) - targets).clamp(max=_REGRET_CAP)
        policy = cross_entropy(logits, (_LOGITS_PER_STONE * targets).softmax(1), reduction="none")
        policy = policy + _REGRET_WEIGHT * (logits.softmax(1) * regret).sum(1)
        errors = smooth_l1_loss(by_action, targets, reduction="none", beta=_HUBER_STONES)
        error = smooth_l1_loss(value, batch.value, reduction="none", beta=_HUBER_STONES)
        error = error + (errors * legal).sum(1) / legal.sum(1)
        return (torch.stack([policy, error]) * usable).mean(1)

    def _update(self, batch: Examples, usable: Tensor) -> Tensor:
        losses = self._fused_losses(batch, usable)
        self._model.zero_grad()
        torch.autograd.backward(losses.sum())
        self._updates += 1
        rate = run_down(self._config.learning_rate, self._config.decay_steps, self.steps)
        rate *= min(1, self._updates / _WARM_UP)
        for optimiser, share in ((self._muon, 1.0), (self._adam, _ADAM_SHARE)):
            optimiser.param_groups[0]["lr"] = rate * share
            optimiser.step()
        for mean, latest in zip(self._average.parameters(), self._model.parameters(), strict=True):
            mean.lerp_(latest.detach(), 1 / min(self._updates, _AVERAGED_UPDATES))
        return losses.detach()

    def network(self) -> Network:
        return self._average.as_network()

    def snapshot(self) -> Snapshot:
        return {
            "model": torch_network.to_arrays(self._model.state_dict()),
            "average": torch_network.to_arrays(self._average.state_dict()),
            "muon": torch_network.optimiser_snapshot(self._muon),
            "adam": torch_network.optimiser_snapshot(self._adam),
            "games": torch_network.to_arrays(self._self_play.games._asdict()),
            "steps": self.steps,
            "updates": self._updates,
        }

    def restore(self, snapshot: Snapshot) -> None:
        self._model.load_state_dict(torch_network.to_tensors(snapshot["model"]))
        self._average.load_state_dict(torch_network.to_tensors(snapshot["average"]))
        torch_network.restore_optimiser(self._muon, snapshot["muon"])
        torch_network.restore_optimiser(self._adam, snapshot["adam"])
        games = torch_network.to_tensors(snapshot["games"])
        self._self_play.games = Games(*(games[name].to(self._device) for name in Games._fields))
        self.steps, self._updates = snapshot["steps"], snapshot["updates"]


class _HeldOut:
    """Billions of moves meet some test and validation positions. Those are never learned from."""

    def __init__(self, rules: Rules, held_out: frozenset[Pits], device: str) -> None:
        mixers, keys = held_out_keys(rules, held_out)
        self._mixers = torch.tensor(mixers, device=device)
        self._keys = torch.tensor(keys, device=device)

    def __call__(self, boards: Tensor) -> Tensor:
        return torch.isin((pit_counts(boards) * self._mixers).sum(1), self._keys)
