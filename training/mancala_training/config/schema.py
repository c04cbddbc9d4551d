"""Every key of a training config, with its default. docs/training.md explains each."""

from collections.abc import Mapping
from contextlib import suppress
from os import PathLike, fspath
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    PlainValidator,
    model_validator,
)

from mancala_agents.network.forward import Architecture, Reward, checked_stages
from mancala_env.errors import suggestion
from mancala_env.game.rules import Rules, as_rules, rule_values
from mancala_env.game.state import State
from mancala_training.config import repeats
from mancala_training.config.algorithms import LEARNERS, USERS

DEFAULT_MINUTES = 10.0


def _number(value: Any) -> Any:
    """Read quoted numbers such as "1e6", and keep `true` from passing for 1."""
    if isinstance(value, bool):
        raise ValueError(f"expected a number, not {str(value).lower()}")
    if isinstance(value, str):
        with suppress(ValueError):
            return float(value)
    return value


def _listed(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list | tuple) else [value]


def _section(value: Any) -> Any:
    return {} if value is None else value


def _lower_case(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _algorithm(name: str) -> str:
    if name.startswith(USERS):
        return name
    if name.lower() not in LEARNERS:
        known = [*LEARNERS, f"{USERS}MODULE.FACTORY"]
        raise ValueError(f"unknown algorithm {name!r}. {suggestion(name, known)}")
    return name.lower()


def _stages(limits: list[int]) -> list[int]:
    return list(checked_stages(limits))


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


Whole = Annotated[int, BeforeValidator(_number)]
Real = Annotated[float, BeforeValidator(_number)]
Count = Annotated[Whole, Field(ge=1, le=10**15)]
Positive = Annotated[Real, Field(gt=0)]
Share = Annotated[Real, Field(ge=0, le=1)]
Specs = Annotated[list[str], BeforeValidator(_listed)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_means_defaults(cls, value: Any) -> Any:
        return _section(value)


class NetworkConfig(Section):
    width: Whole = Field(default=256, ge=4, le=4096)
    blocks: Whole = Field(default=3, ge=0, le=32)
    stages: Annotated[list[Whole], BeforeValidator(_listed), AfterValidator(_stages)] = []
    factory: str | None = None


class EvaluationConfig(Section):
    every: Count = 500_000
    games: Whole = Field(default=100, ge=2, le=10_000, multiple_of=2)
    against: Specs = Field(default=["random", "alphabeta:depth=4"], min_length=1)
    positions: str | None = None


class PPOConfig(Section):
    games: Whole = Field(default=1024, ge=1, le=65_536)
    rollout_steps: Whole = Field(default=16, ge=2, le=4096)
    batch_size: Whole = Field(default=2048, ge=2, le=1_000_000)
    epochs: Whole = Field(default=2, ge=1, le=100)
    learning_rate: Positive = 1e-3
    learning_rate_half_life: Count = 4_000_000
    gamma: Share = 1.0
    gae_lambda: Share = 0.8
    clip_range: Positive = 0.2
    entropy_weight: Real = Field(default=0.01, ge=0)
    value_weight: Real = Field(default=0.5, ge=0)
    random_opening: Whole = Field(default=4, ge=0, le=1000)
    pool_size: Whole = Field(default=4, ge=1, le=256)
    snapshot_every: Count = 100_000
    scripted_opponents: Specs = []
    scripted_share: Share = 0.2


class SearchConfig(Section):
    """What the learners that search have in common."""

    games: Whole = Field(default=1024, ge=1, le=262_144)
    simulations: Whole = Field(default=8, ge=1, le=1024)
    random_moves: Share = 0.35
    other_stones: Annotated[list[Whole], BeforeValidator(_listed)] = []
    buffer_size: Whole = Field(default=200_000, ge=1, le=50_000_000)
    batch_size: Whole = Field(default=2048, ge=1, le=1_000_000)
    reuse: Real = Field(default=1.5, gt=0, le=1000)
    learning_rate: Positive = 2.5e-3


class AlphaZeroConfig(SearchConfig):
    learning_rate_half_life: Count = 6_000_000


class TutoredConfig(SearchConfig):
    random_moves: Share = 0.15
    alphabeta_moves: Share = 0.6
    table_stones: Annotated[Whole, Field(ge=0, le=48)] | None = None
    learning_rate: Positive = 4e-3
    decay_steps: Count = 10_000_000


class LookaheadConfig(Section):
    games: Whole = Field(default=32_768, ge=1, le=1_048_576)
    random_moves: Real = Field(default=0.2, ge=0, le=1 / 3)
    other_stones: Annotated[list[Whole], BeforeValidator(_listed)] = []
    return_share: Share = 0.6
    batch_size: Whole = Field(default=16_384, ge=1, le=1_000_000)
    epochs: Whole = Field(default=1, ge=1, le=100)
    learning_rate: Positive = 6e-3
    decay_steps: Count = 500_000_000


class Config(Section):
    algorithm: Annotated[str, AfterValidator(_algorithm)] = "ppo"
    rules: Annotated[Rules, PlainValidator(as_rules)] = Rules()
    seed: Whole = Field(default=0, ge=0, le=2**32 - 1)
    device: Annotated[Literal["auto", "cpu", "cuda"], BeforeValidator(_lower_case)] = "auto"
    threads: Annotated[Whole, Field(ge=1, le=1024)] | None = None
    precision: Annotated[Literal["auto", "float32"], BeforeValidator(_lower_case)] = "auto"
    steps: Count | None = None
    minutes: Positive | None = None
    start_from: str | None = None
    reward: Annotated[Reward, BeforeValidator(_lower_case)] = "margin"
    starts: str | list[str] | None = None
    network: NetworkConfig = NetworkConfig()
    evaluation: EvaluationConfig = EvaluationConfig()
    ppo: PPOConfig = PPOConfig()
    alphazero: AlphaZeroConfig = AlphaZeroConfig()
    tutored: TutoredConfig = TutoredConfig()
    lookahead: LookaheadConfig = LookaheadConfig()
    learner: Annotated[dict[str, JsonValue], BeforeValidator(_section)] = {}

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.steps is None and self.minutes is None:
            object.__setattr__(self, "minutes", DEFAULT_MINUTES)
        if "alphazero" in self.model_fields_set and "algorithm" not in self.model_fields_set:
            raise ValueError("the alphazero section needs the line `algorithm: alphazero`")
        if self.algorithm == "lookahead" and (self.network.factory or self.reward == "win"):
            raise ValueError("lookahead trains only the built-in network, and only for the margin")
        if self.algorithm == "lookahead" and self.network.stages:
            raise ValueError("lookahead trains only a network without stages")
        if self.algorithm == "tutored" and self.reward == "win":
            raise ValueError("tutored trains only for the margin, which is what its table holds")
        if self.starts and "random_opening" not in self.ppo.model_fields_set:
            # Random moves would spoil the positions that were asked for.
            object.__setattr__(self, "ppo", self.ppo.model_copy(update={"random_opening": 0}))
        for section in (self.alphazero, self.tutored, self.lookahead):
            for stones in section.other_stones:
                Rules(self.rules.pits, stones)
        if self.ppo.games * self.ppo.rollout_steps % self.ppo.batch_size == 1:
            raise ValueError("ppo.batch_size leaves a last batch of one step, too few to normalise")
        return self

    @property
    def section(self) -> str:
        """The key under which the chosen algorithm's settings stand."""
        return "learner" if self.algorithm.startswith(USERS) else self.algorithm

    @property
    def architecture(self) -> Architecture:
        """That of the built-in network."""
        shape = self.network
        return Architecture(
            self.rules.pits, shape.width, shape.blocks, self.reward, tuple(shape.stages)
        )

    @property
    def search(self) -> SearchConfig:
        """The settings of whichever learner that searches is chosen."""
        return self.tutored if self.algorithm == "tutored" else self.alphazero

    def resolved(self) -> dict[str, Any]:
        """Plain data with every key that applies to the chosen algorithm."""
        keys = self.model_dump(exclude={*LEARNERS, "learner", "rules"} - {self.section})
        return {"algorithm": self.algorithm, "rules": rule_values(self.rules)} | keys


def dotted(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Nested settings as one level, with keys like `ppo.epochs`."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{inner}": each for inner, each in dotted(value).items()}
        else:
            flat[str(key)] = value
    return flat
