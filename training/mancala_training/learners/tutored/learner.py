"""AlphaZero's updates, on the tutor's games, at a learning rate that runs out."""

from dataclasses import replace

from mancala_training.config.inputs import Inputs
from mancala_training.config.schema import Config
from mancala_training.learners.alphazero.learner import AlphaZero
from mancala_training.learners.interface import Stopwatch, run_down
from mancala_training.learners.tutored.games import TutoredGames


class Tutored(AlphaZero):
    def __init__(self, config: Config, inputs: Inputs, device: str, stopwatch: Stopwatch) -> None:
        # The whole schedule is run again, whatever the start has had.
        super().__init__(config, replace(inputs, head_start=0), device, stopwatch)
        self._decay_steps = config.tutored.decay_steps

    def _new_games(self, config: Config, inputs: Inputs) -> TutoredGames:
        return TutoredGames(config, inputs.starts, self._rng, self._stopwatch, inputs.held_out)

    def _rate(self) -> float:
        return run_down(self._config.learning_rate, self._decay_steps, self.steps)
