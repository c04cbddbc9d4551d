"""The AlphaZero loop: play a round, then take gradient steps on the replay buffer."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import smooth_l1_loss

from mancala_agents.network.forward import Network
from mancala_agents.network.user_network import load_weights, weights_of
from mancala_agents.search import gumbel
from mancala_env.arrays import Floats, Integers
from mancala_env.game.boards import LEAD, OTHER, STORED, boards_of
from mancala_training.config.inputs import Inputs
from mancala_training.config.schema import Config
from mancala_training.learners import parallel, torch_network
from mancala_training.learners.alphazero.replay import Replay
from mancala_training.learners.alphazero.self_play import SelfPlay
from mancala_training.learners.alphazero.soap import Soap
from mancala_training.learners.bfloat16 import RoundedNetwork
from mancala_training.learners.interface import DivergedError, Snapshot, Stopwatch, decayed
from mancala_training.learners.networks import Networks, run_module, use_bfloat16
from mancala_training.learners.torch_network import Model

_WARM_UP = 20  # Updates.
_FEWEST_LEAVES = 96  # For a thread.
_HUBER_STONES = 2.0
_REGRET_WEIGHT = 1.5
_REGRET_CAP = 8.0  # Stones. Keeps the rare disaster from drowning out close choices.


def policy_loss(logits: Tensor, legal: Tensor, target: Tensor, by_action: Tensor) -> Tensor:
    """Cross-entropy treats every wrong move alike, so add what each would cost."""
    logits, by_action = logits.masked_fill(~legal, -1e4), by_action.masked_fill(~legal, -1e4)
    regret = (by_action.amax(1, keepdim=True) - by_action).clamp(max=_REGRET_CAP)
    log_policy = logits.log_softmax(1)
    return (_REGRET_WEIGHT * log_policy.exp() * regret - target * log_policy).sum() / len(logits)


class AlphaZero:
    def __init__(self, config: Config, inputs: Inputs, device: str, stopwatch: Stopwatch) -> None:
        self._config, self._head_start = config.search, inputs.head_start
        self._half_life = config.alphazero.learning_rate_half_life
        self._rules, self._device, self._stopwatch = config.rules, device, stopwatch
        self._stones = gumbel.STONES_IN_A_WIN if config.reward == "win" else 1
        self._rng = np.random.default_rng(config.seed)
        networks, self._bfloat16 = Networks(config, inputs), use_bfloat16(config, device)
        self._model = networks.new_module(for_search=True, bfloat16=self._bfloat16)
        self._average = networks.average_of(self._model).to(device)
        self._optimiser = Soap(self._model.to(device).parameters(), self._config.learning_rate)
        self._self_play = self._new_games(config, inputs)
        self._replay = Replay(self._config.buffer_size, config.rules.pits)
        self._updates = 0

    def _new_games(self, config: Config, inputs: Inputs) -> SelfPlay:
        return SelfPlay(config, inputs.starts, self._rng, self._stopwatch)

    @property
    def steps(self) -> int:
        return self._replay.added

    def advance(self) -> Mapping[str, float]:
        self._replay.add(self._self_play.play(self._evaluator()))
        if not self.steps:  # A learner that passes over some positions may have none yet.
            return {}
        due = self._updates_for(self.steps) - self._updates
        with self._stopwatch("learning"):
            losses = [self._update() for _ in range(max(due, 1))]
            policy, value = torch.stack(losses).mean(0).tolist()
        return {"policy_loss": policy, "value_loss": value}

    def _updates_for(self, steps: int) -> int:
        return int(steps * self._config.reuse / self._config.batch_size)

    def _update(self) -> Tensor:
        config = self._config
        batch = self._replay.sample(config.batch_size, self._rng)
        boards, policy, value, by_action, legal = (
            torch.from_numpy(each).to(self._device)
            for each in (*batch, self._rules.action_masks(batch.boards))
        )
        logits, guess, *guess_by_action = run_module(self._model, boards)
        losses = [
            policy_loss(logits, legal, policy, by_action),
            smooth_l1_loss(guess * self._stones, value, beta=_HUBER_STONES),
        ]
        for each in guess_by_action:  # Only the built-in network has this head.
            errors = smooth_l1_loss(
                each * self._stones, by_action, beta=_HUBER_STONES, reduction="none"
            )
            losses.append((errors * legal).sum() / legal.sum())
        self._optimiser.zero_grad()
        torch.autograd.backward(torch.stack(losses).sum())

        self._updates += 1
        self._optimiser.param_groups[0]["lr"] = self._rate() * min(1, self._updates / _WARM_UP)
        self._optimiser.step()
        updates = self._updates_for(self._head_start) + self._updates
        torch_network.update_average(self._average, self._model, updates)
        return torch.stack(losses[:2]).detach()

    def _rate(self) -> float:
        return decayed(self._config.learning_rate, self._half_life, self._head_start + self.steps)

    def _evaluator(self) -> gumbel.Evaluate:
        """The average network as it is now, in the fastest form for its kind and its device."""
        if self._device != "cpu":
            return self._evaluate_in_torch
        if not isinstance(self._average, Model):
            return self._self_play.memo(self._evaluate_in_torch, STORED + 1)
        kind = RoundedNetwork if self._bfloat16 else Network
        network = kind(self._average.architecture, weights_of(self._average))

        def evaluate(positions: Integers) -> Floats:
            parts = np.array_split(positions, parallel.shard_count(len(positions), _FEWEST_LEAVES))
            return _sane(np.concatenate(parallel.each(network, parts)))

        return self._self_play.memo(evaluate, LEAD + 1 if network.reward == "win" else OTHER + 1)

    def _evaluate_in_torch(self, positions: Integers) -> Floats:
        boards = torch.from_numpy(boards_of(positions, self._rules.pits)).to(self._device)
        with torch.no_grad():
            logits, value = self._average(boards.float())
        return _sane(torch.column_stack([logits, value]).float().cpu().numpy())

    def network(self) -> nn.Module:
        return self._average

    def snapshot(self) -> Snapshot:
        return {
            "model": weights_of(self._model),
            "average": weights_of(self._average),
            "optimiser": torch_network.optimiser_snapshot(self._optimiser),
            "games": self._self_play.snapshot(),
            "replay": self._replay.snapshot(),
            "rng": self._rng.bit_generator.state,
            "updates": self._updates,
            "head_start": self._head_start,
        }

    def restore(self, snapshot: Snapshot) -> None:
        load_weights(self._model, snapshot["model"])
        load_weights(self._average, snapshot["average"])
        torch_network.restore_optimiser(self._optimiser, snapshot["optimiser"])
        self._self_play.restore(snapshot["games"])
        self._replay.restore(snapshot["replay"])
        self._rng.bit_generator.state = snapshot["rng"]
        self._updates, self._head_start = snapshot["updates"], snapshot["head_start"]


def _sane(outputs: Floats) -> Floats:
    """The search would answer NaN with an illegal move, and takes minus infinity for one."""
    if not outputs.max() < np.inf:
        raise DivergedError("the network's outputs are not finite")
    return np.maximum(outputs, -1e4, out=outputs)
