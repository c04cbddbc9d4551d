"""Results, as tables for people or JSON for programs."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from typing import Any

from rich import box
from rich.console import Console, ConsoleOptions, RenderResult
from rich.measure import Measurement
from rich.table import Table
from rich.text import Text

from mancala_agents.evaluation.results import Evaluation
from mancala_agents.reports import answers, comparison, estimates, line_breaks, tables
from mancala_agents.storage.records import Forfeit
from mancala_agents.terminal.printing import console, printable, say


@contextmanager
def kept_clear() -> Iterator[None]:
    """Whatever agents print meanwhile goes to standard error, so that only the result is output."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)


def print_faults(forfeits: Iterable[Forfeit]) -> None:
    for each in forfeits:
        say()
        say(tables.fault(each), "red")
        for line in each.traceback.splitlines():
            say(f"  {line}")


def print_json(result: Any) -> None:
    print(json.dumps(result, indent=2))


@dataclass(frozen=True)
class _Cell:
    """In a narrow terminal, Rich alone would fold a long name within a number."""

    text: str

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        return Measurement.get(console, options, Text(self.text))

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Text(line_breaks.wrapped(self.text, options.max_width))


def print_table(title: str, head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, name in enumerate(head):
        table.add_column(printable(name), justify="right" if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*(_Cell(printable(cell)) for cell in row))
    say()
    say(title, "bold")
    console().print(table)


def print_evaluation(result: Evaluation) -> None:
    say(f"{result.agent}, under the rules {result.rules}. Brackets hold 95% intervals.")
    if result.origin:
        say(tables.measured(result.origin))
    for name, origin in result.opponent_origins.items():
        say(tables.measured(origin, name))
    if result.matches:
        say(f"Openings: {result.openings}.")
        if result.move_seconds is not None:
            say(f"Clock: {tables.clock(result.move_seconds)}")
        print_table(*tables.matches(result.matches))
        print_table(*tables.by_seat(result.matches))
        print_notes([answers.of_matches(result.matches)])
    if result.grade:
        print_table(*tables.phases(result.grade))
        if result.grade.blunders:
            print_table(*tables.blunders(result.grade))
    if result.estimated_grade:
        print_notes([estimates.summary(result.estimated_grade)])
    if held := result.against_perfect:
        say()
        say(tables.held(held), "bold")
        if held.slips:
            print_table(*tables.slips(held))
    print_faults(result.first_faults)
    print_notes(result.notes)


def print_comparison(combinations: Sequence[comparison.Combination]) -> None:
    for combination in combinations:
        print_table(*combination.table())
    sets = dict.fromkeys(trial.graded_on for each in combinations for trial in each.trials)
    print_notes([f"Graded on {each}." for each in sets if each])
    print_notes(comparison.cautions(combinations))
    verdict = comparison.verdict(combinations)
    if verdict.text:
        say()
        say(verdict.text, "bold" if verdict.beyond_noise else None)


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say()
        say(note)
