"""The keys that all learners share, and what each learner's own section must tell.

docs/config.md explains each key.
"""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    JsonValue,
    PlainValidator,
)

from mancala_agents.network.forward import Reward
from mancala_agents.reports.goals import Goal
from mancala_agents.tasks import validation
from mancala_env.game.rules import Rules, as_rules, rule_values
from mancala_training.config.network import AnyArchitecture, NetworkConfig
from mancala_training.config.sections import (
    Count,
    NetworkKind,
    Positive,
    Section,
    Share,
    Specs,
    Whole,
    lower_case,
    or_empty,
)

USERS = "python:"  # Begins the `algorithm` that names a user's own learner.


class EvaluationConfig(Section):
    every: Count = 500_000
    games: Whole = Field(default=validation.GAMES, ge=2, le=validation.MOST_GAMES, multiple_of=2)
    against: Specs = Field(default=list(validation.OPPONENTS), min_length=1)
    positions: str | None = None
    exploit: Annotated[Whole, Field(ge=1, le=10**11)] | None = None
    keep: bool = False


class Config(Section):
    """`FullConfig` adds the learners' sections, so this class depends on no learner."""

    algorithm: str = "ppo"
    rules: Annotated[Rules, PlainValidator(as_rules)] = Rules()
    seed: Whole = Field(default=0, ge=0, le=2**32 - 1)
    device: Annotated[Literal["auto", "cpu", "cuda"], BeforeValidator(lower_case)] = "auto"
    threads: Annotated[Whole, Field(ge=1, le=1024)] | None = None
    precision: Annotated[Literal["auto", "float32"], BeforeValidator(lower_case)] = "auto"
    steps: Count | None = None
    minutes: Positive | None = None
    start_from: str | None = None
    reward: Annotated[Reward, BeforeValidator(lower_case)] = "margin"
    starts: str | list[str] | None = None
    starts_share: Share = 1.0
    network: NetworkConfig = NetworkConfig()
    evaluation: EvaluationConfig = EvaluationConfig()
    learner: Annotated[dict[str, JsonValue], BeforeValidator(or_empty)] = Field(default={})

    @property
    def section(self) -> str:
        """The key under which the chosen algorithm's settings stand."""
        return "learner" if self.algorithm.startswith(USERS) else self.algorithm

    @property
    def architecture(self) -> AnyArchitecture:
        """The shape of the built-in network. It does not apply under `network.factory`."""
        variants = len(self.settings.all_variants(self.rules))
        return self.network.architecture(self.rules, self.reward, variants)

    @property
    @abstractmethod
    def settings(self) -> "LearnerConfig":
        """The chosen learner's section."""

    def resolved(self) -> dict[str, Any]:
        """Plain data with every key that applies to the chosen algorithm."""
        common = self.model_dump(include=set(Config.model_fields) - {"learner", "rules"})
        own = self.model_dump(include={self.section})
        return {"algorithm": self.algorithm, "rules": rule_values(self.rules)} | common | own


class LearnerConfig(Section):
    """A learner's keys, and all else that is particular to it. Its file must not import torch."""

    LEARNER: ClassVar[str]  # MODULE:CLASS, called with (config, inputs, device, stopwatch).
    GAINS_FROM_GPU: ClassVar[bool] = True  # Whether `device: auto` takes one.
    CONTINUES_SCHEDULE: ClassVar[bool] = True  # Whether the steps of `start_from` count as taken.
    NETWORK_KIND: ClassVar[NetworkKind] = "residual"  # The default of `network.kind`.
    VALIDATE_EVERY: ClassVar[int] = 500_000  # The default of `evaluation.every`.
    EXPLOIT_QUERIES: ClassVar[int] = 0  # For validation, unless `evaluation.exploit` is given.
    GOAL: ClassVar[Goal | None] = None  # What reports judge a run by, if not by its strength.

    @classmethod
    def of(cls, config: Config) -> Self:
        """`config.settings`, for the learner that knows their type."""
        settings = config.settings
        assert isinstance(settings, cls)
        return settings

    def checked(self, config: Config) -> Self:
        """With any defaults that depend on other keys. Raises `ValueError` if keys conflict."""
        return self

    def check_code(self, config: Config) -> None:
        """Checks that import what the config names, and so wait until a run is about to start."""

    def unused(self, config: Config) -> dict[str, str]:
        """The dotted keys that do nothing with these settings, each with the reason."""
        return {}

    def memory(self, config: Config, weights: int, activations: int) -> dict[str, int]:
        """The bytes that it needs, by the keys that decide them.

        `weights` is the bytes of the network's weights, and `activations` of one row of a batch.
        """
        return {"the network's size": weights * 6}

    def opponents(self) -> dict[str, list[str]]:
        """The specs of the agents that it trains against, by dotted key."""
        return {}

    def all_variants(self, rules: Rules) -> list[Rules]:
        """The run's rules, and any variants of them that the same network learns."""
        return [rules]

    def held_out_rules(self, rules: Rules) -> list[Rules]:
        """The rules whose test and validation positions it must not learn from."""
        return []

    def merit(self, row: Mapping[str, float]) -> float | None:
        """A score for a row of metrics, whose highest picks the best checkpoint.

        None leaves that choice to validation.
        """
        return None
