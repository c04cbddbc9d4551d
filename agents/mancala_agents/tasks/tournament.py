"""A round robin, with Elo ratings."""

from concurrent.futures import Executor
from itertools import combinations, pairwise
from pathlib import Path

from mancala_agents.evaluation import calls, contest, grading
from mancala_agents.evaluation.contest import Agents, Named
from mancala_agents.evaluation.cycles import cycles
from mancala_agents.evaluation.grading import Grade
from mancala_agents.evaluation.match import counted_faults, first_faults
from mancala_agents.evaluation.ratings import Ratings
from mancala_agents.evaluation.results import Standing, Tournament, Unfinished
from mancala_agents.evaluation.round_robin import RoundRobin
from mancala_agents.players.spec_text import file_and_options
from mancala_agents.players.specs import built_in_name, is_foreign, rules_for, spec_for
from mancala_agents.reports import history
from mancala_agents.storage.files import PathLike, user_path
from mancala_env.errors import InputError
from mancala_env.game.rules import RulesLike
from mancala_env.game.starts import StartsLike

ANCHOR = "random"


def tournament(
    agents: Agents,
    *,
    rules: RulesLike = None,
    games: int = contest.DEFAULT_GAMES,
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
    `random` anchors the ratings at 0, so it always takes part. A run's folder `checkpoints` stands
    for all that it holds, in order of steps. An error, an illegal move or
    lateness forfeits a game. Ctrl-C raises a `KeyboardInterrupt` with the table so far as
    its `result`.

    games: for each pairing.
    opening_moves: the random moves that start each game; 3 by default, or 0 with `starts`.
    starts: positions to start the games from, or a file of them.
    grade: also grade each agent against perfect play; by default, only with a report.
    move_seconds: the time for a move. Each agent then plays in a process of its own.
    record: a file to append the games to. Games of this tournament that it holds are not replayed.
    report: an HTML file to write the results to.
    executor: plays the pairings, in place of this process.
    """
    everyone = [one for each in contest.named(agents) for one in _spread_out(each)]
    if len(everyone) < 2:
        raise InputError("a tournament needs at least two agents")
    if all(built_in_name(each.agent) != ANCHOR for each in everyone):
        everyone.append(Named(None, ANCHOR))
    given = [each.agent for each in everyone]
    rules = rules_for(given, rules, starts)
    report, record = contest.checked_outputs(report, record, given, starts)
    seconds = contest.checked_clock(move_seconds)
    apart = [at for at, each in enumerate(given) if seconds or is_foreign(each)]
    entrants = contest.entrants_of(everyone, rules, apart)
    origins = [contest.origin_of(agent, rules) for agent in given]
    openings = contest.paired_openings(rules, games, seed, opening_moves, starts)
    openings = openings.between(combinations(entrants, 2))
    wanted = bool(report) if grade is None else grade
    solved, notes = contest.reported_positions(rules, None, entrants, wanted=wanted)
    notes += [*contest.rule_notes(entrants, given, rules), *openings.notes]
    for entrant, origin in zip(entrants, origins, strict=True):
        notes += history.of_origin(origin).cautions(entrant.name) if origin else []

    for entrant in entrants:
        calls.announce(
            entrant,
            2 * len(openings.drawn) * (len(entrants) - 1),
            openings.states,
            len(solved.positions) if solved else 0,
        )

    anchor = list(map(built_in_name, given)).index(ANCHOR)
    arena = RoundRobin(entrants, given, openings.states, seed, seconds, executor)
    grades, stopped = dict[int, Grade | str](), False
    with contest.closed_after(entrants, given):
        try:
            arena.load()
            solved, left_out = contest.fair_positions(solved, entrants)
            notes += left_out
            arena.play(record, anchor)
            grades = arena.grades(solved) if solved else {}
        except KeyboardInterrupt:
            if not arena.matches():
                raise
            stopped = True

    matches = arena.matches()
    if arena.games_from_record:
        notes.append(
            f"{arena.games_from_record:,} of the games were already in {record}."
            " They were not played again."
        )
    if stopped:
        played, planned = (
            sum(each.margins.size for each in matches.values()),
            len(openings.drawn) * len(given) * (len(given) - 1),
        )
        notes.append(
            f"Stopped after {played:,} of {planned:,} games. "
            f"An entrant that no game links to {ANCHOR} yet is left out."
        )
    scores = {each: match.pair_scores for each, match in matches.items()}
    rings = [[entrants[at].name for at in ring] for ring in cycles(scores)]
    notes += [
        f"A cycle beyond noise, which no rating shows: {' beats '.join([*ring, ring[0]])}."
        for ring in rings
    ]
    ratings, standings = Ratings(scores, anchor), []
    elos = {at: ratings.lead(at, anchor) for at in ratings.entrants}
    order = sorted(elos, key=lambda at: -elos[at].value)
    leads = {at: ratings.lead(at, below) for at, below in pairwise(order)}
    for at in order:
        name, graded = entrants[at].name, grades.get(at)
        lost = [
            forfeit
            for each, match in matches.items()
            if at in each
            for forfeit in match.played.forfeits_of(each.index(at))
        ]
        if isinstance(graded, str):
            notes.append(f"{name} is not graded: {graded}")
            graded = None
        notes += [*contest.fault_notes(name, lost), *grading.notes(name, graded)]
        faults = counted_faults(lost), first_faults(lost)
        standings.append(Standing(name, elos[at], graded, origins[at], *faults, leads.get(at)))
    notes += [note for match in matches.values() for note in match.notes()]
    results = [match.result() for match in matches.values()]
    result = Tournament(
        str(rules),
        int(seed),
        standings,
        results,
        list(dict.fromkeys(notes)),
        openings.description(),
        [each.name for each in entrants],
        rings,
    )
    if stopped:
        raise Unfinished(result)
    if report:
        from mancala_agents.reports.page import write_tournament_report

        write_tournament_report(report, result)
    return result


def _spread_out(given: Named) -> list[Named]:
    """A folder of kept checkpoints, as an entrant for each. Its options hold for them all."""
    spec = given.agent
    if not isinstance(spec, str | Path) or built_in_name(spec):
        return [given]
    folder = str(spec) if isinstance(spec, Path) else file_and_options(spec)[0]
    kept = [file for file in user_path(folder).glob("*.safetensors") if file.stem.isdecimal()]
    return [
        Named(
            given.name and f"{given.name} at {int(file.stem):,}",
            spec_for(file) + str(spec)[len(folder) :],
        )
        for file in sorted(kept, key=lambda file: int(file.stem))
    ] or [given]
