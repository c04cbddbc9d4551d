"""Two agents, played against each other until it is clear which is better."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from numbers import Real
from pathlib import Path
from typing import NamedTuple, cast

from mancala_agents.arena.games import Entrant, Played
from mancala_agents.arena.isolated import Isolated, in_batches
from mancala_agents.arena.programs import WholeGameProgram
from mancala_agents.evaluation import grading, model_calls
from mancala_agents.evaluation.comparison import Comparison
from mancala_agents.evaluation.cores import fresh_copies, run_on_cores
from mancala_agents.evaluation.entrants import Agents, read_one
from mancala_agents.evaluation.grading import Grade
from mancala_agents.evaluation.match import Match, first_faults
from mancala_agents.evaluation.openings import balanced
from mancala_agents.evaluation.outputs import checked_outputs, games_to_record
from mancala_agents.evaluation.positions import graded_sets
from mancala_agents.evaluation.positions.graded_positions import fair_sets, reported_sets
from mancala_agents.evaluation.positions.graded_sets import PositionsLike
from mancala_agents.evaluation.results import Unfinished
from mancala_agents.evaluation.sequential_match import SequentialMatch, Sharing, score_of
from mancala_agents.evaluation.stats import paired, sequential
from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.players import specs
from mancala_agents.players.info import AgentInfo, Code, rules_for
from mancala_agents.players.isolation import isolated
from mancala_agents.players.text_agent import TextAgent
from mancala_agents.storage import records
from mancala_agents.storage.files import PathLike
from mancala_agents.storage.positions import PositionSet
from mancala_agents.tasks.contest import Contest, fault_notes, set_up
from mancala_env.agent import Agent
from mancala_env.compiled import threads
from mancala_env.errors import Fault, InputError, shown
from mancala_env.game.rules import Rules, RulesLike
from mancala_env.game.starts import StartsLike

MOST_GAMES = 2 * balanced.COUNT


class _Graded(NamedTuple):
    """One agent's grade on each set, as far as it came."""

    grades: list[Grade]
    notes: list[str]


def compare(
    new: Agents,
    old: Agents,
    rules: RulesLike = None,
    games: int = MOST_GAMES,
    within: float = 0.02,
    seed: int = 0,
    *,
    opening_moves: int | None = None,
    starts: StartsLike | None = None,
    positions: PositionsLike | None = None,
    grade: bool = True,
    move_seconds: float | None = None,
    record: PathLike | None = None,
) -> Comparison:
    """Play pairs of games until `new` is clearly "better" than `old`, "worse" or "equal".

    That is the result's `verdict`, which is "undecided" if the games run out first. Equal players
    are called better or worse at most 5% of the time, however many games are allowed.
    Ctrl-C raises a `KeyboardInterrupt` with the comparison so far as its `result`.

    games: the most to play.
    within: players are equal once the score is known to be this near to 0.5.
    opening_moves, starts: as for `evaluate`. With neither, the openings are the balanced ones.
    positions, grade: as for `evaluate`. The result's `regret` is the difference of the two grades.
    move_seconds: the time for a move. A late move forfeits its game.
    record: a file to append the games to.
    """
    # 1. Check all that was asked for, before any work.
    if not (isinstance(within, Real) and 0 <= within < 0.5):
        raise InputError(f"within must be at least 0 and below 0.5, not {shown(within)}")
    agents = [read_one(new), read_one(old)]
    rules_given = rules is not None
    rules = rules_for(agents, rules, graded_sets.rules_stated_by(positions), starts)
    _, record = checked_outputs(None, record, agents, starts, graded_sets.file_of(positions))
    if starts is None and opening_moves is None:
        starts = _usual_starts(agents, rules)
    contest = set_up(
        agents,
        rules,
        rules_given=rules_given,
        games=games,
        seed=seed,
        opening_moves=opening_moves,
        starts=starts,
        move_seconds=move_seconds,
        other_terms=("compare", within, grade),
    )

    # 2. Play and grade.
    within = float(within)
    names = contest.entrants[0].name, contest.entrants[1].name
    keep = partial(_keep, record, names, agents)
    ongoing = SequentialMatch(
        names, contest.openings.states, contest.seed, contest.referee, within, keep
    )
    grades: dict[str, _Graded] = {}
    stopped = False
    try:
        with contest.closing():
            contest.load()
            sets, notes = reported_sets(rules, positions, contest.entrants, wanted=grade)
            sets, left_out = fair_sets(sets, contest.entrants)
            notes += left_out + contest.notes()
            _announce_calls(contest, sets)
            sides, sharing = _sides_and_sharing(contest)
            ongoing.play(sides, sharing)
            if sets:
                grades = _grades(contest, sides, sets, in_workers=sharing is not Sharing.NONE)
    except KeyboardInterrupt:
        if ongoing.match() is None:
            raise
        stopped = True
        notes.append("Stopped early, so there are no grades. The score's interval still holds.")

    # 3. Sum up.
    match = ongoing.match()
    assert match
    result = _summed_up(contest, match, within, grades, notes)
    if stopped:
        raise Unfinished(result)
    return result


def _usual_starts(agents: Sequence[AgentInfo], rules: Rules) -> StartsLike | None:
    """None leaves the openings as they are in other matches."""
    if any(agent.whole_games_only for agent in agents):
        return None
    return balanced.balanced_openings(rules) or None


def _keep(
    record: Path | None, names: Sequence[str], agents: Sequence[AgentInfo], games: Played
) -> None:
    if record:
        records.append(record, games_to_record(games.records(names), *agents))


def _announce_calls(contest: Contest, sets: list[PositionSet]) -> None:
    """For the most games, since nobody knows yet how few will do."""
    openings = contest.openings.states
    positions = sum(len(each.positions) for each in sets)
    for entrant in contest.entrants:
        model_calls.announce(entrant, 2 * len(openings), openings, positions, may_stop_early=True)


def _sides_and_sharing(contest: Contest) -> tuple[list[Entrant], Sharing]:
    """The entrants as they will play, and how their games are shared among the cores."""
    entrants = contest.entrants
    takes_batches = all(in_batches(agent) is not None for _, agent in entrants)
    if contest.referee.seconds:
        takes_batches = False
    if takes_batches and all(info.code is Code.OURS for info in contest.agents):
        return entrants, Sharing.NONE  # Our own agents share a batch among the cores themselves.
    if threads.count() == 1:
        return entrants, Sharing.NONE

    sides = []
    for entrant, info in zip(entrants, contest.agents, strict=True):
        agent = _for_workers(entrant, info, contest.rules)
        if agent is None:
            return entrants, Sharing.NONE
        sides.append(Entrant(entrant.name, agent))
    for _, agent in entrants:
        if isinstance(agent, Isolated):
            agent.close()  # Each worker starts its own.
    return sides, Sharing.ROUNDS if takes_batches else Sharing.PAIRS


def _for_workers(entrant: Entrant, info: AgentInfo, rules: Rules) -> Agent | None:
    """None if it stays here: a user's object, or a language model, whose calls may cost money."""
    if isinstance(entrant.agent, Isolated) or info.code is Code.OURS:
        return entrant.agent
    if not info.is_foreign or isinstance(entrant.agent, TextAgent):
        return None
    return cast(Agent | None, isolated(specs.read(info, entrant.name), rules))


def _grades(
    contest: Contest, sides: Sequence[Entrant], sets: list[PositionSet], *, in_workers: bool
) -> dict[str, _Graded]:
    """By name. They are graded on as many cores as they played on."""
    asked = [side for side in sides if not isinstance(side.agent, WholeGameProgram)]
    jobs = [partial(_grade, side, sets, contest.seed, contest.referee.seconds) for side in asked]
    if in_workers:
        found = dict(run_on_cores(jobs, contest.rules))
    else:
        found = {place: job() for place, job in enumerate(jobs)}
    return {side.name: found[place] for place, side in enumerate(asked)}


def _grade(side: Entrant, sets: list[PositionSet], seed: int, seconds: float | None) -> _Graded:
    """A late move ends the grading, and a note says so. The verdict still counts."""
    grades = []
    notes = []
    try:
        with fresh_copies([side]) as (own,):
            for positions in sets:
                grades.append(grading.grade(own, positions, seed, seconds=seconds))
    except Fault as fault:
        if fault.kind != "late":
            raise
        notes.append(f"The grading of {side.name} was cut short: {fault}.")
    return _Graded(grades, notes + grading.notes(side.name, grades))


def _regret_difference(grades: dict[str, Grade]) -> paired.Difference | None:
    if len(grades) < 2:
        return None
    new, old = grades.values()
    return paired.difference(new.regrets, old.regrets)


def _summed_up(
    contest: Contest,
    match: Match,
    within: float,
    graded: dict[str, _Graded],
    first_notes: list[str],
) -> Comparison:
    new, old = match.names
    forfeits = [match.played.forfeits_of(side) for side in (0, 1)]
    notes = first_notes + match.notes()
    for name, lost in zip(match.names, forfeits, strict=True):
        notes += fault_notes(name, lost)
    exact: dict[str, Grade] = {}
    estimated: dict[str, Grade] = {}
    for name, found in graded.items():
        notes += found.notes
        for grade in found.grades:
            by_name = estimated if grade.estimated_by else exact
            by_name[name] = grade

    score = score_of(match)
    figures = match.result()
    origins = zip(match.names, contest.origins, strict=True)
    return Comparison(
        new=new,
        old=old,
        verdict=sequential.verdict(score, within),
        games=figures.games,
        score=score,
        within=within,
        regret=_regret_difference(exact),
        estimated_regret=_regret_difference(estimated),
        match=replace(figures, score=score, margin=Estimate(figures.margin.value, None, None)),
        grades=exact,
        estimated_grades=estimated,
        origins={name: origin for name, origin in origins if origin},
        rules=str(contest.rules),
        seed=contest.seed,
        openings=contest.openings.description(figures.games // 2),
        first_faults=[first for lost in forfeits for first in first_faults(lost)],
        notes=list(dict.fromkeys(notes)),
    )
