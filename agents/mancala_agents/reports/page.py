"""The reports of an evaluation and of a tournament, each as one self-contained HTML page."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from mancala_agents.evaluation.exploit.results import Exploit
from mancala_agents.evaluation.grading import ESTIMATED_REGRET, Grade
from mancala_agents.evaluation.results import Evaluation, Origin, Tournament
from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.evaluation.stats.paired import beyond_noise
from mancala_agents.reports import (
    answers,
    boards,
    charts,
    curves,
    estimates,
    exploits,
    history,
    layout,
    progress,
    tables,
    why_it_errs,
)
from mancala_agents.storage.records import Forfeit

_BLUNDERS_AN_ENTRANT = 2
_SLIPS_DRAWN = 4


def write_evaluation_report(path: Path, result: Evaluation) -> None:
    name = result.agent
    grades = {name: result.grade} if result.grade else {}
    origins = {name: result.origin} if result.origin else {}
    content = _shared_content(result, [name], grades, origins, blunders_each=None)

    if result.origin:
        run = history.of_origin(result.origin)
        about_the_run = {"Measured": tables.measured(result.origin), "Training": run.describe()}
        content["facts"] = about_the_run | content["facts"]
        # With options, such as a search, the agent is not what its curves measured.
        if content["curves"] and not result.origin.options:
            content |= _opened_by_its_learning(result, run, content["curves"][0])
    if result.grade:
        content["grade"] = result.grade
        content["graded_on"] = tables.graded_on(result.grade)
        content["grades"] = tables.phases(result.grade)
    if result.estimated_grade:
        content["estimated"] = result.estimated_grade
        content["estimated_on"] = estimates.estimated_on(result.estimated_grade)
        content["estimates"] = estimates.phases(result.estimated_grade)
    content["diagnoses"] = [
        why_it_errs.diagnosis(grade, result.rules)
        for grade in (result.grade, result.estimated_grade)
        if grade and (grade.mistakes or grade.value_unit)
    ]
    if result.matches:
        colour = content["colours"][name]
        scores = [charts.Range(each.opponent, colour, each.score) for each in result.matches]
        content["scores"] = charts.ranges("score against", scores, within=(0, 1), even=0.5)
        content["matches"] = [tables.matches(result.matches), tables.by_seat(result.matches)]
    if result.against_perfect:
        drawn = result.against_perfect.slips[:_SLIPS_DRAWN]
        content["held"] = tables.held(result.against_perfect)
        content["slips"] = tables.slips(result.against_perfect)
        content["slip_boards"] = [boards.slip(slip, result.rules) for slip in drawn]
    if result.exploit:
        content["exploit"] = _exploit(result.exploit)
    layout.write(
        path,
        "evaluation.html",
        title=name,
        answer=answers.of_matches(result.matches),
        trained=_described(result.opponent_origins),
        faults=_faults(result.first_faults),
        **content,
    )


def _opened_by_its_learning(
    result: Evaluation, run: history.TrainingHistory, section: curves.CurveSection
) -> dict[str, Any]:
    """The page then begins with whether the run learned, and with the curves that show it."""
    headline, others = section.split(progress.judged_by(run.rows, run.goal))
    said_already = history.no_gain([result.agent])
    return {
        "learning": progress.of(run.rows, run.samples, run.goal),
        "headline_curves": headline,
        "why_regrets_differ": _why_regrets_differ(result.grade or result.estimated_grade, run),
        "curves": [others] if others.panels else [],
        "notes": [note for note in result.notes if note != said_already],
    }


def _why_regrets_differ(grade: Grade | None, run: history.TrainingHistory) -> str:
    """The page shows the grade's regret beside that of validation."""
    if grade is None:
        return ""
    figure = ESTIMATED_REGRET if grade.estimated_by else "regret"
    if figure not in progress.judged_by(run.rows, run.goal) or figure not in run.measured:
        return ""
    validated = run.samples.of_row(run.measured).get(figure)
    if validated and validated.on == grade.regrets.on:
        return ""
    return (
        "Regret compares only within one set of positions. The curve and the opening sentence are "
        f"on those of validation, where this checkpoint has {run.measured[figure]:.2f}."
    )


def write_tournament_report(path: Path, result: Tournament) -> None:
    standings = result.standings
    names = [each.agent for each in standings]
    grades = {each.agent: each.grade for each in standings if each.grade}
    origins = {each.agent: each.origin for each in standings if each.origin}
    content = _shared_content(result, names, grades, origins, blunders_each=_BLUNDERS_AN_ENTRANT)
    colours = content["colours"]
    ratings = [
        charts.Range(each.agent, colours[each.agent], Estimate(each.elo.value, None, None))
        for each in standings
    ]
    leads = [
        charts.Range(each.agent, colours[each.agent], each.lead) for each in standings if each.lead
    ]
    layout.write(
        path,
        "tournament.html",
        title="Tournament",
        answer=answers.of_tournament(result),
        ratings=charts.ranges("Elo, with random at 0", ratings),
        leads=charts.ranges("lead over the next, in Elo", leads, even=0) if leads else None,
        standings=tables.standings(result),
        forfeits=tables.forfeits(standings),
        faults=_faults([fault for each in standings for fault in each.first_faults]),
        trained=_described(origins),
        cross={row: [_cell(result.score(row, column)) for column in names] for row in names},
        matches=[
            tables.matches(result.matches, both_names=True),
            tables.by_seat(result.matches, both_names=True),
        ],
        grades=tables.grades(standings),
        estimates=estimates.of_entrants(standings),
        **content,
    )


class _Cell(NamedTuple):
    """Of the cross-table."""

    score: Estimate
    colour: str | None  # Blue if ahead and orange if behind, and darker for a larger lead.


def _cell(score: Estimate | None) -> _Cell | None:
    if score is None:
        return None
    side = beyond_noise(score, even=0.5)
    if side == 0:
        return _Cell(score, colour=None)
    hue = 212 if side > 0 else 28
    lightness = 92 - 54 * abs(score.value - 0.5)
    return _Cell(score, f"hsl({hue} 75% {lightness:.0f}%)")


def _described(origins: Mapping[str, Origin]) -> dict[str, str]:
    return {
        name: f"{tables.measured(origin)} {history.of_origin(origin).describe()}"
        for name, origin in origins.items()
    }


def _exploit(found: Exploit) -> dict[str, Any]:
    return {
        "findings": exploits.findings(found),
        "notes": found.notes,
        "summary": exploits.summary(found),
        "games": [
            {
                "verdict": exploits.verdict(found, each),
                "boards": boards.game(found, each),
                "costs": exploits.why_costs_differ(found, each),
                "moves": exploits.moves(found, each),
            }
            for each in exploits.best_games(found)
        ],
        "mistakes": exploits.mistakes(found),
    }


def _faults(forfeits: Sequence[Forfeit]) -> list[tuple[str, str]]:
    return [(tables.fault(each), each.traceback) for each in forfeits]


def _facts(result: Evaluation | Tournament, grades: Mapping[str, Grade]) -> dict[str, str]:
    facts = {"Rules played": result.rules}
    if result.matches:
        facts["Games"] = f"Each opening is played from both seats. Openings: {result.openings}."
        facts["Clock"] = tables.clock(result.move_seconds)
    facts["Evaluation's seed"] = str(result.seed)
    if grades:
        sets = {tables.graded_on(grade) for grade in grades.values()}
        facts["Graded on"] = "; ".join(sorted(sets))
    return facts


def _networks(origins: Mapping[str, Origin]) -> dict[str, history.TrainingHistory]:
    """The runs behind the agents, under names that say what their curves measured.

    Validation plays a network alone. Where an agent adds to that, its curve is not the agent's, and
    no point on it is the checkpoint as this page measured it.
    """
    found = {name: history.of_origin(each) for name, each in origins.items() if not each.options}
    drawn = {origins[name].run for name in found}
    for origin in origins.values():
        if origin.run and origin.run not in drawn:
            with_no_ring = replace(history.of_origin(origin), steps=-1)  # No row has that step.
            found[f"{origin.run}, the network alone"] = with_no_ring
    return found


def _shared_content(
    result: Evaluation | Tournament,
    names: Sequence[str],
    grades: Mapping[str, Grade],
    origins: Mapping[str, Origin],
    blunders_each: int | None,
) -> dict[str, Any]:
    """What the macros of parts.html read, on both kinds of page."""
    runs = _networks(origins)
    colours = charts.palette(dict.fromkeys([*names, *runs]))
    return {
        "colours": colours,
        "notes": result.notes,
        "facts": _facts(result, grades),
        "graded": list(grades),
        "phases": {each: charts.phases(each, grades, colours) for each in tables.GRADES if grades},
        "curves": curves.sections({name: [run] for name, run in runs.items()}, colours),
        "blunders": [
            boards.blunder(each, result.rules, name)
            for name, grade in grades.items()
            for each in grade.blunders[:blunders_each]
        ],
    }
