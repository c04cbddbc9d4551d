"""A round robin, with Elo ratings."""

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import combinations

from mancala_agents.evaluation import contest, grading
from mancala_agents.evaluation.contest import PathLike
from mancala_agents.evaluation.match import play_match
from mancala_agents.evaluation.ratings import fit_elo
from mancala_agents.evaluation.results import Standing as Standing
from mancala_agents.evaluation.results import Tournament as Tournament
from mancala_agents.players.specs import AgentLike, rules_for
from mancala_agents.progress import progress_bar
from mancala_env.errors import InputError
from mancala_env.game.rules import RulesLike
from mancala_env.game.starts import StartsLike

ANCHOR = "random"


def tournament(
    agents: Sequence[AgentLike],
    *,
    rules: RulesLike = None,
    games: int = contest.DEFAULT_GAMES,
    seed: int = 0,
    opening_moves: int | None = None,
    starts: StartsLike | None = None,
    grade: bool = False,
    record: PathLike | None = None,
    executor: Executor | None = None,
) -> Tournament:
    """Play `games` for each pairing. `random` anchors the ratings at 0, so it always takes part."""
    if isinstance(agents, str) or len(agents) < 2:
        raise InputError("a tournament needs at least two agents")
    everyone = list(agents) if ANCHOR in agents else [*agents, ANCHOR]
    rules = rules_for(everyone, rules)
    entrants = contest.entrants_of(everyone, rules)
    openings = contest.paired_openings(rules, games, seed, opening_moves, starts)
    solved = contest.reported_positions(rules, None) if grade else None
    contest.check_record_file(record)

    pairings = list(combinations(range(len(entrants)), 2))
    firsts, seconds = ([entrants[pairing[side]] for pairing in pairings] for side in (0, 1))
    play = partial(play_match, openings=openings, seed=seed)
    matches = []
    with progress_bar("Playing", len(pairings)) as show:
        for match in (
            executor.map(play, firsts, seconds) if executor else map(play, firsts, seconds)
        ):
            matches.append(match)
            show(len(matches))
    contest.save_games(record, matches)

    scores = {pairing: match.pair_scores for pairing, match in zip(pairings, matches, strict=True)}
    standings = [
        Standing(entrant.name, elo, grading.grade(entrant, solved, seed) if solved else None)
        for entrant, elo in zip(entrants, fit_elo(scores, everyone.index(ANCHOR)), strict=True)
    ]
    standings.sort(key=lambda standing: -standing.elo.value)
    return Tournament(str(rules), int(seed), standings, [match.result() for match in matches])
