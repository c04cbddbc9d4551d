"""The AlphaZero loop: play a round, then take gradient steps on the replay buffer."""

from collections.abc import Mapping
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, smooth_l1_loss

from mancala_agents.network.forward import STONES_PER_UNIT, Architecture, Network
from mancala_env.arrays import Floats, Integers
from mancala_training.config.inputs import Inputs
from mancala_training.config.schema import Config
from mancala_training.learners import torch_network
from mancala_training.learners.alphazero.replay import Replay
from mancala_training.learners.alphazero.self_play import SelfPlay, pit_counts
from mancala_training.learners.alphazero.soap import Soap
from mancala_training.learners.interface import Snapshot, Stopwatch, decayed

_WARM_UP = 20  # Updates.
_HUBER_STONES = 2.0
_REGRET_WEIGHT = 1.5
_REGRET_CAP = 8.0  # Stones. Keeps the rare disaster from drowning out close choices.
_PARTS = "weight", "bias"


class _Model(torch_network.Trunk):
    """The head for action values only shapes the trunk; checkpoints leave it out."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        self.policy = nn.Linear(architecture.width, architecture.pits)
        self.value = nn.Linear(architecture.width, 1)
        self.action_values = nn.Linear(architecture.width, architecture.pits)
        for head in (self.policy, self.value, self.action_values):
            head.weight.data *= 0.1

    def heads(self, counts: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        heads = self.policy, self.value, self.action_values
        weight, bias = (torch.cat([getattr(head, part) for head in heads]) for part in _PARTS)
        out, pits = nn.functional.linear(self(counts), weight, bias), self.policy.out_features
        return out[:, :pits], out[:, pits] * STONES_PER_UNIT, out[:, pits + 1 :] * STONES_PER_UNIT


def _policy_loss(logits: Tensor, legal: Tensor, target: Tensor, by_action: Tensor) -> Tensor:
    """Cross-entropy treats every wrong move alike, so add what each would cost."""
    logits, by_action = logits.masked_fill(~legal, -1e4), by_action.masked_fill(~legal, -1e4)
    regret = (by_action.amax(1, keepdim=True) - by_action).clamp(max=_REGRET_CAP)
    expected_regret = (logits.softmax(1) * regret).sum(1).mean()
    return cross_entropy(logits, target) + _REGRET_WEIGHT * expected_regret


class AlphaZero:
    def __init__(self, config: Config, inputs: Inputs, device: str, stopwatch: Stopwatch) -> None:
        self._config, self._architecture = config.alphazero, inputs.architecture
        self._rules, self._device, self._stopwatch = config.rules, device, stopwatch
        self._rng = np.random.default_rng(config.seed)
        self._model = _Model(self._architecture)
        if inputs.start:
            self._model.load_state_dict(
                torch_network.to_tensors(inputs.start.weights), strict=False
            )
            self._model.action_values.weight.data[:] = self._model.value.weight
            self._model.action_values.bias.data[:] = self._model.value.bias
        self._average = deepcopy(self._model.to(device)).requires_grad_(False)
        self._optimiser = Soap(self._model.parameters(), self._config.learning_rate)
        self._self_play = SelfPlay(config.rules, self._config, self._rng)
        self._replay = Replay(self._config.buffer_size, config.rules.pits)
        self._updates = 0

    @property
    def steps(self) -> int:
        return self._replay.added

    def advance(self) -> Mapping[str, float]:
        on_gpu = self._device != "cpu"
        evaluate = self._evaluate_on_device if on_gpu else self.network()
        self._replay.add(self._self_play.play(evaluate, self._stopwatch, on_gpu=on_gpu))
        due = int(self.steps * self._config.reuse / self._config.batch_size) - self._updates
        with self._stopwatch("learning"):
            losses = [self._update() for _ in range(max(due, 1))]
            policy_loss, value_loss = torch.stack(losses).mean(0).tolist()
        return {"policy_loss": policy_loss, "value_loss": value_loss}

    def _update(self) -> Tensor:
        config = self._config
        batch = self._replay.sample(config.batch_size, self._rng)
        counts, policy, value, by_action = (
            torch.from_numpy(each).to(self._device) for each in batch
        )
        with_stores = np.insert(batch.counts, [self._rules.pits, 2 * self._rules.pits], 0, axis=1)
        legal = torch.from_numpy(self._rules.action_masks(with_stores)).to(self._device)
        logits, guess, guess_by_action = self._model.heads(counts)
        policy_loss = _policy_loss(logits, legal, policy, by_action)
        value_loss = smooth_l1_loss(guess, value, beta=_HUBER_STONES)
        errors = smooth_l1_loss(guess_by_action, by_action, beta=_HUBER_STONES, reduction="none")
        self._optimiser.zero_grad()
        torch.autograd.backward(policy_loss + value_loss + (errors * legal).sum() / legal.sum())

        self._updates += 1
        rate = decayed(config.learning_rate, config.learning_rate_half_life, self.steps)
        self._optimiser.param_groups[0]["lr"] = rate * min(1, self._updates / _WARM_UP)
        self._optimiser.step()
        torch_network.update_average(self._average, self._model, self._updates)
        return torch.stack([policy_loss, value_loss]).detach()

    def _evaluate_on_device(self, positions: Integers) -> Floats:
        counts = torch.from_numpy(pit_counts(positions, self._architecture.pits)).to(self._device)
        logits, value, _ = self._average.heads(counts)
        return torch.column_stack([logits, value]).cpu().numpy()

    def network(self) -> Network:
        return Network(self._architecture, torch_network.to_arrays(self._average.state_dict()))

    def snapshot(self) -> Snapshot:
        return {
            "model": torch_network.to_arrays(self._model.state_dict()),
            "average": torch_network.to_arrays(self._average.state_dict()),
            "optimiser": torch_network.optimiser_snapshot(self._optimiser),
            "games": self._self_play.snapshot(),
            "replay": self._replay.snapshot(),
            "rng": self._rng.bit_generator.state,
            "updates": self._updates,
        }

    def restore(self, snapshot: Snapshot) -> None:
        self._model.load_state_dict(torch_network.to_tensors(snapshot["model"]))
        self._average.load_state_dict(torch_network.to_tensors(snapshot["average"]))
        torch_network.restore_optimiser(self._optimiser, snapshot["optimiser"])
        self._self_play.restore(snapshot["games"])
        self._replay.restore(snapshot["replay"])
        self._rng.bit_generator.state = snapshot["rng"]
        self._updates = snapshot["updates"]
