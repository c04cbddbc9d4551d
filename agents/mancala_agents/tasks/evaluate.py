"""One agent against the baselines and against the solver's verdicts."""

from collections.abc import Iterator
from pathlib import Path

from mancala_agents.arena.games import Interrupted, Played, Referee
from mancala_agents.arena.isolated import Isolated
from mancala_agents.arena.pairs import play_pairs
from mancala_agents.evaluation import calls, contest, grading
from mancala_agents.evaluation.against_perfect import holding
from mancala_agents.evaluation.contest import LADDER, Agents
from mancala_agents.evaluation.exploit import search
from mancala_agents.evaluation.match import Match, first_faults
from mancala_agents.evaluation.results import Evaluation
from mancala_agents.players.perfect import PerfectAgent
from mancala_agents.players.specs import (
    AgentLike,
    built_in_name,
    files_of,
    is_python_file,
    rules_for,
)
from mancala_agents.reports import history
from mancala_agents.storage import records
from mancala_agents.storage.files import MOVES, PathLike, checked_output
from mancala_agents.tasks.exploit import games_of
from mancala_agents.terminal.progress import progress_bar
from mancala_env.errors import InputError, whole_number
from mancala_env.game.rules import RulesLike
from mancala_env.game.starts import StartsLike

GAMES_AGAINST_PERFECT = 20  # On the standard board each opening takes seconds to solve.


def evaluate(
    agent: Agents,
    against: Agents = LADDER,
    *,
    rules: RulesLike = None,
    games: int | None = None,
    seed: int = 0,
    opening_moves: int | None = None,
    starts: StartsLike | None = None,
    positions: PathLike | None = None,
    grade: bool = True,
    sample: int | None = None,
    moves_out: PathLike | None = None,
    exploit: bool | float = False,
    move_seconds: float | None = None,
    record: PathLike | None = None,
    report: PathLike | None = None,
) -> Evaluation:
    """Play an agent against some opponents, and grade its moves against perfect play.

    An agent is a spec, or an object with a method `act` or `choose`. To name agents yourself, pass
    mappings: `evaluate({"mine": agent}, {"older": other, "baseline": "greedy"})`.

    games: against each opponent; 200 by default, or 20 against `perfect`. 0 plays none.
    opening_moves: the random moves that start each game; 3 by default, or 0 with `starts`.
    starts: positions to start the games from, or a file of them.
    positions: a file of solved positions to grade on, in place of the test set.
    sample: grade on only so many of the positions, which the seed picks alike for every agent.
    moves_out: a CSV file to write each graded position to, with the move and any reply.
    exploit: also search for the best response; True for 30 seconds, or a number of seconds.
    move_seconds: the time for a move. A late move forfeits its game, as an illegal one does.
    record: a file to append the games to.
    report: an HTML file to write the results to.
    """
    everyone = [contest.only_one(agent), *contest.named(against)]
    agents = [each.agent for each in everyone]
    if games == 0:
        everyone, agents, games = everyone[:1], agents[:1], None
    if not grade and (sample is not None or moves_out):
        raise InputError("sample and moves_out are for grading, which is turned off")
    rules = rules_for(agents, rules, positions, starts)
    seconds = search.DEFAULT_SECONDS if exploit is True else exploit
    if seconds:
        search.check_seconds(seconds)
    report, record = contest.checked_outputs(report, record, agents, starts, positions)
    if moves_out is not None:
        moves_out = checked_output(moves_out, MOVES, [report, record, positions, *files_of(agents)])
    referee = Referee(("illegal", "late"), contest.checked_clock(move_seconds))
    # Only a process of its own can be stopped on time, or keep two files' imports apart.
    others = [at for at, each in enumerate(agents) if at and is_python_file(each)]
    entrants = contest.entrants_of(everyone, rules, range(len(agents)) if move_seconds else others)
    (entrant, *opponents), origin = entrants, contest.origin_of(agents[0], rules)
    opponent_origins = {
        opponent.name: found
        for opponent, given in zip(opponents, agents[1:], strict=True)
        if (found := contest.origin_of(given, rules))
    }
    openings = contest.paired_openings(
        rules, contest.DEFAULT_GAMES if games is None else games, seed, opening_moves, starts
    ).between((entrant, each) for each in opponents)
    if seconds:
        contest.check_can_be_exploited(entrant)
    with contest.closed_after(entrants, agents):
        for _, player in entrants:
            if isinstance(player, Isolated):
                player.load()
        solved, notes = contest.reported_positions(rules, positions, [entrant], wanted=grade)
        if (
            solved
            and sample is not None
            and whole_number("sample", sample, 1, 10**9) < len(solved.positions)
        ):
            notes.append(
                f"Graded on a sample of {sample:,} of the {len(solved.positions):,} positions."
            )
            solved = grading.sampled(solved, sample, seed)
        if moves_out and not solved:
            raise InputError(f"there are no moves to write to {moves_out}. {notes[-1]}")
        solved, left_out = contest.fair_positions(solved, [entrant])
        notes += [*left_out, *contest.rule_notes(entrants, agents, rules), *openings.notes]
        for name, found in ({entrant.name: origin} | opponent_origins).items():
            notes += history.of_origin(found).cautions(name) if found else []

        each_match = 2 * len(openings.drawn)
        calls.announce(
            entrant,
            len(opponents) * each_match,
            openings.states,
            len(solved.positions) if solved else 0,
        )
        for opponent in opponents:
            calls.announce(opponent, each_match, openings.states, 0)

        matches, held = [], None
        games_before = records.count(record) if record else 0
        with progress_bar("Playing", len(opponents)) as show:
            for done, (opponent, given) in enumerate(zip(opponents, agents[1:], strict=True)):
                show(done, opponent.name)
                perfect = opponent.agent if isinstance(opponent.agent, PerfectAgent) else None
                few = (perfect or built_in_name(given) == "perfect") and games is None
                chosen = openings.states[: GAMES_AGAINST_PERFECT // 2 if few else None]
                pairs = play_pairs((entrant, opponent), chosen, seed, referee)
                match, kept = _recorded(
                    pairs, (entrant.name, opponent.name), (agents[0], given), record
                )
                matches.append(match)
                notes += match.notes()
                if perfect and not match.played.forfeits:
                    held = holding(match, perfect.engine, games_before)
                games_before += kept
        graded = grading.grade(entrant, solved, seed, moves_out) if solved else None
        exploited = search.best_response(entrant, rules, seconds, seed) if seconds else None

    results = [match.result() for match in matches]
    forfeits = [[each for match in matches for each in match.played.forfeits_of(0)]]
    forfeits += [match.played.forfeits_of(1) for match in matches]
    for each, lost in zip(entrants, forfeits, strict=True):
        notes += contest.fault_notes(each.name, lost)
    result = Evaluation(
        agent=entrant.name,
        rules=str(rules),
        seed=int(seed),
        matches=results,
        grade=graded,
        against_perfect=held,
        notes=notes + grading.notes(entrant.name, graded),
        openings=openings.description(max((each.games // 2 for each in results), default=None)),
        origin=origin,
        exploit=exploited,
        first_faults=[first for lost in forfeits for first in first_faults(lost)],
        opponent_origins=opponent_origins,
    )
    if record and exploited:
        records.append(record, games_of(exploited))
    if report:
        from mancala_agents.reports.page import write_evaluation_report

        write_evaluation_report(report, result)
    return result


def _recorded(
    pairs: Iterator[Played],
    names: tuple[str, str],
    given: tuple[AgentLike, AgentLike],
    record: Path | None,
) -> tuple[Match, int]:
    """The match, and its number of games in a record. Ctrl-C keeps even those under way."""
    parts, kept = [], 0
    try:
        for part in pairs:
            parts.append(part)
            if record:
                records.append(
                    record, games := contest.games_to_record(part.records(names), *given)
                )
            kept += len(games) if record else len(part.starts)
    except Interrupted as stop:
        if record:
            records.append(record, (game for game in stop.played.records(names) if game.moves))
        raise
    return Match(names, Played.join(parts)), kept
