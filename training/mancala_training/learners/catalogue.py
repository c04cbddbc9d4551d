"""Making the learner that a config names."""

from pkgutil import resolve_name

from mancala_training.config.inputs import Inputs
from mancala_training.config.schema import Config
from mancala_training.learners.interface import CountingLearner
from mancala_training.learners.stopwatch import Stopwatch


def new_learner(
    config: Config, inputs: Inputs, device: str, stopwatch: Stopwatch
) -> CountingLearner:
    inputs = inputs.with_share(config)
    learner: CountingLearner = resolve_name(config.settings.LEARNER)(
        config, inputs, device, stopwatch
    )
    return learner
