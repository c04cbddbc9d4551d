"""Starts that are draws under perfect play, after Todd Neller's FairKalah."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from mancala_agents.network import pretrained
from mancala_agents.players.network_agent import NetworkAgent
from mancala_agents.solver.bounds import Bounds, Prover
from mancala_agents.solver.engine import Engine
from mancala_agents.solver.limits import DEFAULT_MEMORY_MB, require_solvable, require_table
from mancala_agents.terminal.progress import progress_bar
from mancala_env.compiled import threads
from mancala_env.game.rules import Rules, total_stones
from mancala_env.game.state import State, sides


def candidates(rules: Rules) -> list[State]:
    """The usual start with one or two stones moved to other pits or to stores.

    If a network ships for the rules, those that it takes to be the most even come first.
    """
    boards = {State.initial(rules).board}
    for _ in range(2):
        boards |= {moved for board in boards for moved in _one_stone_moved(board)}
    states = [State(rules, board) for board in sorted(boards)]
    states = [state for state in states if not state.is_over]
    if not pretrained.exists(rules):
        return states
    agent = NetworkAgent(pretrained.load(rules).network, rules)
    _, values = agent.predict(np.array([state.board for state in states]))
    return [states[index] for index in np.argsort(abs(values), kind="stable")]


def _one_stone_moved(board: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    for source, target in permutations(range(len(board)), 2):
        if board[source]:
            moved = list(board)
            moved[source] -= 1
            moved[target] += 1
            yield tuple(moved)


def fair_starts(rules: Rules, memory_mb: int = DEFAULT_MEMORY_MB) -> Iterator[State]:
    """Each candidate that the solver proves to be a draw, as it is found."""
    require_solvable(rules)  # Now, and not at the first start that is asked for.
    require_table(rules, total_stones(rules), memory_mb)
    return _search(rules, memory_mb)


def _search(rules: Rules, memory_mb: int) -> Iterator[State]:
    engine = Engine(rules, memory_mb)
    states = candidates(rules)
    engine.prepare(total_stones(rules), len(states))
    size = threads.count()
    found = 0
    with progress_bar("Looking for draws", len(states)) as show:
        for first in range(0, len(states), size):
            for state in _draws(engine, states[first : first + size]):
                found += 1
                yield state
            show(first + size, f"{found} found")


def _draws(engine: Engine, states: list[State]) -> list[State]:
    bounds = [Bounds.of(*sides(each), each.scores[0] - each.scores[1]) for each in states]

    def outcome(index: int, prove: Prover) -> int:
        return bounds[index].outcome(prove)

    outcomes = engine.each(bounds, outcome)
    return [state for state, each in zip(states, outcomes, strict=True) if each == 0]
