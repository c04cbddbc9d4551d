"""AlphaZero's keys, checks and needs."""

from pydantic import Field

from mancala_training.config.schema import Config
from mancala_training.config.sections import Count, Real, Share, Whole
from mancala_training.learners.core.config import CoreConfig
from mancala_training.learners.schedules import decayed


class SearchConfig(CoreConfig):
    """For any learner that plays by the Gumbel search, and learns from a buffer."""

    games: Whole = Field(default=1024, ge=1, le=262_144)
    simulations: Whole = Field(default=8, ge=1, le=1024)
    random_moves: Share = 0.35
    buffer_size: Whole = Field(default=200_000, ge=1, le=50_000_000)
    reuse: Real = Field(default=1.5, gt=0, le=1000)

    def updates_for(self, steps: int) -> int:
        return int(steps * self.reuse / self.batch_size)

    def memory(self, config: Config, weights: int, activations: int) -> dict[str, int]:
        name = config.section
        pits = config.rules.pits
        positions_held = min(self.buffer_size, config.steps or self.buffer_size)
        bytes_a_position = 12 * pits + 8
        bytes_a_game = 1000 * pits + self.simulations * (20 * pits + 32)
        return {
            # A save holds two more copies of the buffer.
            f"{name}.buffer_size": 3 * positions_held * bytes_a_position,
            f"{name}.games and {name}.simulations": self.games * bytes_a_game,
            f"{name}.batch_size": self.batch_size * activations,
            "the network's size": weights * 30,
        }


class AlphaZeroConfig(SearchConfig):
    LEARNER = "mancala_training.learners.alphazero.learner:AlphaZero"

    learning_rate_half_life: Count = 6_000_000

    def rate(self, steps: int, head_start: int) -> float:
        return decayed(self.learning_rate, self.learning_rate_half_life, head_start + steps)
