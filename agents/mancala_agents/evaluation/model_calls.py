"""Saying beforehand about how often a language model will be called."""

import sys
from collections.abc import Sequence

import numpy as np

from mancala_agents.arena.games import Entrant, self_play
from mancala_agents.players.scripted import HeuristicAgent
from mancala_agents.players.text_agent import TextAgent
from mancala_agents.terminal.printing import printable
from mancala_env.game.state import State


def announce(
    entrant: Entrant,
    games: int,
    openings: Sequence[State],
    positions: int,
    *,
    may_stop_early: bool = False,
) -> None:
    """If the entrant is a language model, say so before it plays `games` and is graded."""
    if not isinstance(entrant.agent, TextAgent):
        return
    in_games = _to_two_figures(games * _own_moves_a_game(openings))
    parts = []
    if in_games:
        parts.append(f"{in_games:,} in {games:,} games")
    if positions:
        parts.append(f"{positions:,} in grading")
    message = (
        f"{entrant.name} will make about {in_games + positions:,} calls of its model, and more for "
        f"retries: {', and '.join(parts)}."
    )
    if may_stop_early:
        message += " It stops sooner if the verdict is clear."
    print(printable(message), file=sys.stderr)


def _own_moves_a_game(openings: Sequence[State]) -> float:
    """One player's, as a few quick games show."""
    some = openings[:16]
    stand_in = Entrant("heuristic", HeuristicAgent(openings[0].rules))
    moves = self_play([stand_in], some, np.random.default_rng(0))
    return len(moves.actions) / len(some) / 2


def _to_two_figures(number: float) -> int:
    return int(float(f"{number:.2g}"))
