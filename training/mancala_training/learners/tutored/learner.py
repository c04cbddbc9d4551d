"""AlphaZero, on the tutor's games."""

from mancala_training.config.inputs import Inputs
from mancala_training.config.schema import Config
from mancala_training.learners.alphazero.learner import AlphaZero
from mancala_training.learners.tutored.games import TutoredGames


class Tutored(AlphaZero):
    def _new_games(self, config: Config, inputs: Inputs) -> TutoredGames:
        return TutoredGames(config, inputs.starts, self._rng, self._stopwatch, inputs.held_out)
