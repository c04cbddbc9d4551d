"""The reports of an evaluation and of a tournament, each as one self-contained HTML page."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mancala_agents.evaluation.exploit.results import Exploit
from mancala_agents.evaluation.grading import Grade
from mancala_agents.evaluation.results import Evaluation, Origin, Tournament
from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.evaluation.stats.paired import beyond_noise
from mancala_agents.reports import (
    answers,
    boards,
    charts,
    curves,
    exploits,
    history,
    layout,
    progress,
    tables,
)
from mancala_agents.storage.records import Forfeit

_BLUNDERS_AN_ENTRANT, _SLIPS_DRAWN = 2, 4


def write_evaluation_report(path: Path, result: Evaluation) -> None:
    name, held, origin = result.agent, result.against_perfect, result.origin
    grades = {name: result.grade} if result.grade else {}
    origins = {name: origin} if origin else {}
    shared = _shared(result, [name], grades, origins, None)
    facts, learning, opening = {}, None, None
    if origin:
        run = history.of_origin(origin)
        facts = {"Measured": tables.measured(origin), "Training": run.describe()}
        if shared["curves"] and not origin.options:  # Then the agent is what the curves measured.
            learning = progress.of(run.rows, run.samples)
            opening, rest = shared["curves"][0].split(progress.judged_by(run.rows))
            shared["curves"] = [rest] if rest.panels else []
            shared["notes"] = [note for note in result.notes if note != history.no_gain([name])]
    colour = shared["colours"][name]
    scores = [charts.Range(each.opponent, colour, each.score) for each in result.matches]
    layout.write(
        path,
        "evaluation.html",
        title=name,
        learning=learning,
        opening=opening,
        answer=answers.of_matches(result.matches),
        facts=facts | _facts(result, grades),
        grade=result.grade,
        scores=scores and charts.ranges("score against", scores, (0, 1), even=0.5),
        trained=_described(result.opponent_origins),
        matches=[tables.matches(result.matches), tables.by_seat(result.matches)],
        held=held and tables.held(held),
        slips=held and tables.slips(held),
        slip_boards=held
        and [boards.slip(each, result.rules) for each in held.slips[:_SLIPS_DRAWN]],
        exploit=result.exploit and _exploit(result.exploit),
        faults=_faults(result.first_faults),
        grades=result.grade and tables.phases(result.grade),
        **shared,
    )


def write_tournament_report(path: Path, result: Tournament) -> None:
    standings, names = result.standings, [each.agent for each in result.standings]
    grades = {each.agent: each.grade for each in standings if each.grade}
    origins = {each.agent: each.origin for each in standings if each.origin}
    shared = _shared(result, names, grades, origins, _BLUNDERS_AN_ENTRANT)
    colours = shared["colours"]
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
        facts=_facts(result, grades),
        ratings=charts.ranges("Elo, with random at 0", ratings),
        leads=leads and charts.ranges("lead over the next, in Elo", leads, even=0),
        standings=tables.standings(result),
        forfeits=tables.forfeits(standings),
        faults=_faults([fault for each in standings for fault in each.first_faults]),
        trained=_described(origins),
        cross={row: [_cell(result.score(row, column)) for column in names] for row in names},
        matches=[
            table(result.matches, both_names=True) for table in (tables.matches, tables.by_seat)
        ],
        grades=tables.grades(standings),
        **shared,
    )


def _cell(score: Estimate | None) -> tuple[Estimate, int] | None:
    return (score, beyond_noise(score, 0.5)) if score else None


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
            (exploits.verdict(found, each), boards.game(found, each), exploits.moves(found, each))
            for each in exploits.best_games(found)
        ],
        "mistakes": exploits.mistakes(found),
    }


def _faults(forfeits: Sequence[Forfeit]) -> list[tuple[str, str]]:
    return [(tables.fault(each), each.traceback) for each in forfeits]


def _facts(result: Evaluation | Tournament, grades: Mapping[str, Grade]) -> dict[str, str]:
    games = f"Each opening is played from both seats. Openings: {result.openings}."
    facts = {
        "Rules played": result.rules,
        "Games": games * bool(result.matches),
        "Evaluation's seed": str(result.seed),
        "Graded on": "; ".join(sorted({tables.graded_on(grade) for grade in grades.values()})),
    }
    return {name: text for name, text in facts.items() if text}


def _networks(origins: Mapping[str, Origin]) -> dict[str, history.History]:
    """The runs behind the agents, under names that say what their curves measured.

    Validation plays a network alone. Where an agent adds to that, its curve is not the agent's, and
    no point on it is the checkpoint as this page measured it.
    """
    found = {name: history.of_origin(each) for name, each in origins.items() if not each.options}
    drawn = {origins[name].run for name in found}
    for origin in origins.values():
        if origin.run and origin.run not in drawn:
            found[f"{origin.run}, the network alone"] = replace(history.of_origin(origin), steps=-1)
    return found


def _shared(
    result: Evaluation | Tournament,
    names: Sequence[str],
    grades: Mapping[str, Grade],
    origins: Mapping[str, Origin],
    blunders_each: int | None,
) -> dict[str, Any]:
    runs = _networks(origins)
    colours = charts.palette(dict.fromkeys([*names, *runs]))
    return {
        "colours": colours,
        "notes": result.notes,
        "graded": list(grades),
        "phases": {each: charts.phases(each, grades, colours) for each in tables.GRADES if grades},
        "curves": curves.sections({name: [run] for name, run in runs.items()}, colours),
        "blunders": [
            boards.blunder(each, result.rules, name)
            for name, grade in grades.items()
            for each in grade.blunders[:blunders_each]
        ],
    }
