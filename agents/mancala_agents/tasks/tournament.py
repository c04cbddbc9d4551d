"""A round robin, with Elo ratings."""

from concurrent.futures import Executor
from functools import partial
from itertools import combinations

from mancala_agents.evaluation import contest, grading
from mancala_agents.evaluation.contest import Agents, Named
from mancala_agents.evaluation.match import play_match
from mancala_agents.evaluation.ratings import fit_elo
from mancala_agents.evaluation.results import Standing, Tournament
from mancala_agents.players.specs import built_in_name, rules_for
from mancala_agents.reports import history
from mancala_agents.storage import records
from mancala_agents.storage.files import PathLike
from mancala_agents.terminal.progress import progress_bar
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
    record: PathLike | None = None,
    report: PathLike | None = None,
    executor: Executor | None = None,
) -> Tournament:
    """Play every pairing of the agents, and fit Elo ratings.

    `agents` is a list of specs and objects with an `act` method, or a mapping of names to those.
    `random` anchors the ratings at 0, so it always takes part.

    games: for each pairing.
    opening_moves: the random moves that start each game; 3 by default, or 0 with `starts`.
    starts: positions to start the games from, or a file of them.
    grade: also grade each agent against perfect play; by default, only with a report.
    record: a file to append the games to.
    report: an HTML file to write the results to.
    executor: plays the pairings, in place of this process.
    """
    everyone = contest.named(agents)
    if len(everyone) < 2:
        raise InputError("a tournament needs at least two agents")
    if all(built_in_name(each.agent) != ANCHOR for each in everyone):
        everyone.append(Named(None, ANCHOR))
    given = [each.agent for each in everyone]
    rules = rules_for(given, rules, starts)
    report, record = contest.checked_outputs(report, record, given, starts)
    entrants = contest.entrants_of(everyone, rules)
    origins = [contest.origin_of(agent, rules) for agent in given]
    openings = contest.paired_openings(rules, games, seed, opening_moves, starts)
    wanted = bool(report) if grade is None else grade
    solved, notes = contest.reported_positions(rules, None, wanted=wanted)
    solved, left_out = contest.fair_positions(solved, entrants)
    notes += [*left_out, *contest.rule_notes(entrants, given, rules), *openings.notes]
    for entrant, origin in zip(entrants, origins, strict=True):
        notes += history.of_origin(origin).cautions(entrant.name) if origin else []

    pairings = list(combinations(range(len(entrants)), 2))
    firsts, seconds = ([entrants[pairing[side]] for pairing in pairings] for side in (0, 1))
    play = partial(play_match, openings=openings.states, seed=seed)
    played = executor.map(play, firsts, seconds) if executor else map(play, firsts, seconds)
    matches = {}
    with progress_bar("Playing", len(pairings)) as show:
        for pairing, match in zip(pairings, played, strict=True):
            matches[pairing] = match
            notes += match.notes()
            if record:  # At once, so that Ctrl-C keeps it.
                records.append(
                    record, contest.games_to_record(match, *(given[at] for at in pairing))
                )
            show(len(matches))
    scores = {pairing: match.pair_scores for pairing, match in matches.items()}
    ratings = fit_elo(scores, list(map(built_in_name, given)).index(ANCHOR))
    standings = [
        Standing(each.name, elo, grading.grade(each, solved, seed) if solved else None, origin)
        for each, elo, origin in zip(entrants, ratings, origins, strict=True)
    ]
    standings.sort(key=lambda standing: -standing.elo.value)
    results = [match.result() for match in matches.values()]
    result = Tournament(str(rules), int(seed), standings, results, notes, openings.description())
    if report:
        from mancala_agents.reports.page import write_tournament_report

        write_tournament_report(report, result)
    return result
