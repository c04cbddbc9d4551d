"""The sets that agents are graded on: those that ship, and those made on first need."""

import json
import os
from pathlib import Path
from typing import TypeAlias, cast, get_args

from mancala_agents.evaluation.positions.estimated_sets import estimated_set
from mancala_agents.evaluation.positions.sampling import grow
from mancala_agents.solver import labels
from mancala_agents.solver.limits import DEFAULT_MEMORY_MB, require_solvable, unsolvable
from mancala_agents.storage import cache, datasets, files, positions
from mancala_agents.storage.positions import Pits, PositionSet, Use
from mancala_env.errors import InputError, shown
from mancala_env.game.rules import Rules, RulesLike, as_rules, source_digest, total_stones

PositionsLike: TypeAlias = files.PathLike | PositionSet
HARD = "hard"
OWN = "own"  # In place of a set: the positions of the graded agent's own games.

# Of the sets that do not ship:
_SIZES: dict[Use, int] = {"test": 1000, "validation": 500}
_SEEDS: dict[Use, int] = {"test": 0, "validation": 1}

_RECIPE = 2  # In the names of cached sets. Raise it when the same seed gives other positions.
_DRAWS_ON_NEED = 8  # Candidates for each position wanted, after which a smaller set has to do.


def load_positions(source: PositionsLike, rules: RulesLike = None) -> PositionSet:
    """Solved positions: the "test", "validation" or "hard" set for the rules, or those in a file.

    That is a set that `mancala positions` made, or a data set with values.
    The result has `boards`, of shape `(N, 2 * pits + 2)` with the mover's side first, and `values`,
    of shape `(N, pits)`: the mover's final margin after each action, or NaN where it is illegal.
    A set that does not ship is made on first need, which can take a minute.
    """
    if source == OWN:
        raise InputError('the positions "own" come from an agent, so only evaluate takes them')
    rules = as_rules(rules_stated_by(source) if rules is None else rules)
    require_solvable(rules)
    file = file_of(source)
    if isinstance(source, PositionSet):
        found = source
    elif source == HARD:
        return _hard_set(rules)
    elif file is None:
        return _named_set(rules, cast(Use, source))
    elif datasets.is_data_set(file):
        found = datasets.solved_positions(file)
    else:
        return positions.read(file, rules)
    if found.rules != rules:
        raise InputError(
            f"the positions {found.name} are solved for {found.rules}, not for {rules}"
        )
    if not found.positions:
        raise InputError(f"the set {found.name} holds no positions")
    return found


def file_of(source: PositionsLike | None) -> Path | None:
    """The name of a set wins over a file of that name, which is then `./test`."""
    if source is None or isinstance(source, PositionSet):
        return None
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            'positions must be "test", "validation", "hard", "own", a file, or what '
            f"load_positions returns, not {shown(source)}"
        )
    return None if source in (*get_args(Use), HARD, OWN) else files.user_path(source)


def rules_stated_by(source: PositionsLike | None) -> Rules | None:
    if isinstance(source, PositionSet):
        return source.rules
    file = file_of(source)
    if file and datasets.is_data_set(file):
        return datasets.rules_of(file)
    return positions.stated_rules(file)


def _named_set(rules: Rules, use: Use) -> PositionSet:
    if found := graded_set(rules, use):
        return found
    raise InputError(f"the rules {rules} gave no {use} position in which the choice matters")


def _hard_set(rules: Rules) -> PositionSet:
    if found := positions.shipped(rules, "hard"):
        return found
    raise InputError(f"there is a hard set only for the standard game, {Rules()}, not for {rules}")


def graded_set(rules: Rules, use: Use) -> PositionSet | None:
    """The shipped set, or else one that is made once and cached. None if there can be none."""
    if unsolvable(rules):
        return None
    found = positions.shipped(rules, use) or _made_on_need(rules, use)
    return found if found.positions else None


def held_out(rules: Rules) -> frozenset[Pits]:
    """The arrangements that nothing may learn from, because agents are graded on them."""
    own = [graded_set(rules, use) for use in get_args(Use)]
    own += [estimated_set(rules, use) for use in get_args(Use)]
    return positions.held_out(rules).union(*(each.arrangements for each in own if each))


def kept_from_new_sets(rules: Rules) -> frozenset[Pits]:
    """The arrangements that a new set to learn from must leave out.

    That is `held_out`, except on a board so tiny that the test and validation sets hold every
    position there is. Then it is only the test set, or nothing would be left.
    """
    test = graded_set(rules, "test")
    validation = graded_set(rules, "validation")
    if test and validation:
        ran_out = len(validation.positions) < _SIZES["validation"]
        if ran_out and validation.limit == total_stones(rules):
            return frozenset(test.arrangements)
    return held_out(rules)


def _made_on_need(rules: Rules, use: Use) -> PositionSet:
    count = _SIZES[use]
    label = positions.set_name(rules, use)
    limit = labels.default_max_stones(rules, DEFAULT_MEMORY_MB)
    made = PositionSet(label, rules, seed=_SEEDS[use], limit=limit, part=use)
    name = f"positions-v{_RECIPE}-{label}-{source_digest(rules)}.bin"
    with cache.turn(name):
        if stored := cache.read(name):
            made.positions = json.loads(stored)
            return made
        for _ in grow(made, count, seen=set(), memory_mb=DEFAULT_MEMORY_MB, executor=None):
            if made.drawn >= _DRAWS_ON_NEED * count:
                break
        labels.forget_table()  # Whatever needed the set has better uses for the memory.
        cache.write(name, json.dumps(made.positions).encode())
    return made
