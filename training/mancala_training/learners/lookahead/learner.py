"""Fitted value iteration: play a round, then learn each position's value from its best move."""

from collections.abc import Mapping

import torch
from torch import Tensor

from mancala_agents.tasks.metric_rows import MoveCounts
from mancala_env.game.state import State, mover_view
from mancala_training.config.inputs import Inputs
from mancala_training.config.schema import Config
from mancala_training.learners import torch_network
from mancala_training.learners.core.learner import Core
from mancala_training.learners.held_out import held_out_keys
from mancala_training.learners.interface import Snapshot
from mancala_training.learners.lookahead.config import LookaheadConfig
from mancala_training.learners.lookahead.self_play import ILLEGAL, SelfPlay, TensorGames, fused
from mancala_training.learners.networks import use_bfloat16
from mancala_training.learners.stopwatch import Stopwatch

_LOGITS_PER_STONE = 2.0


def gains_from_bfloat16(config: Config, device: str) -> bool:
    """GPUs from before Ampere only emulate it, which is slower than float32."""
    if device == "cuda":
        return config.precision == "auto" and torch.cuda.get_device_capability() >= (8, 0)
    return use_bfloat16(config, device)


class Lookahead(Core):
    def __init__(self, config: Config, inputs: Inputs, device: str, stopwatch: Stopwatch) -> None:
        super().__init__(config, inputs, device, bfloat16=gains_from_bfloat16(config, device))
        self._config = LookaheadConfig.of(config)
        self._stopwatch = stopwatch
        self._steps = 0
        self._moves_tried = 0
        starts = inputs.starts or map(State.initial, self._config.all_rules(config.rules))
        boards = torch.tensor(list(map(mover_view, starts)), dtype=torch.int32, device=device)
        self._self_play = SelfPlay(config.rules, self._config, boards, self._average, device)
        multipliers, keys = held_out_keys(config.rules, inputs.held_out)
        self._multipliers = torch.tensor(multipliers, device=device)
        self._held_out = torch.tensor(keys, device=device)
        self._fused_losses = fused(self._losses, device)

    @property
    def steps(self) -> int:
        return self._steps

    def move_counts(self) -> MoveCounts:
        return MoveCounts(self._steps, self._steps + self._moves_tried)

    def advance(self) -> Mapping[str, float]:
        with self._stopwatch("games"):
            boards, value, by_action = self._self_play.play()
        self._steps += len(boards)
        with self._stopwatch("learning"):
            policy = (_LOGITS_PER_STONE * by_action).softmax(1)
            legal = by_action > ILLEGAL
            self._moves_tried += int(legal.sum())
            columns = boards, policy, value, by_action, legal
            losses = [
                self._update(self._fused_losses(*(column[rows] for column in columns)))
                for rows in self._batches(boards)
            ]
            if not losses:  # On a tiny board, every position may be held out.
                return {}
            policy_loss, value_loss = torch.stack(losses).mean(0).tolist()
        return {"policy_loss": policy_loss, "value_loss": value_loss}

    def _batches(self, boards: Tensor) -> list[Tensor]:
        """The rows of each batch.

        All have one size, since each size is compiled anew. So other rows are repeated in the
        place of those that are held out.
        """
        counts = torch.unflatten(boards, 1, (2, -1))[..., :-1].flatten(1)
        is_held_out = torch.isin((counts * self._multipliers).sum(1), self._held_out)
        usable = (~is_held_out).nonzero()[:, 0]
        if len(usable) == 0:
            return []
        size = min(self._config.batch_size, len(boards))
        batches: list[Tensor] = []
        for _ in range(self._config.epochs):
            order = usable[torch.randperm(len(boards), device=self._device) % len(usable)]
            batches += torch.split(order, size)[: len(boards) // size]
        return batches

    def snapshot(self) -> Snapshot:
        games = torch_network.to_arrays(self._self_play.games._asdict())
        return super().snapshot() | {"games": games, "steps": self._steps}

    def restore(self, snapshot: Snapshot) -> None:
        super().restore(snapshot)
        games = torch_network.to_tensors(snapshot["games"])
        self._self_play.games = TensorGames(
            *(games[name].to(self._device) for name in TensorGames._fields)
        )
        self._steps = snapshot["steps"]
