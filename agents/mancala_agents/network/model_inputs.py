"""Turning boards into the input of a model from other code."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from mancala_agents.user_code import loading
from mancala_env.arrays import Floats, Integers
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules

Inputs = NDArray[Any] | tuple[NDArray[Any], ...] | dict[str, NDArray[Any]]
"""A model's one input, or its several in order or by name. Each has a row for each board."""
Observe = Callable[[Integers, Integers], Inputs]
"""From boards as `act` gets them, and the seat of each one's mover: 0 for A or 1 for B."""

_Answer = TypeVar("_Answer")
_ONE_AT_A_TIME = threading.Lock()  # A user's function need not be safe in threads.


def mapped(function: Callable[[Any], Any], inputs: Any) -> Any:
    """The inputs, with the function applied to each of their arrays."""
    if isinstance(inputs, Mapping):
        return {name: function(array) for name, array in inputs.items()}
    if isinstance(inputs, tuple):
        return tuple(map(function, inputs))
    return function(inputs)


def arrays_in(inputs: Any) -> list[Any]:
    if isinstance(inputs, Mapping):
        return list(inputs.values())
    return list(inputs) if isinstance(inputs, tuple) else [inputs]


def batch_shapes(arrays: list[Any]) -> str:
    """In words, with N for the number of boards."""
    shapes = (", ".join(["N", *map(str, array.shape[1:])]) for array in arrays)
    return " and ".join(f"({shape})" for shape in shapes)


@dataclass(frozen=True)
class Encoded:
    """The environments' observation."""

    rules: Rules
    encoding: str
    flat: bool

    def __call__(self, boards: Integers, seats: Integers) -> Floats:
        observations = self.rules.encode(boards, self.encoding)
        return observations.reshape(len(boards), -1) if self.flat else observations


class UsersObserver:
    """What `observe=` gives: a function, or its name as MODULE.FUNCTION."""

    def __init__(self, given: str | Callable[..., Any]) -> None:
        self._given = given
        self._function = loading.find(given) if isinstance(given, str) else given
        name = given if isinstance(given, str) else getattr(given, "__name__", repr(given))
        self._name = f"observe={name}"
        if not callable(self._function):
            raise InputError(f"{self._name} must be a function of boards and seats")

    def __reduce__(self) -> tuple[object, ...]:
        return UsersObserver, (self._given,)

    def __call__(self, boards: Integers, seats: Integers) -> Inputs:
        with _ONE_AT_A_TIME, loading.blamed(self._name):
            # The function may write on its arguments, and may use its own arrays again.
            returned = self._function(boards.astype(np.int64), seats.astype(np.int64))
            inputs: Inputs = mapped(_copy_as_array, returned)
        for array in arrays_in(inputs):
            if array.shape[:1] != (len(boards),):
                raise InputError(
                    f"{self._name} must return a row for each board. For boards of the shape "
                    f"{boards.shape} it returned the shape {array.shape}"
                )
        return inputs


def _copy_as_array(given: Any) -> NDArray[Any]:
    is_a_tensor = hasattr(given, "detach")
    return np.array(given.detach().cpu().numpy() if is_a_tensor else given, order="C")


@dataclass(frozen=True)
class AsFloats:
    """Boards are integers, and so is any rearrangement of them. Most layers take only floats."""

    observe: Observe

    def __call__(self, boards: Integers, seats: Integers) -> Inputs:
        inputs: Inputs = mapped(lambda array: array.astype(np.float32), self.observe(boards, seats))
        return inputs


def in_seats(predict: Callable[..., _Answer], seats: Integers | None) -> Callable[..., _Answer]:
    """A network's `predict` for boards with these seats. Only one that takes seats is given any."""
    return predict if seats is None else partial(predict, seats=seats)


def depends_on_seat(observe: Observe, boards: Integers) -> bool:
    seats = np.zeros(len(boards), np.int64)
    as_a = arrays_in(observe(boards, seats))
    as_b = arrays_in(observe(boards, seats + 1))
    return not all(map(np.array_equal, as_a, as_b))
