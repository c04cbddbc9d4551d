"""An agent's games against itself, move by move."""

from collections.abc import Sequence

import numpy as np

from mancala_agents.evaluation.match import Entrant, final_margins
from mancala_agents.storage.datasets import Moves
from mancala_env.agent import checked_act
from mancala_env.envs import episode
from mancala_env.envs.game_array import Games
from mancala_env.envs.options import Options
from mancala_env.game.state import State


def self_play(entrant: Entrant, starts: Sequence[State], rng: np.random.Generator) -> Moves:
    """One game from each start. The rows are in the order of the games, then of their moves."""
    rules = starts[0].rules
    games = Games(len(starts), Options(rules, "raise"))
    games.place(np.arange(len(starts)), starts)
    steps = []
    while len(rows := np.flatnonzero(games.records["status"] == episode.PLAYING)):
        boards = games.boards(rows)
        actions = checked_act(entrant.agent, entrant.name, rules, boards, rng)
        steps.append((boards, actions, games.records["player"][rows].astype(np.int64), rows))
        games.play(rows, actions)
    boards, actions, players, rows = map(np.concatenate, zip(*steps, strict=True))
    moves = Moves(boards, actions, players, rows, final_margins(games)[rows] * (1 - 2 * players))
    return moves.rows(np.argsort(rows, kind="stable"))
