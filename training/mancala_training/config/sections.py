"""What the sections of a config are made of, and what each learner's section must tell."""

from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from mancala_env.game.rules import Rules

if TYPE_CHECKING:
    from mancala_training.config.schema import Config


def _number(value: Any) -> Any:
    """Read quoted numbers such as "1e6", and keep `true` from passing for 1."""
    if isinstance(value, bool):
        raise ValueError(f"expected a number, not {str(value).lower()}")
    if isinstance(value, str):
        with suppress(ValueError):
            return float(value)
    return value


def listed(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list | tuple) else [value]


def lower_case(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def or_empty(value: Any) -> Any:
    return {} if value is None else value


Whole = Annotated[int, BeforeValidator(_number)]
Real = Annotated[float, BeforeValidator(_number)]
Count = Annotated[Whole, Field(ge=1, le=10**15)]
Positive = Annotated[Real, Field(gt=0)]
Share = Annotated[Real, Field(ge=0, le=1)]
Wholes = Annotated[list[Whole], BeforeValidator(listed)]
NetworkKind = Literal["residual", "estimator"]
Specs = Annotated[list[str], BeforeValidator(listed)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_means_defaults(cls, value: Any) -> Any:
        return or_empty(value)


class LearnerConfig(Section):
    """A learner's keys, and all else that is particular to it. Its file must not import torch."""

    LEARNER: ClassVar[str]  # MODULE:CLASS, called with (config, inputs, device, stopwatch).
    GAINS_FROM_GPU: ClassVar[bool] = True  # Whether `device: auto` takes one.
    CONTINUES_SCHEDULE: ClassVar[bool] = True  # Whether the steps of `start_from` count as taken.
    NETWORK_KIND: ClassVar[NetworkKind] = "residual"  # The default of `network.kind`...
    VALIDATE_EVERY: ClassVar[int] = 500_000  # ...and of `evaluation.every`.
    EXPLOIT_QUERIES: ClassVar[int] = 0  # For validation, unless `evaluation.exploit` is given.

    @classmethod
    def of(cls, config: "Config") -> Self:
        """`config.settings`, for the learner that knows their type."""
        settings = config.settings
        assert isinstance(settings, cls)
        return settings

    def checked(self, config: "Config") -> Self:
        """With any defaults that depend on other keys. Raises `ValueError` if keys conflict."""
        return self

    def check_code(self, config: "Config") -> None:
        """Checks that import what the config names, and so wait until a run is about to start."""

    def unused(self, config: "Config") -> dict[str, str]:
        """The dotted keys that do nothing with these settings, each with the reason."""
        return {}

    def memory(self, config: "Config", weights: int, activations: int) -> dict[str, int]:
        """Bytes, by the keys that decide them, given those of the weights and of a batch's row."""
        return {"the network's size": weights * 6}

    def opponents(self) -> dict[str, list[str]]:
        """The specs of the agents that it trains against, by dotted key."""
        return {}

    def all_variants(self, rules: Rules) -> list[Rules]:
        """The run's rules, and any variants of them that the same network learns."""
        return [rules]

    def held_out_rules(self, rules: Rules) -> list[Rules]:
        """It passes over the test and validation positions of these rules."""
        return []

    def merit(self, row: Mapping[str, float]) -> float | None:
        """What its best checkpoint has most of, if not what validation usually goes by."""
        return None
