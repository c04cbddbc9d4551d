"""One agent against the baselines and against the solver's verdicts."""

from pathlib import Path

from mancala_agents.arena.programs import WholeGameProgram, cannot
from mancala_agents.evaluation import grading, model_calls
from mancala_agents.evaluation.against_perfect import Holding, holding
from mancala_agents.evaluation.entrants import Agents, read_all, read_one
from mancala_agents.evaluation.exploit import search
from mancala_agents.evaluation.exploit.results import Exploit
from mancala_agents.evaluation.grading import Grade
from mancala_agents.evaluation.match import Match, first_faults
from mancala_agents.evaluation.openings.match_openings import DEFAULT_GAMES
from mancala_agents.evaluation.outputs import checked_outputs
from mancala_agents.evaluation.positions import estimated_sets, graded_sets
from mancala_agents.evaluation.positions.graded_positions import fair_sets, reported_sets
from mancala_agents.evaluation.positions.graded_sets import OWN, PositionsLike
from mancala_agents.evaluation.positions.own_positions import own_sets
from mancala_agents.evaluation.results import Evaluation
from mancala_agents.players.info import files_of, rules_for
from mancala_agents.players.perfect import PerfectAgent
from mancala_agents.storage import records
from mancala_agents.storage.files import MOVES, PathLike, checked_output
from mancala_agents.storage.positions import PositionSet
from mancala_agents.tasks.contest import Contest, fault_notes, set_up
from mancala_agents.tasks.exploit import games_of
from mancala_agents.terminal.progress import progress_bar
from mancala_env.errors import Fault, InputError, whole_number
from mancala_env.game.rules import RulesLike
from mancala_env.game.starts import StartsLike

LADDER = (
    "random",
    "greedy",
    "heuristic",
    "alphabeta:depth=4",
    "alphabeta:depth=6",
    "alphabeta:depth=8",
)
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
    positions: PositionsLike | None = None,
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
    starts: positions to start the games from, a file of them, or "balanced" for near-even ones.
    positions: to grade on: "test", which is the default, "validation", "hard", "own" for those of
        the agent's games against itself, a file of solved positions, a solved data set, or what
        `load_positions` returns. Beyond the solver's reach, the named sets give an estimate.
    sample: grade on only so many of the positions, which the seed picks alike for every agent.
    moves_out: a CSV file to write each graded position to, with the move and any reply.
    exploit: also search for the best response; True for 30 seconds, or a number of seconds.
    move_seconds: the time for a move. A late move forfeits its game, or ends the grading.
    record: a file to append the games to.
    report: an HTML file to write the results to.
    """
    # 1. Check all that was asked for, before any work.
    agents = [read_one(agent)]
    if games != 0:
        agents += read_all(against)
    rules_given = rules is not None
    positions_file = graded_sets.file_of(positions)
    rules = rules_for(agents, rules, graded_sets.rules_stated_by(positions), starts)
    if not grade and (sample is not None or moves_out):
        raise InputError("sample and moves_out are for grading, which is turned off")
    report, record = checked_outputs(report, record, agents, starts, positions_file)
    if moves_out is not None:
        moves_out = checked_output(
            moves_out, MOVES, [report, record, positions_file, *files_of(agents)]
        )
    contest = set_up(
        agents,
        rules,
        rules_given=rules_given,
        games=DEFAULT_GAMES if games is None or games == 0 else games,
        seed=seed,
        opening_moves=opening_moves,
        starts=starts,
        move_seconds=move_seconds,
        other_terms=(grade, sample, exploit),
    )
    entrant = contest.entrants[0]
    exploit_seconds = _exploit_seconds(contest, exploit)

    # 2. Play, grade and exploit.
    exploited = None
    with contest.closing():
        contest.load()
        sets, notes = _positions_to_grade(contest, positions, sample, moves_out, wanted=grade)
        notes += contest.notes()
        _announce_calls(contest, sets)
        matches, held = _play_matches(contest, record, shorten_perfect=games is None)
        grades, why_not = _grades(contest, sets, moves_out)
        notes += why_not
        if exploit_seconds:
            exploited = search.best_response(entrant, rules, exploit_seconds, seed)

    # 3. Sum up, and write the files.
    result = _summed_up(contest, matches, held, grades, exploited, notes)
    if record and exploited:
        records.append(record, games_of(exploited))
    if report:
        from mancala_agents.reports.page import write_evaluation_report

        write_evaluation_report(report, result)
    return result


def _exploit_seconds(contest: Contest, exploit: bool | float) -> float | None:
    if not exploit:
        return None
    seconds = search.DEFAULT_SECONDS if exploit is True else exploit
    search.check_seconds(seconds)
    name, agent = contest.entrants[0]
    if isinstance(agent, WholeGameProgram):
        raise InputError(cannot(name, "be exploited"))
    return seconds


def _positions_to_grade(
    contest: Contest,
    positions: PositionsLike | None,
    sample: int | None,
    moves_out: Path | None,
    *,
    wanted: bool,
) -> tuple[list[PositionSet], list[str]]:
    """The solved set, then the estimated one. Notes say what was left out, or why there is none."""
    graded = contest.entrants[:1]
    if sample is not None:
        whole_number("sample", sample, 1, 10**9)
    if wanted and positions == OWN:
        sets, notes = _own_sets(contest)
    else:
        sets, notes = reported_sets(contest.rules, positions, graded, wanted=wanted)
    if moves_out and not sets:
        raise InputError(f"there are no moves to write to {moves_out}. {notes[-1]}")

    samples = []
    for each in sets:
        total = len(each.positions)
        if sample is None or sample >= total:
            samples.append(each)
        else:
            what = "Estimated" if each.estimated_by else "Graded"
            notes.append(f"{what} on a sample of {sample:,} of the {total:,} positions.")
            samples.append(grading.sampled(each, sample, contest.seed))
    fair, left_out = fair_sets(samples, graded)
    return fair, notes + left_out


def _own_sets(contest: Contest) -> tuple[list[PositionSet], list[str]]:
    entrant = contest.entrants[0]
    if isinstance(entrant.agent, WholeGameProgram):
        raise InputError(f"Not graded: {cannot(entrant.name, 'be given a position')}.")
    openings = contest.openings.states
    model_calls.announce(entrant, 4 * len(openings), openings, positions=0)  # It has both seats.
    games = contest.match(0, openings, record=None).records()
    sets = own_sets(contest.rules, games, contest.seed)
    if not sets:
        return [], ["Not graded: its own games gave no position in which the choice matters."]
    notes = [
        f"The positions are from {len(games):,} games against itself. Another agent meets other "
        "positions, so its grade does not compare with this one."
    ]
    if sets[-1].estimated_by:
        notes += estimated_sets.cautions(contest.rules)
    return sets, notes


def _announce_calls(contest: Contest, sets: list[PositionSet]) -> None:
    entrant, *opponents = contest.entrants
    openings = contest.openings.states
    games = 2 * len(openings)
    positions = sum(len(each.positions) for each in sets)
    model_calls.announce(entrant, len(opponents) * games, openings, positions=positions)
    for opponent in opponents:
        model_calls.announce(opponent, games, openings, positions=0)


def _play_matches(
    contest: Contest, record: Path | None, *, shorten_perfect: bool
) -> tuple[list[Match], Holding | None]:
    """One against each opponent; and how the agent held up against `perfect`, if that is one."""
    matches: list[Match] = []
    held = None
    with progress_bar("Playing", len(contest.entrants) - 1) as show:
        for place, (name, opponent) in enumerate(contest.entrants[1:], 1):
            show(len(matches), name)
            openings = contest.openings.states
            perfect = opponent if isinstance(opponent, PerfectAgent) else None
            if shorten_perfect and (perfect or contest.agents[place].built_in == "perfect"):
                openings = openings[: GAMES_AGAINST_PERFECT // 2]
            games_before = _games_so_far(matches, record) if perfect else 0
            match = contest.match(place, openings, record)
            matches.append(match)
            if perfect and not match.played.forfeits:
                held = holding(match, perfect.engine, games_before)
    return matches, held


def _games_so_far(matches: list[Match], record: Path | None) -> int:
    """A slip names its game by its number in the record."""
    return records.count(record) if record else sum(match.margins.size for match in matches)


def _grades(
    contest: Contest, sets: list[PositionSet], moves_out: Path | None
) -> tuple[list[Grade], list[str]]:
    """A late move ends the grading, and a note says so. The matches still count.

    `moves_out` gets the moves of the first set, so that exact and estimated values never mix.
    """
    entrant = contest.entrants[0]
    grades: list[Grade] = []
    for positions in sets:
        file = None if grades else moves_out
        try:
            graded = grading.grade(entrant, positions, contest.seed, file, contest.referee.seconds)
        except Fault as fault:
            if fault.kind != "late":
                raise
            return grades, [f"{'No estimated grade' if grades else 'Not graded'}: {fault}."]
        grades.append(graded)
    return grades, []


def _summed_up(
    contest: Contest,
    matches: list[Match],
    held: Holding | None,
    grades: list[Grade],
    exploited: Exploit | None,
    first_notes: list[str],
) -> Evaluation:
    names = [entrant.name for entrant in contest.entrants]
    own_forfeits = [each for match in matches for each in match.played.forfeits_of(0)]
    forfeits = [own_forfeits, *(match.played.forfeits_of(1) for match in matches)]
    notes = first_notes + [note for match in matches for note in match.notes()]
    for name, lost in zip(names, forfeits, strict=True):
        notes += fault_notes(name, lost)
    notes += grading.notes(names[0], grades)
    graded, estimated = grading.exact_and_estimated(grades)
    most_pairs = max((len(match.margins) for match in matches), default=None)
    opponent_origins = zip(names[1:], contest.origins[1:], strict=True)
    return Evaluation(
        agent=names[0],
        rules=str(contest.rules),
        seed=contest.seed,
        matches=[match.result() for match in matches],
        grade=graded,
        estimated_grade=estimated,
        against_perfect=held,
        notes=notes,
        openings=contest.openings.description(most_pairs),
        move_seconds=contest.referee.seconds,
        origin=contest.origins[0],
        exploit=exploited,
        first_faults=[first for lost in forfeits for first in first_faults(lost)],
        opponent_origins={name: origin for name, origin in opponent_origins if origin},
    )
