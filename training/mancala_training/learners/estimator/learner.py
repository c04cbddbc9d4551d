"""The estimator learns the values that a shallow search with it finds, in games against itself."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from mancala_agents.network import estimator, user_network
from mancala_agents.network.integer_pass import COUNTS, GATES, HIDDEN_LIMIT
from mancala_agents.search import selective
from mancala_agents.solver import endgame
from mancala_agents.solver.limits import unsolvable
from mancala_env.compiled import threads
from mancala_env.compiled.sides import ONES, pack_side
from mancala_env.game.rules import total_stones
from mancala_env.game.state import State, sides
from mancala_training.config.inputs import Inputs
from mancala_training.config.schema import Config
from mancala_training.learners import torch_network
from mancala_training.learners.estimator import games
from mancala_training.learners.estimator.config import STAGES, EstimatorConfig
from mancala_training.learners.estimator.model import SHAPES, FirstLayer, Model
from mancala_training.learners.interface import Snapshot
from mancala_training.learners.schedules import run_down
from mancala_training.learners.stopwatch import Stopwatch

_ROUND, _ROUNDS_KEPT = 1 << 16, 16  # Steps in a round.
_TABLE_POSITIONS, _RESULT_BITS = 20_000, 14
_WARM_UP = 50  # Updates.
_DOUBT_WEIGHT = 0.1
_MIXER = 0x1E3779B97F4A7C15


class _Weights(nn.Module):
    """The model's weights plus parts that several share, through which they learn from each other.

    A pit's rows share a rise from each count to the next. The variants and the stages share a base.
    """

    def __init__(self, model: Model, *, at_random: bool) -> None:
        super().__init__()
        self.own, spread = model, float(at_random)
        fading = 0.08 * spread / (1 + torch.arange(COUNTS)[:, None] / 6)
        self.rises = nn.Parameter(torch.randn_like(model.rows) * fading)
        self.bias = nn.Parameter(torch.full((2 * GATES,), 0.4 * spread))
        self.bases = nn.ParameterList(
            torch.randn(a, b) * spread * (b / 32 / a) ** 0.5 for a, b in SHAPES
        )

    def forward(self) -> dict[str, Tensor]:
        own, risen = self.own, self.rises.cumsum(1)
        summed = {
            "rows": own.rows + (risen - risen[:, 2:3]) / 2,
            "variants": own.variants + self.bias,
        }
        for index, base in enumerate(self.bases):
            summed[f"weights.{index}"] = own.weights[index] + base
            summed[f"biases.{index}"] = own.biases[index]
        return summed | {"stages": own.stages}


class EstimatorLearner:
    def __init__(self, config: Config, inputs: Inputs, device: str, stopwatch: Stopwatch) -> None:
        self._settings = settings = EstimatorConfig.of(config)
        self._rules, self._stopwatch = config.rules, stopwatch
        self._variants = estimator.variants_of(config.rules, settings.variants)
        stones = config.rules.stones, *settings.other_stones
        self._starts = np.array(
            [sides(State.initial(replace(config.rules, stones=n))) for n in stones]
        )
        model, pits = Model(config.rules), config.rules.pits
        if inputs.start:
            with torch.no_grad():
                user_network.load_weights(model, inputs.start.weights)
        model.stages[:] = torch.tensor(settings.stages)
        self._weights = _Weights(model, at_random=not inputs.start)
        self._adam = torch.optim.Adam(self._weights.parameters(), betas=(0.9, 0.99), fused=True)
        held_out = [(pack_side(each[:pits]), pack_side(each[pits:])) for each in inputs.held_out]
        self._held_out = np.sort(np.array([(0, 0), *held_out]) @ (_MIXER, 1))
        self._rounds: list[NDArray[Any]] = []
        self.steps = self._updates = 0

    def advance(self) -> Mapping[str, float]:
        with self._stopwatch("games"):
            self._rounds.append(self._play())
        # The early rounds soon go out of date.
        del self._rounds[: -min(max(self.steps // _ROUND // 4, 2), _ROUNDS_KEPT)]
        with self._stopwatch("learning"):
            return {"value_loss": self._learn(np.concatenate(self._rounds))}

    def _play(self) -> NDArray[Any]:
        settings, weights = self._settings, self._arrays()
        shares, stop = len(self._variants), threads.new_flag()
        streams = torch.randint(1 << 62, (shares,)).tolist()
        played = [
            np.zeros(_ROUND // shares + games.LONGEST_GAME, games.STEP) for _ in range(shares)
        ]

        def play(index: int) -> None:
            rules, steps = self._variants[index], played[index]
            table = min(
                endgame.stones_within(rules.pits, _TABLE_POSITIONS), total_stones(rules) // 4
            )
            rounded = estimator.from_weights(weights, index)
            memory = selective.new_memory(
                rules, rounded, 0 if unsolvable(rules) else table, _RESULT_BITS
            )
            how = (
                round(settings.depth * selective.PLY),
                settings.random_moves,
                settings.return_share,
            )
            stack, steps["variant"] = selective.new_stack(games.LONGEST_GAME), index
            played[index] = steps[
                : games.play(memory, stack, self._starts, streams[index], *how, steps, stop)
            ]

        threads.run([partial(play, index) for index in range(shares)], stop)
        steps = np.concatenate(played)
        self.steps += len(steps)
        keys = steps["own"] * _MIXER + steps["other"]
        nearest = self._held_out.take(np.searchsorted(self._held_out, keys), mode="clip")
        return np.compress(nearest != keys, steps)

    def _learn(self, steps: NDArray[Any]) -> float:
        """Each batch has as many positions of one stage as of another, so all go in one product."""
        settings = self._settings
        in_play = (steps["own"] + steps["other"]) * ONES >> 56 & 255
        stage_of = np.searchsorted(settings.stages, np.arange(256), "right").astype(np.uint8)[
            in_play
        ]
        order, counts = np.argsort(stage_of, kind="stable"), np.bincount(stage_of, minlength=STAGES)
        firsts, errors = np.cumsum(counts) - counts, []
        for _ in range(int(settings.reuse * _ROUND / settings.batch_size)):
            picks = torch.rand(STAGES, settings.batch_size // STAGES).numpy() * counts[:, None]
            batch = steps.take(order.take(firsts[:, None] + picks.astype(np.int64), mode="clip"))
            errors.append(self._update(batch))
        return float(np.mean(errors))

    def _update(self, batch: NDArray[Any]) -> float:
        weights = self._weights()
        signals = FirstLayer.apply(weights["rows"], weights["variants"], batch.ravel())  # type: ignore[no-untyped-call]
        signals = signals.view(*batch.shape, GATES)
        for index in range(len(SHAPES)):
            signals = nn.functional.hardtanh(signals, 0, HIDDEN_LIMIT) if index else signals
            signals = torch.baddbmm(
                weights[f"biases.{index}"], signals, weights[f"weights.{index}"]
            )
        value, doubt = signals.unbind(2)
        error = value * estimator.STONES_PER_OUTPUT - torch.from_numpy(batch["target"].copy())
        size = error.detach().abs()
        loss = (error**2 + 1).sqrt() + _DOUBT_WEIGHT * ((doubt - size) ** 2 + 1).sqrt()
        self._adam.zero_grad()
        loss.mean().backward()
        self._updates += 1
        rate = run_down(self._settings.learning_rate, self._settings.decay_steps, self.steps)
        self._adam.param_groups[0]["lr"] = rate * min(1, self._updates / _WARM_UP)
        self._adam.step()
        return float(size.mean())

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return {name: each.detach().numpy() for name, each in self._weights().items()}

    def network(self) -> Model:
        model = Model(self._rules).requires_grad_(False)
        user_network.load_weights(model, self._arrays())
        return model

    def snapshot(self) -> Snapshot:
        return {
            "weights": torch_network.to_arrays(self._weights.state_dict()),
            "adam": torch_network.optimiser_snapshot(self._adam),
            "rounds": [each.view(np.int64) for each in self._rounds],
            "steps": self.steps,
            "updates": self._updates,
        }

    def restore(self, snapshot: Snapshot) -> None:
        self._weights.load_state_dict(torch_network.to_tensors(snapshot["weights"]))
        torch_network.restore_optimiser(self._adam, snapshot["adam"])
        self._rounds = [np.asarray(each).view(games.STEP) for each in snapshot["rounds"]]
        self.steps, self._updates = snapshot["steps"], snapshot["updates"]
