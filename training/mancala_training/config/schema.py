"""The keys that all learners share, with their defaults. docs/training.md explains each."""

from collections.abc import Mapping
from os import PathLike, fspath
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    JsonValue,
    PlainValidator,
    create_model,
    model_validator,
)

from mancala_agents.network.forward import Reward
from mancala_env.errors import suggestion
from mancala_env.game.rules import Rules, as_rules, rule_values
from mancala_env.game.state import State
from mancala_training.config import migration, repeats
from mancala_training.config.algorithms import LEARNERS
from mancala_training.config.network import AnyArchitecture, NetworkConfig
from mancala_training.config.sections import (
    Count,
    LearnerConfig,
    Positive,
    Section,
    Share,
    Specs,
    Whole,
    lower_case,
    or_empty,
)
from mancala_training.config.users_learner import USERS, UsersConfig

DEFAULT_MINUTES = 10.0


def _algorithm(name: str) -> str:
    if name.startswith(USERS):
        return name
    if name.lower() not in LEARNERS:
        known = [*LEARNERS, f"{USERS}MODULE.FACTORY"]
        raise ValueError(f"unknown algorithm {name!r}. {suggestion(name, known)}")
    return name.lower()


def plain(value: Any) -> Any:
    """A copy that YAML can hold, of what Python callers pass: paths, states, NumPy's numbers."""
    repeats.require_few(value, "the config")
    return _plain(value)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, PathLike):
        return fspath(value)
    if isinstance(value, State | Rules):
        return str(value)
    if callable(value) and hasattr(value, "__qualname__"):
        return f"{value.__module__}.{value.__qualname__}"
    return value


class EvaluationConfig(Section):
    every: Count = 500_000
    games: Whole = Field(default=100, ge=2, le=10_000, multiple_of=2)
    against: Specs = Field(default=["random", "alphabeta:depth=4"], min_length=1)
    positions: str | None = None
    exploit: Annotated[Whole, Field(ge=1, le=10**11)] | None = None
    keep: bool = False


if TYPE_CHECKING:
    _Learners = Section
else:
    _sections = {name: (kind, kind()) for name, kind in LEARNERS.items()}
    _Learners = create_model("_Learners", __base__=Section, **_sections)


class Config(_Learners):
    algorithm: Annotated[str, AfterValidator(_algorithm)] = "ppo"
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

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, settings: Any) -> Any:
        return migration.to_newest(settings) if isinstance(settings, dict) else settings

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.steps is None and self.minutes is None:
            object.__setattr__(self, "minutes", DEFAULT_MINUTES)
        if "algorithm" not in self.model_fields_set:
            for name in sorted(self.model_fields_set & LEARNERS.keys() - {self.algorithm}):
                raise ValueError(f"the {name} section needs the line `algorithm: {name}`")
        network = self.network.with_defaults(self.settings.NETWORK_KIND, self.rules)
        object.__setattr__(self, "network", network)
        if "every" not in self.evaluation.model_fields_set:
            evaluation = self.evaluation.model_copy(update={"every": self.settings.VALIDATE_EVERY})
            object.__setattr__(self, "evaluation", evaluation)
        if self.algorithm in LEARNERS:
            object.__setattr__(self, self.algorithm, self.settings.checked(self))
        if self.start_from is None:  # A start brings its own kind, which is checked later.
            network.check(self.reward)
        return self

    @property
    def section(self) -> str:
        """The key under which the chosen algorithm's settings stand."""
        return "learner" if self.algorithm.startswith(USERS) else self.algorithm

    @property
    def architecture(self) -> AnyArchitecture:
        """That of the built-in network."""
        variants = len(self.settings.all_variants(self.rules))
        return self.network.architecture(self.rules, self.reward, variants)

    @property
    def settings(self) -> LearnerConfig:
        """The chosen learner's entry."""
        return getattr(self, self.algorithm) if self.algorithm in LEARNERS else UsersConfig()

    def resolved(self) -> dict[str, Any]:
        """Plain data with every key that applies to the chosen algorithm."""
        common = self.model_dump(exclude={*LEARNERS, "learner", "rules"})
        own = self.model_dump(include={self.section})
        return {"algorithm": self.algorithm, "rules": rule_values(self.rules)} | common | own


def dotted(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Nested settings as one level, with keys like `ppo.epochs`."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{inner}": each for inner, each in dotted(value).items()}
        else:
            flat[str(key)] = value
    return flat
