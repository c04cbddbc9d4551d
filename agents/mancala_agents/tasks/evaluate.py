"""One agent against the baselines and against the solver's verdicts."""

from mancala_agents.evaluation import contest, grading
from mancala_agents.evaluation.against_perfect import holding
from mancala_agents.evaluation.contest import LADDER, Agents
from mancala_agents.evaluation.exploit import search
from mancala_agents.evaluation.match import play_match
from mancala_agents.evaluation.results import Evaluation
from mancala_agents.players.perfect import PerfectAgent
from mancala_agents.players.specs import rules_for
from mancala_agents.reports import history
from mancala_agents.storage import records
from mancala_agents.storage.files import PathLike
from mancala_agents.tasks.exploit import games_of
from mancala_agents.terminal.progress import progress_bar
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
    exploit: bool | float = False,
    record: PathLike | None = None,
    report: PathLike | None = None,
) -> Evaluation:
    """Play an agent against some opponents, and grade its moves against perfect play.

    An agent is a spec, or an object with an `act` method. To name agents yourself, pass
    mappings: `evaluate({"mine": agent}, {"older": other, "baseline": "greedy"})`.

    games: against each opponent; 200 by default, or 20 against `perfect`.
    opening_moves: the random moves that start each game; 3 by default, or 0 with `starts`.
    starts: positions to start the games from, or a file of them.
    positions: a file of solved positions to grade on, in place of the test set.
    exploit: also search for the best response; True for 30 seconds, or a number of seconds.
    record: a file to append the games to.
    report: an HTML file to write the results to.
    """
    everyone = [contest.only_one(agent), *contest.named(against)]
    agents = [each.agent for each in everyone]
    rules = rules_for(agents, rules, positions, starts)
    seconds = search.DEFAULT_SECONDS if exploit is True else exploit
    if seconds:
        search.check_seconds(seconds)
    report, record = contest.checked_outputs(report, record, agents, starts, positions)
    entrant, *opponents = contest.entrants_of(everyone, rules)
    origin = contest.origin_of(agents[0], rules)
    openings = contest.paired_openings(
        rules, contest.DEFAULT_GAMES if games is None else games, seed, opening_moves, starts
    )
    solved, notes = contest.reported_positions(rules, positions, wanted=grade)

    solved, left_out = contest.fair_positions(solved, [entrant])
    notes += [*left_out, *contest.rule_notes([entrant, *opponents], agents, rules), *openings.notes]
    notes += history.of_origin(origin).cautions(entrant.name) if origin else []

    results, held = [], None
    games_before = records.count(record) if record else 0
    with progress_bar("Playing", len(opponents)) as show:
        for done, (opponent, given) in enumerate(zip(opponents, agents[1:], strict=True)):
            show(done, opponent.name)
            few = isinstance(opponent.agent, PerfectAgent) and games is None
            chosen = openings.states[: GAMES_AGAINST_PERFECT // 2 if few else None]
            match = play_match(entrant, opponent, chosen, seed)
            results.append(match.result())
            notes += match.notes()
            kept = contest.games_to_record(match, agents[0], given)
            if record:  # At once, so that Ctrl-C keeps it.
                records.append(record, kept)
            if isinstance(opponent.agent, PerfectAgent):
                held = holding(match, opponent.agent.engine, games_before)
            games_before += len(kept)
    graded = grading.grade(entrant, solved, seed) if solved else None
    exploited = search.best_response(entrant, rules, seconds, seed) if seconds else None

    result = Evaluation(
        agent=entrant.name,
        rules=str(rules),
        seed=int(seed),
        matches=results,
        grade=graded,
        against_perfect=held,
        notes=notes,
        openings=openings.description(max((each.games // 2 for each in results), default=None)),
        origin=origin,
        exploit=exploited,
    )
    if record and exploited:
        records.append(record, games_of(exploited))
    if report:
        from mancala_agents.reports.page import write_evaluation_report

        write_evaluation_report(report, result)
    return result
