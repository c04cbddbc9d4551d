"""The part of a report on why an agent errs: its value's error, and its mistakes by kind."""

from typing import NamedTuple

from mancala_agents.evaluation.grading import Grade
from mancala_agents.reports import boards
from mancala_agents.reports.boards import Board
from mancala_agents.reports.tables import TextTable

_UNITS = {"stones": "in stones", "result": "as a result from -1 to 1"}


class Diagnosis(NamedTuple):
    is_estimated: bool
    values: TextTable | None
    kinds: TextTable | None
    boards: list[Board]  # The costliest mistake of each kind.


def diagnosis(grade: Grade, rules: str) -> Diagnosis:
    is_estimated = grade.estimated_by is not None
    examples = [
        boards.mistake(kind, each.example, rules, is_estimated=is_estimated)
        for kind, each in grade.mistakes.items()
        if each.example
    ]
    return Diagnosis(is_estimated, _values(grade), _kinds(grade), examples)


def _values(grade: Grade) -> TextTable | None:
    if grade.value_unit is None:
        return None
    rows = []
    for name, accuracy in {"overall": grade.overall, **grade.phases}.items():
        assert accuracy.value_error and accuracy.value_bias
        rows.append((name, accuracy.value_error.show(".2f"), accuracy.value_bias.show("+.2f")))
    reference = "the search's estimate" if grade.estimated_by else "the true one"
    title = f"The network's value against {reference}, {_UNITS[grade.value_unit]}"
    return TextTable(title, ("phase", "mean error", "bias; above 0 is too hopeful"), rows)


def _kinds(grade: Grade) -> TextTable | None:
    if not grade.mistakes:
        return None
    rows = [
        (kind, f"{each.count:,}", f"{each.share_of_regret:.0%}")
        for kind, each in grade.mistakes.items()
    ]
    if grade.estimated_by:
        head = "kind", "moves", "share of the estimated regret"
        return TextTable("Mistakes by kind, as the search judges them", head, rows)
    return TextTable("Mistakes by kind", ("kind", "moves", "share of the regret"), rows)
