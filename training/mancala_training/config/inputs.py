"""Loading all that a config refers to, so that a mistake shows before any work starts."""

import json
import math
import warnings
from dataclasses import dataclass, replace

from mancala_agents import extras
from mancala_agents.evaluation.entrants import entrants_of, read_all
from mancala_agents.evaluation.match import Entrant
from mancala_agents.evaluation.positions import graded_sets
from mancala_agents.evaluation.positions.estimated_sets import estimated_set
from mancala_agents.network.checkpoint import Checkpoint, SavedNetwork
from mancala_agents.storage import positions
from mancala_agents.storage.files import user_path
from mancala_agents.storage.positions import Pits, PositionSet
from mancala_env.errors import InputError
from mancala_env.game.starts import as_starts
from mancala_env.game.state import State
from mancala_training.config import digests, gpus, start
from mancala_training.config.digests import Digests
from mancala_training.config.network import AnyArchitecture
from mancala_training.config.schema import Config

# The length of the list that games draw their starts from, under `starts_share`.
_FEWEST_STARTS = 1000  # So that the share holds to a thousandth.
_MOST_STARTS = 1_000_000


@dataclass(frozen=True)
class Inputs:
    """Self-contained, so that it can travel to a machine that has none of the files."""

    architecture: AnyArchitecture
    start: "SavedNetwork | None"
    head_start: int  # See `start.StartingNetwork`.
    pretrained: Checkpoint | None  # What `start_from: pretrained` stands for. The run keeps a copy.
    starts: tuple[State, ...] | None
    benchmarks: list[Entrant]  # The opponents in validation.
    scripted: list[Entrant]  # The opponents in training.
    validation: PositionSet | None
    estimated_validation: PositionSet | None  # For an estimated grade, beyond the solver's reach.
    held_out: frozenset[Pits]  # Graded positions, which some learners must not learn from.
    seen: frozenset[Pits]  # With `trained_on`, as in `Checkpoint`.
    trained_on: frozenset[Pits]
    digests: Digests
    digests_of_0_2: Digests  # Only for checking the runs of that release, and never stored.

    def changed_since(self, stored: Digests) -> list[str]:
        """The names of the inputs that are not as they were when a run stored these digests."""
        return digests.changed(stored, self.digests | self.digests_of_0_2)

    def with_starts(self, config: Config, starts: tuple[State, ...]) -> "Inputs":
        begun = positions.arrangements(starts)
        return replace(
            self,
            starts=starts,
            seen=self.seen | begun,
            trained_on=self.trained_on | begun,
            digests=self.digests | digests.of_starts(config, starts),
        )

    def with_share(self, config: Config) -> "Inputs":
        """Every learner draws evenly from `starts`, so the usual start joins them, repeated."""
        share = config.starts_share
        if not self.starts or share == 1:
            return self
        if share == 0:
            return replace(self, starts=None)
        starts = self.starts * math.ceil(_FEWEST_STARTS * share / len(self.starts))
        total = round(len(starts) / share)
        if total > _MOST_STARTS:
            raise InputError(
                f"with {len(starts):,} starts, starts_share must be at least "
                f"{min(len(starts) / _MOST_STARTS, 1):.2g}"
            )
        usual_starts = (State.initial(config.rules),) * (total - len(starts))
        return replace(self, starts=starts + usual_starts)


def load_inputs(
    config: Config, *, resuming: bool = False, grade: bool = True, stored: Checkpoint | None = None
) -> Inputs:
    """A resumed run has its own copy of its starts, and no more use for `start_from`.

    `stored` is what `pretrained` stood for when the work began.
    """
    extras.require("train")
    rules, settings, factory = config.rules, config.settings, config.network.factory
    found = digests.of_code(config)  # Before that code runs, and changes any value that it reads.
    if factory:
        found |= digests.of_layers(factory, _checked_network(config, factory))
    settings.check_code(config)

    first = None if resuming else start.load(config, stored)
    if first:
        found |= first.digests
    starts = None if resuming or config.starts is None else as_starts(config.starts, rules)

    benchmarks = entrants_of(read_all(config.evaluation.against), rules)
    scripted_specs = [spec for specs in settings.opponents().values() for spec in specs]
    scripted = entrants_of(read_all(scripted_specs), rules)
    specs_by_key = settings.opponents() | {"evaluation.against": config.evaluation.against}
    for key, specs in specs_by_key.items():
        found |= digests.of_agents(key, specs)

    validation = _named_positions(config, grade)
    estimated_validation = None
    chosen_by: frozenset[Pits] = frozenset()
    if validation:
        chosen_by = frozenset(validation.arrangements)
        name = f"evaluation.positions {config.evaluation.positions}"
        found[name] = digests.of_text(json.dumps(validation.positions))
    elif grade:  # Last, since the set may have to be made first.
        validation = graded_sets.graded_set(rules, "validation")
        estimated_validation = estimated_set(rules, "validation")

    inputs = Inputs(
        architecture=config.architecture,
        start=first.network if first else None,
        head_start=first.head_start if first and settings.CONTINUES_SCHEDULE else 0,
        pretrained=first.pretrained if first else None,
        starts=None,
        benchmarks=benchmarks,
        scripted=scripted,
        validation=validation,
        estimated_validation=estimated_validation,
        held_out=chosen_by | _held_out(config, grade),
        seen=chosen_by | (first.seen if first else frozenset()),
        trained_on=first.trained_on if first else frozenset(),
        digests=found,
        digests_of_0_2=digests.as_of_0_2(config, specs_by_key),
    )
    return inputs.with_starts(config, starts) if starts else inputs


def _named_positions(config: Config, grade: bool) -> PositionSet | None:
    path = config.evaluation.positions
    if not path:
        return None
    if not grade:
        warnings.warn("evaluation.positions will do nothing: grading is off", stacklevel=3)
        return None
    return positions.read(user_path(path), config.rules)


def _held_out(config: Config, grade: bool) -> frozenset[Pits]:
    """The test and validation positions. Only a graded run makes the sets that are missing."""
    sets_of = graded_sets.held_out if grade else positions.held_out
    return frozenset().union(*map(sets_of, config.settings.held_out_rules(config.rules)))


def _checked_network(config: Config, factory: str) -> object:
    import torch

    from mancala_agents.network.user_network import new_module

    with torch.random.fork_rng(devices=[]):
        first, second = (new_module(factory, config.rules) for _ in range(2))
    if not any(each.requires_grad for each in first.parameters()):
        raise InputError(f"the network of {factory} has no parameters to learn")
    shared = set(first.parameters()) & set(second.parameters())
    if any(each.requires_grad for each in shared):
        raise InputError(f"{factory} must build a new module at each call, to hold a copy")
    return first


def pick_device(config: Config) -> str:
    if config.device == "cpu" or (config.device == "auto" and not config.settings.GAINS_FROM_GPU):
        return "cpu"
    if 0 in gpus.usable():  # The one that torch means by "cuda".
        return "cuda"
    if config.device == "cuda":
        raise InputError(
            "device is cuda, but torch finds no GPU, or has no code for the first that it finds; "
            "install a build of torch for it, or use --set device=cpu"
        )
    return "cpu"
