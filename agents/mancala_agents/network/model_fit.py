"""Trying a model from other code on a few boards: what it takes, and what it gives."""

from functools import lru_cache
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from mancala_agents.network.model_inputs import (
    AsFloats,
    Encoded,
    Inputs,
    Observe,
    arrays_in,
    batch_shapes,
)
from mancala_env.arrays import Integers
from mancala_env.envs.batch_env import BatchEnv
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules

_SAMPLE_GAMES, _SAMPLE_MOVES = 32, 60
_TRIAL_BOARDS = 17  # More than any game has pits, so that swapped axes show.
_LONGEST_CAUSE = 300


class ForeignModel(Protocol):
    @property
    def description(self) -> str:
        """A sentence on what it takes, for the user whose input does not fit."""
        ...

    def __call__(self, inputs: Inputs) -> list[NDArray[Any]]: ...


class Fit(NamedTuple):
    """How to feed a model, and where to find its answers among its outputs."""

    observe: Observe
    moves_output: int | None  # The index of the one with a number for each move.
    value_output: int | None  # Of the one with a number for each board.
    gives_probabilities: bool  # Whether the numbers of the moves have been through a softmax.


class _Misfit(Exception):
    """The model raised an exception, or gave nothing that we can play by."""


@lru_cache(maxsize=8)
def sample_boards(rules: Rules) -> Integers:
    """From all through some random games, in a random order."""
    games = BatchEnv(_SAMPLE_GAMES, rules=rules)
    step = games.reset(seed=0)
    rng = np.random.default_rng(0)
    boards = []
    for _ in range(_SAMPLE_MOVES):
        boards.append(step.observation.astype(np.int64))
        chances = step.action_mask * (1 + rng.random(step.action_mask.shape))
        step = games.step(chances.argmax(axis=1))
    return rng.permutation(np.concatenate(boards))


def on_encoding(model: ForeignModel, name: str, rules: Rules, encoding: str) -> Fit:
    """For a model that takes the environments' observation, as it is or flattened."""

    def observers(encoding: str) -> list[Observe]:
        return [Encoded(rules, encoding, flat) for flat in (False, True)]

    try:
        return _first_fit(model, rules, observers(encoding))
    except _Misfit as misfit:
        cause = str(misfit)
    other = "planes" if encoding == "counts" else "counts"
    try:
        _first_fit(model, rules, observers(other))
    except _Misfit:
        raise InputError(
            f"{_account(model, name, rules, observers(encoding)[0], cause)} If it has a board "
            "layout of its own, or takes the seat, add observe=MODULE.FUNCTION: "
            "function(boards, seats) gives its input. If it is for other rules, give those"
        ) from None
    raise InputError(
        f"{name} does not take {encoding}, but {other}. Add encoding={other} to its options"
    )


def on_observer(model: ForeignModel, name: str, rules: Rules, observe: Observe) -> Fit:
    try:
        return _first_fit(model, rules, [observe, AsFloats(observe)])
    except _Misfit as misfit:
        raise InputError(_account(model, name, rules, observe, str(misfit))) from None


def _account(model: ForeignModel, name: str, rules: Rules, observe: Observe, cause: str) -> str:
    shapes = batch_shapes(arrays_in(_trial_inputs(observe, rules, 1)))
    return (
        f"{name} must take any number of boards, which it is shown as {shapes}, and give "
        f"(N, {rules.pits}) for the moves or (N) for a value. {model.description} {cause}."
    )


def _first_fit(model: ForeignModel, rules: Rules, observers: list[Observe]) -> Fit:
    """If none fits, it raises the misfit of the last: an earlier one may be only of a type."""
    for observe in observers[:-1]:
        try:
            return _fit(model, rules, observe)
        except _Misfit:
            continue
    return _fit(model, rules, observers[-1])


def _fit(model: ForeignModel, rules: Rules, observe: Observe) -> Fit:
    outputs = _run(model, _trial_inputs(observe, rules, _TRIAL_BOARDS))
    _run(model, _trial_inputs(observe, rules, 1))
    moves_output = value_output = None
    for index, output in enumerate(outputs):
        # An integer is an action that the model has chosen itself.
        if output.shape[:1] != (_TRIAL_BOARDS,) or output.dtype.kind != "f":
            continue
        if moves_output is None and output[0].size == rules.pits:
            moves_output = index
        elif value_output is None and output[0].size == 1:
            value_output = index
    if moves_output is None and value_output is None:
        raise _Misfit(f"It gave {batch_shapes(outputs) or 'nothing'}")
    gives_probabilities = moves_output is not None and _are_probabilities(outputs[moves_output])
    return Fit(observe, moves_output, value_output, gives_probabilities)


def _trial_inputs(observe: Observe, rules: Rules, count: int) -> Inputs:
    return observe(sample_boards(rules)[:count], np.arange(count) % 2)


def _run(model: ForeignModel, inputs: Inputs) -> list[NDArray[Any]]:
    try:
        return model(inputs)
    except Exception as error:  # Whatever the model's library raises.
        cause = " ".join(str(error)[:_LONGEST_CAUSE].split()).rstrip(".")
        raise _Misfit(f"It raised {type(error).__name__}: {cause}") from None


def _are_probabilities(numbers: NDArray[Any]) -> bool:
    totals = numbers.reshape(len(numbers), -1).sum(axis=1)
    return bool((numbers >= 0).all() and np.allclose(totals, 1, atol=0.01))
