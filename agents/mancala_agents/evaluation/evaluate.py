"""One agent against the baselines and against the solver's verdicts."""

from collections.abc import Sequence
from pathlib import Path

from mancala_agents.evaluation import contest, grading
from mancala_agents.evaluation.contest import LADDER as LADDER
from mancala_agents.evaluation.contest import PathLike
from mancala_agents.evaluation.holding import holding
from mancala_agents.evaluation.match import play_match
from mancala_agents.evaluation.results import Evaluation as Evaluation
from mancala_agents.players.perfect import PerfectAgent
from mancala_agents.players.specs import AgentLike, rules_for
from mancala_agents.progress import progress_bar
from mancala_agents.solver.engine import unsolvable
from mancala_env.game.rules import RulesLike
from mancala_env.game.starts import StartsLike

GAMES_AGAINST_PERFECT = 20  # On the standard board each opening takes seconds to solve.


def evaluate(
    agent: AgentLike,
    against: Sequence[AgentLike] | str = LADDER,
    *,
    rules: RulesLike = None,
    games: int | None = None,
    seed: int = 0,
    opening_moves: int | None = None,
    starts: StartsLike | None = None,
    positions: PathLike | None = None,
    grade: bool = True,
    record: PathLike | None = None,
) -> Evaluation:
    """Play `games` against each opponent (200, or 20 against `perfect`), and grade the agent."""
    everyone = [agent, *([against] if isinstance(against, str | Path) else against)]
    rules = rules_for(everyone, rules)
    entrant, *opponents = contest.entrants_of(everyone, rules)
    openings = contest.paired_openings(
        rules, contest.DEFAULT_GAMES if games is None else games, seed, opening_moves, starts
    )
    solved = contest.reported_positions(rules, positions) if grade else None
    contest.check_record_file(record)

    matches, held = [], None
    with progress_bar("Playing", len(opponents)) as show:
        for done, opponent in enumerate(opponents):
            show(done, opponent.name)
            few = isinstance(opponent.agent, PerfectAgent) and games is None
            chosen = openings[: GAMES_AGAINST_PERFECT // 2] if few else openings
            matches.append(play_match(entrant, opponent, chosen, seed))
            if isinstance(opponent.agent, PerfectAgent):
                held = holding(matches[-1], opponent.agent.engine)
    contest.save_games(record, matches)

    notes = []
    if grade and solved is None and (reason := unsolvable(rules)):
        notes.append(f"Not graded: these rules cannot be solved. {reason}")
    elif grade and solved is None:
        notes.append(
            "Not graded: no solved positions ship for these rules. Make some with "
            f"`mancala positions --rules {rules} --out FILE`, then pass `--positions FILE`."
        )
    graded = grading.grade(entrant, solved, seed) if solved else None
    results = [match.result() for match in matches]
    return Evaluation(entrant.name, str(rules), int(seed), results, graded, held, notes)
