"""`track`, as a Stable-Baselines3 callback."""

import warnings
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from mancala_agents.storage.files import PathLike
from mancala_agents.tasks import validation
from mancala_agents.tasks.track import track
from mancala_env.errors import InputError
from mancala_training.vec_env import VersusVecEnv

# The model carries its totals in this attribute, through `save`, `load` and every call of `learn`.
# SB3's own count will not do, since `learn` usually sets it back to 0.
_TOTALS = "mancala_totals"


class GradeCallback(BaseCallback):
    """Tracks a Stable-Baselines3 model while it learns.

        model.learn(100_000, callback=GradeCallback("runs/sb3", every=10_000))

    It validates at the start, at the first update after each `every` timesteps, and at the end.
    SB3's losses are saved with each row, and `verbose=1` prints a line for it.
    `options` are those of `track`, where the default rules are the environment's.
    """

    def __init__(
        self, folder: PathLike, every: int = 10_000, *, verbose: int = 0, **options: Any
    ) -> None:
        super().__init__(verbose)
        if not every >= 1:
            raise InputError(f"every must be at least 1, not {every!r}")
        self._folder = folder
        self._every = every
        self._options = options

    def _on_training_start(self) -> None:
        env = self.training_env
        options = self._options
        if options.get("rules") is None and env.has_attr("game"):
            options = options | {"rules": env.get_attr("game", 0)[0].rules}
        self._tracker = track(self._folder, **options)

        self._sees_opponent = env.has_attr("opponent_moves")
        if not self._sees_opponent:
            warnings.warn(
                "the environment has no attribute opponent_moves, so the column moves counts only "
                "the model's own",
                stacklevel=1,
            )
        # A copy, or two of these callbacks would both add to it.
        self._totals = dict(getattr(self.model, _TOTALS, {"steps": 0, "opponent_moves": 0}))
        setattr(self.model, _TOTALS, self._totals)
        self._timesteps_counted = self.model.num_timesteps
        self._opponent_moves_counted = self._opponent_moves()
        self._validate()

    def _on_rollout_start(self) -> None:
        """Here the model has learned from all the steps so far."""
        before = self._totals["steps"]
        self._count_steps()
        if self._totals["steps"] // self._every > before // self._every:
            self._validate()

    def _on_step(self) -> bool:
        return True

    def _on_training_end(self) -> None:
        self._count_steps()
        with self._tracker:
            self._validate()

    def _count_steps(self) -> None:
        self._totals["steps"] += self.model.num_timesteps - self._timesteps_counted
        self._timesteps_counted = self.model.num_timesteps

    def _count_opponent_moves(self) -> None:
        """Only for a validation, since it may have to ask other processes."""
        so_far = self._opponent_moves()
        self._totals["opponent_moves"] += so_far - self._opponent_moves_counted
        self._opponent_moves_counted = so_far

    def _opponent_moves(self) -> int:
        if not self._sees_opponent:
            return 0
        batch = self.training_env.unwrapped
        if isinstance(batch, VersusVecEnv):  # It has one count for all its games.
            return batch.opponent_moves
        return int(sum(self.training_env.get_attr("opponent_moves")))

    def _validate(self) -> None:
        self._count_opponent_moves()
        steps = self._totals["steps"]
        moves = steps + self._totals["opponent_moves"]
        logged = self.logger.name_to_value
        losses: dict[str, Any] = {
            name: logged[name] for name in logged if name.startswith("train/")
        }
        row = self._tracker.validate(self.model, moves=moves, steps=steps, **losses)
        if self.verbose:
            print(f"{steps:>13,} steps: {validation.summary(row)}")
