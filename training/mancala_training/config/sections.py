"""What the sections of a config are made of."""

from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator


def _number(value: Any) -> Any:
    """Read quoted numbers such as "1e6", and keep `true` from passing for 1."""
    if isinstance(value, bool):
        raise ValueError(f"expected a number, not {str(value).lower()}")
    if isinstance(value, str):
        with suppress(ValueError):
            return float(value)
    return value


def listed(value: Any) -> Any:
    """A key that takes a list also takes one item, or nothing."""
    if value is None:
        return []
    return value if isinstance(value, list | tuple) else [value]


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
