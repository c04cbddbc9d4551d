"""Choosing the positions that a contest's entrants are graded on."""

import warnings
from collections.abc import Iterable, Sequence

from mancala_agents.arena.games import Entrant
from mancala_agents.arena.programs import WholeGameProgram, cannot
from mancala_agents.evaluation.positions.graded_sets import graded_set
from mancala_agents.solver.limits import unsolvable
from mancala_agents.storage import files, positions
from mancala_agents.storage.files import PathLike
from mancala_agents.storage.positions import PositionSet, seen_by
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules


def reported_positions(
    rules: Rules, path: PathLike | None, entrants: Sequence[Entrant] = (), *, wanted: bool
) -> tuple[PositionSet | None, list[str]]:
    """The positions to grade on, or else a note that says why there are none."""
    if not wanted:
        if path is not None:
            warnings.warn(f"grading is off, so the positions {path} are not used", stacklevel=3)
        return None, ["Not graded: grading was turned off."]
    unable = [
        f"Not graded: {cannot(name, 'be given a position')}."
        for name, agent in entrants
        if isinstance(agent, WholeGameProgram)
    ]
    if unable and path is not None:
        raise InputError(unable[0])
    for note in unable:
        warnings.warn(note, stacklevel=3)
    if unable and len(unable) == len(entrants):
        return None, unable
    if path is not None:
        return positions.read(files.user_path(path), rules), []
    if reason := unsolvable(rules):
        return None, [f"Not graded: these rules cannot be solved. {reason}"]
    if solved := graded_set(rules, "test"):
        return solved, unable
    return None, ["Not graded: these rules gave no solved position in which the choice matters."]


def fair_positions(
    solved: PositionSet | None, entrants: Iterable[Entrant]
) -> tuple[PositionSet | None, list[str]]:
    """Those that no entrant was trained on or chosen by, so that all are graded alike."""
    if solved is None:
        return None, []
    every = set(solved.arrangements)
    seen = {name: shared for name, agent in entrants if (shared := every & seen_by(agent))}
    if not seen:
        return solved, []
    fair = solved.without(set().union(*seen.values()))
    total = len(solved.positions)
    why = f"{' or '.join(seen)} was trained on them, or chosen by them"
    if not fair.positions:
        return None, [f"Not graded: all {total:,} positions of {solved.name} are left out. {why}."]
    left_out = total - len(fair.positions)
    return fair, [f"{left_out:,} of the {total:,} positions of {solved.name} are left out: {why}."]
