"""Saying beforehand about how often a language model will be called."""

import sys
from collections.abc import Sequence

import numpy as np

from mancala_agents.arena.games import Entrant, self_play
from mancala_agents.players.scripted import HeuristicAgent
from mancala_agents.players.text_agent import TextAgent
from mancala_agents.terminal.printing import printable
from mancala_env.game.state import State


def announce(entrant: Entrant, games: int, openings: Sequence[State], positions: int) -> None:
    """The length of a game is taken from a few quick ones."""
    if not isinstance(entrant.agent, TextAgent):
        return
    some, stand_in = openings[:16], Entrant("heuristic", HeuristicAgent(openings[0].rules))
    moves_a_game = (
        len(self_play([stand_in], some, np.random.default_rng(0)).actions) / len(some) / 2
    )
    in_games = int(float(f"{games * moves_a_game:.2g}"))
    parts = {f"in {games:,} games": in_games, "in grading": positions}
    where = ", and ".join(f"{calls:,} {part}" for part, calls in parts.items() if calls)
    message = (
        f"{entrant.name} will make about {in_games + positions:,} calls of its model, and more for "
        f"retries: {where}."
    )
    print(printable(message), file=sys.stderr)
