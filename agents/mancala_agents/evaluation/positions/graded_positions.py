"""Choosing the positions that a contest's entrants are graded on."""

import warnings
from collections.abc import Iterable, Sequence

from mancala_agents.arena.games import Entrant
from mancala_agents.arena.programs import WholeGameProgram, cannot
from mancala_agents.evaluation.positions import estimated_sets
from mancala_agents.evaluation.positions.graded_sets import (
    PositionsLike,
    graded_set,
    load_positions,
)
from mancala_agents.solver.limits import unsolvable
from mancala_agents.storage.positions import PositionSet, Use, seen_by, set_name
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules

_BY_VALIDATION = (
    "Graded on the validation set, by which runs choose their best checkpoint. "
    "For a figure to report, grade on the test set."
)


def reported_sets(
    rules: Rules, given: PositionsLike | None, entrants: Sequence[Entrant], *, wanted: bool
) -> tuple[list[PositionSet], list[str]]:
    """`reported_positions`, and the set for an estimated grade where the solver falls short."""
    can_be_asked = any(not isinstance(agent, WholeGameProgram) for _, agent in entrants)
    use: Use = "validation" if given == "validation" else "test"
    estimated = None
    if wanted and can_be_asked and given in (None, use):
        estimated = estimated_sets.estimated_set(rules, use)

    if estimated and unsolvable(rules):
        # Naming a solved set would be an error under these rules, but here it names the estimates.
        solved, notes = reported_positions(rules, None, entrants, wanted=wanted)
        if use == "validation":
            notes.append(_BY_VALIDATION)
    else:
        solved, notes = reported_positions(rules, given, entrants, wanted=wanted)
    if estimated:
        notes += estimated_sets.cautions(rules)
    return [each for each in (solved, estimated) if each], notes


def reported_positions(
    rules: Rules, given: PositionsLike | None, entrants: Sequence[Entrant], *, wanted: bool
) -> tuple[PositionSet | None, list[str]]:
    """The positions to grade on, which are the test set unless others are `given`; and notes.

    If there are none, the last note says why.
    """
    if not wanted:
        if given is not None:
            name = given.name if isinstance(given, PositionSet) else given
            warnings.warn(f"grading is off, so the positions {name} are not used", stacklevel=3)
        return None, ["Not graded: grading was turned off."]

    ungradable = [
        f"Not graded: {cannot(name, 'be given a position')}."
        for name, agent in entrants
        if isinstance(agent, WholeGameProgram)
    ]
    if given is not None:
        if ungradable:
            raise InputError(ungradable[0])
        return _given_positions(rules, given)
    for note in ungradable:
        warnings.warn(note, stacklevel=3)
    if len(ungradable) == len(entrants):
        return None, ungradable

    if reason := unsolvable(rules):
        return None, [*ungradable, f"No exact grade: these rules cannot be solved. {reason}"]
    if solved := graded_set(rules, "test"):
        return solved, ungradable
    return None, ["Not graded: these rules gave no solved position in which the choice matters."]


def _given_positions(rules: Rules, given: PositionsLike) -> tuple[PositionSet, list[str]]:
    solved = load_positions(given, rules)
    if solved.name != set_name(rules, "validation"):
        return solved, []
    return solved, [_BY_VALIDATION]


def fair_sets(
    sets: Iterable[PositionSet], entrants: Sequence[Entrant]
) -> tuple[list[PositionSet], list[str]]:
    """`fair_positions` of each set."""
    kept = []
    notes = []
    for each in sets:
        fair, left_out = fair_positions(each, entrants)
        notes += left_out
        if fair:
            kept.append(fair)
    return kept, notes


def fair_positions(
    solved: PositionSet | None, entrants: Iterable[Entrant]
) -> tuple[PositionSet | None, list[str]]:
    """Those that no entrant was trained on or chosen by, so that all are graded alike."""
    if solved is None:
        return None, []
    arrangements = set(solved.arrangements)
    seen = set()
    seen_by_whom = []
    for name, agent in entrants:
        if shared := arrangements & seen_by(agent):
            seen |= shared
            seen_by_whom.append(name)
    if not seen:
        return solved, []
    fair = solved.without(seen)
    total = len(solved.positions)
    why = f"{' or '.join(seen_by_whom)} was trained on them, or chosen by them"
    if not fair.positions:
        return None, [f"Not graded: all {total:,} positions of {solved.name} are left out. {why}."]
    left_out = total - len(fair.positions)
    return fair, [f"{left_out:,} of the {total:,} positions of {solved.name} are left out: {why}."]
