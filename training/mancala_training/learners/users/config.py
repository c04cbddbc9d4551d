"""What is known of a user's learner before it is made. Its keys are those under `learner`."""

import inspect

from mancala_agents.user_code import loading
from mancala_env.errors import InputError, suggestion
from mancala_training.config.schema import USERS, Config, LearnerConfig


class UsersConfig(LearnerConfig):
    LEARNER = "mancala_training.learners.users.learner:UsersLearner"

    def unused(self, config: Config) -> dict[str, str]:
        return {"precision": f"{config.algorithm} chooses its own precision"}

    def check_code(self, config: Config) -> None:
        factory = loading.find(config.algorithm.removeprefix(USERS))
        if not callable(factory):
            raise InputError(f"{config.algorithm} must be a class or a function, not {factory!r}")
        signature = inspect.signature(factory)
        try:
            signature.bind(None, **config.learner)
        except TypeError as error:
            known = list(signature.parameters)[1:]
            unknown = [key for key in config.learner if key not in known]
            hint = suggestion(unknown[0], known) if unknown and known else ""
            raise InputError(
                f"{config.algorithm} is called with a Setup, then the keys under `learner`: "
                f"{error}. {hint}"
            ) from None
