"""The reports of an evaluation and of a tournament, each as one self-contained HTML page."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mancala_agents.evaluation.grading import Grade
from mancala_agents.evaluation.results import Evaluation, Tournament
from mancala_agents.reports import charts, curves, exploits, history, layout, tables
from mancala_agents.reports.history import History
from mancala_agents.storage.records import Forfeit
from mancala_env import State

_BLUNDERS_AN_ENTRANT = 2


def write_evaluation_report(path: Path, result: Evaluation) -> None:
    name, held, exploit = result.agent, result.against_perfect, result.exploit
    colours = charts.palette([name])
    grades = {name: result.grade} if result.grade else {}
    histories, facts = {}, {}
    if result.origin:
        histories[name] = history.of_origin(result.origin)
        facts = {"Measured": tables.measured(result.origin), "Training": histories[name].describe()}
    scores = [charts.Range(each.opponent, colours[name], each.score) for each in result.matches]
    layout.write(
        path,
        "contest.html",
        title=name,
        facts=facts | _facts(result, grades),
        headline=result.grade and result.grade.overall,
        ranges=scores and charts.ranges("score against", scores, (0, 1), even=0.5),
        results=[tables.matches(result.matches), tables.by_seat(result.matches)],
        held=held and tables.held(held),
        slips=held and held.slips and tables.slips(held),
        exploit=exploit
        and {
            "verdicts": exploits.verdicts(exploit),
            "tables": [exploits.summary(exploit), exploits.mistakes(exploit)],
        },
        faults=_faults(result.first_faults),
        phase_table=result.grade and tables.phases(result.grade),
        **_shared(result, colours, grades, histories, None),
    )


def write_tournament_report(path: Path, result: Tournament) -> None:
    colours = charts.palette(each.agent for each in result.standings)
    grades = {each.agent: each.grade for each in result.standings if each.grade}
    origins = {each.agent: each.origin for each in result.standings if each.origin}
    histories = {name: history.of_origin(origin) for name, origin in origins.items()}
    ratings = [charts.Range(each.agent, colours[each.agent], each.elo) for each in result.standings]
    scores = {(match.opponent, match.agent): 1 - match.score.value for match in result.matches}
    scores |= {(match.agent, match.opponent): match.score.value for match in result.matches}
    layout.write(
        path,
        "contest.html",
        title="Tournament",
        facts=_facts(result, grades),
        ranges=charts.ranges("Elo, with random at 0", ratings),
        faults=_faults([fault for each in result.standings for fault in each.first_faults]),
        standings=tables.standings(result),
        trained={
            name: f"{tables.measured(origin)} {histories[name].describe()}"
            for name, origin in origins.items()
        },
        cross={row: [scores.get((row, column)) for column in colours] for row in colours},
        results=[
            table(result.matches, both_names=True) for table in (tables.matches, tables.by_seat)
        ],
        **_shared(result, colours, grades, histories, _BLUNDERS_AN_ENTRANT),
    )


def _faults(forfeits: Sequence[Forfeit]) -> list[tuple[str, str]]:
    return [(tables.fault(each), each.traceback) for each in forfeits]


def _facts(result: Evaluation | Tournament, grades: Mapping[str, Grade]) -> dict[str, str]:
    sets = {tables.graded_on(grade) for grade in grades.values()}
    return {
        "Rules played": result.rules,
        "Games": f"Each opening is played from both seats. Openings: {result.openings}.",
        "Evaluation's seed": str(result.seed),
        "Graded on": "; ".join(sorted(sets)) or "Not graded.",
    }


def _shared(
    result: Evaluation | Tournament,
    colours: Mapping[str, str],
    grades: Mapping[str, Grade],
    histories: Mapping[str, History],
    blunders_each: int | None,
) -> dict[str, Any]:
    return {
        "colours": colours,
        "notes": result.notes,
        "phases": {each: charts.phases(each, grades, colours) for each in tables.GRADES if grades},
        "curves": curves.sections({name: [run] for name, run in histories.items()}, colours),
        "blunders": [
            (name, each, layout.board(State.parse(each.position, result.rules), each.played_bin))
            for name, grade in grades.items()
            for each in grade.blunders[:blunders_each]
        ],
    }
