"""The set-up that evaluations and tournaments share."""

import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

from mancala_agents.evaluation.match import Entrant, Match
from mancala_agents.evaluation.openings import OPENING_MOVES, openings
from mancala_agents.players.specs import AgentLike, agent_and_name
from mancala_agents.storage import positions, records
from mancala_agents.storage.positions import PositionSet
from mancala_env.errors import InputError, whole_number
from mancala_env.game.rules import Rules
from mancala_env.game.starts import StartsLike, as_starts
from mancala_env.game.state import State

LADDER = (
    "random",
    "greedy",
    "heuristic",
    "alphabeta:depth=4",
    "alphabeta:depth=6",
    "alphabeta:depth=8",
)
DEFAULT_GAMES = 200
MOST_GAMES = 1_000_000
MOST_SEED = 2**32 - 1
PathLike = str | Path


def entrants_of(agents: Iterable[AgentLike], rules: Rules) -> list[Entrant]:
    """Build the agents, and number any that share a name."""
    entrants, names = [], []
    for given in agents:
        agent, name = agent_and_name(given, rules)
        names.append(name)
        entrants.append(Entrant(name + f" #{names.count(name)}" * (names.count(name) > 1), agent))
    return entrants


def paired_openings(
    rules: Rules, games: int, seed: int, moves: int | None, starts: StartsLike | None
) -> list[State]:
    """Given starts are played as they are, unless `moves` asks for random moves from them."""
    if whole_number("games", games, 2, MOST_GAMES) % 2:
        raise InputError(f"games must be even, as each opening is played from both seats: {games}")
    given = None if starts is None else as_starts(starts, rules)
    moves = whole_number(
        "opening_moves", (0 if given else OPENING_MOVES) if moves is None else moves, 0, 100
    )
    found = openings(rules, games // 2, whole_number("seed", seed, 0, MOST_SEED), moves, given)
    if len(found) < games // 2:
        source = "these starts give" if given else "this board has"
        message = f"{source} only {len(found)} openings, so a match is {2 * len(found)} games"
        warnings.warn(message, stacklevel=3)
    return found


def reported_positions(rules: Rules, path: PathLike | None) -> PositionSet | None:
    return positions.shipped(rules, "test") if path is None else positions.read(Path(path), rules)


def check_record_file(path: PathLike | None) -> None:
    records.checked_file(path)


def save_games(path: PathLike | None, matches: Sequence[Match]) -> None:
    if path is not None:
        records.append(Path(path), (game for match in matches for game in match.records()))
