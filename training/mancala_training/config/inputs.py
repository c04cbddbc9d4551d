"""Loading all that a config refers to, so that a mistake shows before any work starts."""

import inspect
import warnings
from dataclasses import dataclass

from mancala_agents import extras, user_code
from mancala_agents.evaluation.contest import entrants_of
from mancala_agents.evaluation.match import Entrant
from mancala_agents.evaluation.sampling import graded_set
from mancala_agents.network.checkpoint import SavedNetwork
from mancala_agents.network.forward import Architecture
from mancala_agents.storage import positions
from mancala_agents.storage.files import user_path
from mancala_agents.storage.positions import PositionSet
from mancala_env.errors import InputError, suggestion
from mancala_env.game.starts import as_starts
from mancala_env.game.state import State, mover_view
from mancala_training.config import start
from mancala_training.config.algorithms import USERS
from mancala_training.config.schema import Config


@dataclass(frozen=True)
class Inputs:
    """Self-contained, so that it can travel to a machine that has none of the files."""

    architecture: Architecture
    start: "SavedNetwork | None"
    head_start: int  # See `start.Start`.
    starts: tuple[State, ...] | None
    benchmarks: list[Entrant]
    scripted: list[Entrant]
    validation: PositionSet | None


def load_inputs(config: Config, *, resuming: bool = False, grade: bool = True) -> Inputs:
    """A resumed run has its own copy of its starts, and no more use for `start_from`."""
    extras.require("train")
    rules, network = config.rules, config.network
    if network.factory:
        _check_network(config, network.factory)
    if config.algorithm.startswith(USERS):
        _check_learner(config)
    first = None if resuming else start.load(config)
    return Inputs(
        config.architecture,
        first.network if first else None,
        first.head_start if first else 0,
        None if resuming else _starts(config),
        entrants_of(config.evaluation.against, rules),
        entrants_of(config.ppo.scripted_opponents if config.algorithm == "ppo" else [], rules),
        _validation(config, grade),  # Last, since a set may have to be made first.
    )


def _validation(config: Config, grade: bool) -> PositionSet | None:
    path = config.evaluation.positions
    if grade and path:
        return positions.read(user_path(path), config.rules)
    if path:
        warnings.warn("evaluation.positions will do nothing: grading is off", stacklevel=3)
    return graded_set(config.rules, "validation") if grade else None


def _starts(config: Config) -> tuple[State, ...] | None:
    if config.starts is None:
        return None
    starts, held_out = as_starts(config.starts, config.rules), positions.held_out(config.rules)
    if seen := sum(positions.pits_of(list(mover_view(each))) in held_out for each in starts):
        warnings.warn(
            f"{seen:,} of the {len(starts):,} starts are in the shipped test or validation sets, "
            "so grades on those sets will flatter this run",
            stacklevel=3,
        )
    return starts


def _check_network(config: Config, factory: str) -> None:
    import torch

    from mancala_agents.network.user_network import new_module

    with torch.random.fork_rng(devices=[]):
        first, second = (new_module(factory, config.rules) for _ in range(2))
    if not any(each.requires_grad for each in first.parameters()):
        raise InputError(f"the network of {factory} has no parameters to learn")
    theirs = set(second.parameters())
    if any(each.requires_grad and each in theirs for each in first.parameters()):
        raise InputError(f"{factory} must build a new module at each call, to hold a copy")


def _check_learner(config: Config) -> None:
    factory = user_code.find(config.algorithm.removeprefix(USERS))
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


def pick_device(config: Config) -> str:
    import torch

    if config.device == "cpu" or not torch.cuda.is_available():
        if config.device == "cuda":
            raise InputError("device is cuda, but torch finds no GPU; use --set device=cpu")
        return "cpu"
    # PPO's small batches would spend longer travelling to a GPU than they save there.
    return "cpu" if (config.device, config.algorithm) == ("auto", "ppo") else "cuda"
