"""The search agents beside OpenSpiel's on one thread, and the gain from a second thread."""

import random

import numpy as np
import pyspiel
from open_spiel.python.algorithms.minimax import alpha_beta_search
from timing import batch_rate, compare, rates, row, timed

from mancala_agents import make_agent, tournament
from mancala_env import BatchEnv, State
from mancala_env.compiled import threads
from mancala_env.game.state import mover_view

RULES = "empty_capture=false"  # OpenSpiel's.
GAME, OWARE = pyspiel.load_game("mancala"), pyspiel.load_game("oware")


def positions(count, rules=RULES, game=GAME):
    """The same early positions in both libraries."""
    rng = random.Random(0)
    boards, states = [], []
    for index in range(count):
        ours, theirs = State.initial(rules), game.new_initial_state()
        for _ in range(index % 10):
            action = rng.choice(ours.legal_actions())
            theirs.apply_action(theirs.legal_actions()[ours.legal_actions().index(action)])
            ours = ours.play(action)
        boards.append(mover_view(ours))
        states.append(theirs)
    return np.array(boards), states


def one_by_one(choose, positions, units=1):
    """A trial of choosing a move in each position. One choice counts for so many `units`."""
    return lambda: units * len(positions) / timed(lambda: [choose(each) for each in positions])


def our_choice(spec, rules=RULES):
    agent = make_agent(spec, rules)
    rng = np.random.default_rng(0)
    return lambda board: agent.act(board[None], rng)


def their_mcts(game, simulations):
    evaluator = pyspiel.RandomRolloutEvaluator(n_rollouts=1, seed=0)
    return pyspiel.MCTSBot(
        game,
        evaluator,
        uct_c=1.4,
        max_simulations=simulations,
        max_memory_mb=1000,
        solve=False,
        seed=0,
        verbose=False,
    ).step


def their_alphabeta(state):
    sign = 1 if state.current_player() == 0 else -1

    def store_difference(leaf):
        board = leaf.observation_tensor(0)
        return sign * (board[7] - board[0])

    return alpha_beta_search(GAME, state, store_difference, 8, state.current_player())


def on_threads(count, trial):
    def limited():
        with threads.limited(count):
            return trial()

    return limited


def batched(spec, boards):
    agent = make_agent(spec, RULES)
    rng = np.random.default_rng(0)
    return lambda: len(boards) / timed(lambda: agent.act(boards, rng))


def tournament_rate():
    games = 3 * 200  # `random` joins them, which makes three pairings.
    return games / timed(lambda: tournament(["alphabeta:depth=8", "mcts:simulations=100"]))


if __name__ == "__main__":
    for rules, game, name in (("oware", OWARE, "Oware"), (RULES, GAME, "Kalah")):
        boards, states = positions(10, rules, game)
        ours = one_by_one(our_choice("mcts:simulations=5000", rules), boards, units=5000)
        theirs = one_by_one(their_mcts(game, simulations=5000), states, units=5000)
        compare(f"`mcts` simulations, {name}", ours, "OpenSpiel's C++ `MCTSBot`", theirs)
    ours = one_by_one(our_choice("alphabeta:depth=8"), np.tile(boards, (20, 1)))
    theirs = one_by_one(their_alphabeta, states)
    compare("`alphabeta:depth=8` moves", ours, "OpenSpiel's Python `alpha_beta_search`", theirs)
    print()

    boards, _ = positions(512)
    specs = "alphabeta:depth=8", "mcts:simulations=500", "pretrained:simulations=64"
    trials = {f"`{spec}`, 512 positions": batched(spec, boards) for spec in specs}
    trials["`BatchEnv(100_000)`"] = batch_rate(BatchEnv(100_000), 50)
    trials["a tournament of search agents"] = tournament_rate
    for work, trial in trials.items():
        two, one = rates(on_threads(2, trial), on_threads(1, trial))
        row(work, f"{two / one:.1f}")
