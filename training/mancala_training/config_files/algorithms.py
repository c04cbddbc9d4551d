"""The learners, by the name that `algorithm` takes. A new one is a folder, and a line here."""

from typing import Any, Self

from pydantic import field_validator, model_validator

from mancala_env.errors import suggestion
from mancala_training.config.schema import USERS, Config, LearnerConfig
from mancala_training.config_files import migration
from mancala_training.learners.alphazero.config import AlphaZeroConfig
from mancala_training.learners.estimator.config import EstimatorConfig
from mancala_training.learners.lookahead.config import LookaheadConfig
from mancala_training.learners.ppo.config import PPOConfig
from mancala_training.learners.repair.config import RepairConfig
from mancala_training.learners.tutored.config import TutoredConfig
from mancala_training.learners.users.config import UsersConfig

DEFAULT_MINUTES = 10.0


class FullConfig(Config):
    """The shared keys, and a section for each built-in learner."""

    ppo: PPOConfig = PPOConfig()
    alphazero: AlphaZeroConfig = AlphaZeroConfig()
    tutored: TutoredConfig = TutoredConfig()
    lookahead: LookaheadConfig = LookaheadConfig()
    repair: RepairConfig = RepairConfig()
    estimator: EstimatorConfig = EstimatorConfig()

    @property
    def settings(self) -> LearnerConfig:
        return getattr(self, self.algorithm) if self.algorithm in LEARNERS else UsersConfig()

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, settings: Any) -> Any:
        return migration.to_newest(settings) if isinstance(settings, dict) else settings

    @field_validator("algorithm")
    @classmethod
    def _known_algorithm(cls, name: str) -> str:
        if name.startswith(USERS):
            return name
        if name.lower() not in LEARNERS:
            known = [*LEARNERS, f"{USERS}MODULE.FACTORY"]
            raise ValueError(f"unknown algorithm {name!r}. {suggestion(name, known)}")
        return name.lower()

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        """Also fills in the defaults that depend on other keys."""
        if "algorithm" not in self.model_fields_set:
            for name in sorted(LEARNERS):
                if name in self.model_fields_set and name != self.algorithm:
                    raise ValueError(f"the {name} section needs the line `algorithm: {name}`")

        if self.steps is None and self.minutes is None:
            self._fill_in("minutes", DEFAULT_MINUTES)
        self._fill_in("network", self.network.with_defaults(self.settings.NETWORK_KIND, self.rules))
        if "every" not in self.evaluation.model_fields_set:
            every = self.settings.VALIDATE_EVERY
            self._fill_in("evaluation", self.evaluation.model_copy(update={"every": every}))
        if self.algorithm in LEARNERS:
            self._fill_in(self.algorithm, self.settings.checked(self))
        if self.start_from is None:  # A start brings its own kind, which is checked later.
            self.network.check(self.reward)
        return self

    def _fill_in(self, key: str, value: object) -> None:
        """The config is frozen, and the key must not count as one that the user gave."""
        object.__setattr__(self, key, value)


LEARNERS = [name for name in FullConfig.model_fields if name not in Config.model_fields]
