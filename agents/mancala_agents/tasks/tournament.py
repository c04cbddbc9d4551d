"""A round robin, with Elo ratings."""

from collections import defaultdict
from concurrent.futures import Executor
from itertools import pairwise

from mancala_agents.evaluation import grading, model_calls
from mancala_agents.evaluation.entrants import Agents, named
from mancala_agents.evaluation.grading import Grade
from mancala_agents.evaluation.match import Match, counted_faults, first_faults
from mancala_agents.evaluation.openings.match_openings import DEFAULT_GAMES
from mancala_agents.evaluation.outputs import checked_outputs
from mancala_agents.evaluation.positions.graded_positions import fair_sets, reported_sets
from mancala_agents.evaluation.results import Standing, Tournament, Unfinished
from mancala_agents.evaluation.snapshot_folders import entrants_in
from mancala_agents.evaluation.stats.cycles import cycles
from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.evaluation.stats.ratings import Ratings, lead
from mancala_agents.evaluation.tournaments.record import Pairing
from mancala_agents.evaluation.tournaments.round_robin import RoundRobin
from mancala_agents.players import specs
from mancala_agents.players.info import AgentInfo, rules_for
from mancala_agents.reports.answers import listed
from mancala_agents.storage.files import PathLike
from mancala_agents.storage.positions import PositionSet
from mancala_agents.storage.records import Forfeit
from mancala_agents.tasks.contest import Contest, set_up
from mancala_env.errors import InputError
from mancala_env.game.rules import RulesLike
from mancala_env.game.starts import StartsLike

ANCHOR = "random"

_Grades = dict[int, list[Grade | str]]
"""By an entrant's place: its grade on each set, or the fault that stopped it."""


def tournament(
    agents: Agents,
    *,
    rules: RulesLike = None,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    opening_moves: int | None = None,
    starts: StartsLike | None = None,
    grade: bool | None = None,
    move_seconds: float | None = None,
    record: PathLike | None = None,
    report: PathLike | None = None,
    executor: Executor | None = None,
) -> Tournament:
    """Play every pairing of the agents, and fit Elo ratings.

    `agents` is a list of specs and objects, or a mapping of names to those.
    `random` anchors the ratings at 0, so it always takes part. A run's folder `checkpoints`, or a
    folder of Stable-Baselines3 archives, stands for all that it holds, in order of steps.
    An error, an illegal move or lateness forfeits a game. Ctrl-C raises a `KeyboardInterrupt` with
    the table so far as its `result`.

    games: for each pairing.
    opening_moves: the random moves that start each game; 3 by default, or 0 with `starts`.
    starts: positions to start the games from, a file of them, or "balanced" for near-even ones.
    grade: also grade each agent against perfect play; by default, only with a report.
    move_seconds: the time for a move. Each agent then plays in a process of its own.
    record: a file to append the games to. Those that it holds are not played again, where we
        can tell that nothing which decides them has changed.
    report: an HTML file to write the results to.
    executor: plays the pairings, in place of this process.
    """
    # 1. Check all that was asked for, before any work.
    everyone = _everyone(agents)
    rules_given = rules is not None
    rules = rules_for(everyone, rules, starts)
    report, record = checked_outputs(report, record, everyone, starts)
    contest = set_up(
        everyone,
        rules,
        rules_given=rules_given,
        games=games,
        seed=seed,
        opening_moves=opening_moves,
        starts=starts,
        move_seconds=move_seconds,
        round_robin=True,
    )
    wanted = bool(report) if grade is None else grade
    sets, notes = reported_sets(rules, None, contest.entrants, wanted=wanted)
    notes += contest.notes()
    _announce_calls(contest, sets)

    # 2. Play and grade.
    round_robin = RoundRobin(
        contest.entrants,
        everyone,
        contest.openings.states,
        contest.seed,
        contest.referee,
        executor,
        record,
    )
    grades: _Grades = defaultdict(list)
    stopped = False
    try:
        with contest.closing():
            round_robin.load()
            sets, left_out = fair_sets(sets, contest.entrants)
            notes += left_out
            round_robin.play(_anchor(contest))
            for positions in sets:
                for place, graded in round_robin.grades(positions).items():
                    grades[place].append(graded)
    except KeyboardInterrupt:
        if not round_robin.matches():
            raise
        stopped = True

    # 3. Sum up, and write the report.
    matches = round_robin.matches()
    notes += round_robin.notes()
    if stopped:
        notes.append(_stopped_note(contest, matches))
    result = _summed_up(contest, matches, grades, notes)
    if stopped:
        raise Unfinished(result)
    if report:
        from mancala_agents.reports.page import write_tournament_report

        write_tournament_report(report, result)
    return result


def _everyone(agents: Agents) -> list[AgentInfo]:
    """Those given, and the anchor if it is not among them."""
    given = [entrant for each in named(agents) for entrant in entrants_in(each)]
    if len(given) < 2:
        raise InputError("a tournament needs at least two agents")
    everyone = [specs.read(agent, name) for agent, name in given]
    if all(agent.built_in != ANCHOR for agent in everyone):
        everyone.append(specs.read(ANCHOR))
    return everyone


def _anchor(contest: Contest) -> int:
    return [agent.built_in for agent in contest.agents].index(ANCHOR)


def _announce_calls(contest: Contest, sets: list[PositionSet]) -> None:
    openings = contest.openings.states
    games = 2 * len(openings) * (len(contest.entrants) - 1)
    positions = sum(len(each.positions) for each in sets)
    for entrant in contest.entrants:
        model_calls.announce(entrant, games, openings, positions)


def _stopped_note(contest: Contest, matches: dict[Pairing, Match]) -> str:
    played = sum(match.margins.size for match in matches.values())
    count = len(contest.entrants)
    planned = len(contest.openings.drawn) * count * (count - 1)
    return (
        f"Stopped after {played:,} of {planned:,} games. "
        f"An entrant that no game links to {ANCHOR} yet is left out."
    )


def _summed_up(
    contest: Contest,
    matches: dict[Pairing, Match],
    grades: _Grades,
    first_notes: list[str],
) -> Tournament:
    names = [entrant.name for entrant in contest.entrants]
    scores = {pairing: match.pair_scores for pairing, match in matches.items()}
    samples = {pairing: match.opening_scores for pairing, match in matches.items()}
    rings = [[names[place] for place in ring] for ring in cycles(samples)]
    notes = first_notes + [
        f"A cycle beyond noise, which no rating shows: {' beats '.join([*ring, ring[0]])}."
        for ring in rings
    ]
    ratings = Ratings(scores, _anchor(contest))
    standings, about_entrants = _standings(contest, ratings, matches, grades)
    notes += about_entrants
    notes += [note for match in matches.values() for note in match.notes()]
    return Tournament(
        rules=str(contest.rules),
        seed=contest.seed,
        standings=standings,
        matches=[match.result() for match in matches.values()],
        notes=list(dict.fromkeys(notes)),
        openings=contest.openings.description(),
        entrants=names,
        cycles=rings,
        move_seconds=contest.referee.seconds,
    )


def _standings(
    contest: Contest,
    ratings: Ratings,
    matches: dict[Pairing, Match],
    grades: _Grades,
) -> tuple[list[Standing], list[str]]:
    """Best first, with notes on the entrants' faults and grades."""
    elos = {place: ratings.elo(place) for place in ratings.entrants}
    order = sorted(elos, key=lambda place: -elos[place].value)
    leads = {
        place: lead(elos[place].value - elos[below].value, _score(place, below, matches))
        for place, below in pairwise(order)
    }
    standings = []
    notes = []
    failed_again = []
    for place in order:
        name = contest.entrants[place].name
        lost = _forfeits_of(place, matches)
        own_grades = []
        for each in grades.get(place, []):
            if not isinstance(each, str):
                own_grades.append(each)
            elif any(forfeit.kind != "illegal" for forfeit in lost):
                failed_again.append(name)  # Its first faults already show why.
            else:
                notes.append(f"{name} is not graded: {each}")
        graded, estimated = grading.exact_and_estimated(own_grades)
        notes += grading.notes(name, own_grades)
        standings.append(
            Standing(
                agent=name,
                elo=elos[place],
                grade=graded,
                estimated_grade=estimated,
                origin=contest.origins[place],
                faults=counted_faults(lost),
                first_faults=first_faults(lost),
                lead=leads.get(place),
            )
        )
    return standings, _fault_notes(standings, failed_again) + notes


def _fault_notes(standings: list[Standing], failed_in_grading: list[str]) -> list[str]:
    """One note for all the faulty entrants. Each standing has its own counts and first faults."""
    faulty = [each.agent for each in standings if each.first_faults]
    if not faulty:
        return []
    note = f"{listed(faulty)} forfeited games. Each counts as a loss by all the stones."
    if failed_in_grading:
        names = [name for name in faulty if name in failed_in_grading]
        note += f" A fault also stopped the grading of {listed(names)}."
    return [note]


def _score(place: int, other: int, matches: dict[Pairing, Match]) -> Estimate | None:
    if (place, other) in matches:
        return matches[place, other].score_of(0)
    if (other, place) in matches:
        return matches[other, place].score_of(1)
    return None


def _forfeits_of(place: int, matches: dict[Pairing, Match]) -> list[Forfeit]:
    return [
        forfeit
        for pairing, match in matches.items()
        if place in pairing
        for forfeit in match.played.forfeits_of(pairing.index(place))
    ]
