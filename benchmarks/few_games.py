"""One game at a time, or a few, beside OpenSpiel on one thread: few_games.py [WORD].

Given a word, it runs only the rows whose label holds that word.
"""

import copy
import random
import sys
import time
from functools import partial

import gymnasium
import numpy as np
import pyspiel
from open_spiel.python import rl_environment
from searches import one_by_one, our_choice, positions, their_mcts
from shimmy import OpenSpielCompatibilityV0
from timing import any_legal, compare, timed, use_one_core

import mancala_env
from mancala_env import State
from mancala_training.vec_env import MancalaVecEnv

RULES = "empty_capture=false"  # OpenSpiel's.


def state_rate(rules):
    start = State.initial(rules)

    def trial():
        moves = 0
        started = time.perf_counter()
        for _ in range(300):
            state = start
            while not state.is_over:
                state = state.play(random.choice(state.legal_actions()))
                moves += 1
        return moves / (time.perf_counter() - started)

    return trial


def child_rate(name):
    start = pyspiel.load_game(name).new_initial_state()

    def trial():
        moves = 0
        started = time.perf_counter()
        for _ in range(300):
            state = start
            while not state.is_terminal():
                state = state.child(random.choice(state.legal_actions()))
                moves += 1
        return moves / (time.perf_counter() - started)

    return trial


def gymnasium_rate(opponent):
    env = gymnasium.make("mancala_env:Mancala-v0", opponent=opponent, rules=RULES)

    def trial():
        steps = 0
        started = time.perf_counter()
        for _ in range(100):
            _, info = env.reset()
            terminated = truncated = False
            while not (terminated or truncated):
                action = random.choice(info["action_mask"].nonzero()[0].tolist())
                _, _, terminated, truncated, info = env.step(action)
                steps += 1
        return steps / (time.perf_counter() - started)

    return trial


def one_seat_rate():
    """The first player's steps in OpenSpiel's `rl_environment`, with both playing at random."""
    env = rl_environment.Environment("mancala")

    def trial():
        steps = 0
        started = time.perf_counter()
        for _ in range(100):
            step = env.reset()
            while not step.last():
                player = step.observations["current_player"]
                step = env.step([random.choice(step.observations["legal_actions"][player])])
                steps += player == 0
        return steps / (time.perf_counter() - started)

    return trial


def make_vec_rate(games, opponent, steps):
    """The time that the learner takes to choose is left out."""
    envs = gymnasium.make_vec("mancala_env:Mancala-v0", games, opponent=opponent)
    rng = np.random.default_rng(0)

    def trial():
        _, info = envs.reset(seed=0)
        seconds = 0
        for _ in range(steps):
            actions = any_legal(info["action_mask"], rng)
            started = time.perf_counter()
            *_, info = envs.step(actions)
            seconds += time.perf_counter() - started
        return games * steps / seconds

    return trial


def vec_env_rate(games, opponent, steps):
    """A step and its masks, which MaskablePPO asks for in a call of their own."""
    envs = MancalaVecEnv(games, opponent)
    rng = np.random.default_rng(0)

    def trial():
        envs.seed(0)
        envs.reset()
        masks = envs.env_method("action_masks")
        seconds = 0
        for _ in range(steps):
            actions = any_legal(masks, rng)
            started = time.perf_counter()
            envs.step(actions)
            masks = envs.env_method("action_masks")
            seconds += time.perf_counter() - started
        return games * steps / seconds

    return trial


def copy_rate(make):
    env = make()
    env.reset(seed=0)
    return lambda: 100 / timed(lambda: [copy.deepcopy(env) for _ in range(100)])


def guided_move_rate():
    boards, _ = positions(4)
    return one_by_one(our_choice("pretrained:simulations=800"), boards)


def rollout_move_rate():
    _, states = positions(4)
    return one_by_one(their_mcts(pyspiel.load_game("mancala"), simulations=800), states)


def rows():
    """For each row: its label, a function that makes our trial, and the same two for the peer."""
    for game, rules, name in (("Kalah", RULES, "mancala"), ("Oware", "oware", "oware")):
        label = f"moves by `State.play`, {game}"
        yield label, partial(state_rate, rules), "`child`", partial(child_rate, name)
    one_seat = "one seat's steps in `rl_environment`", one_seat_rate
    for opponent in ("random", "heuristic", "alphabeta:depth=4"):
        label = f"`gymnasium.make` steps against `{opponent}`"
        yield label, partial(gymnasium_rate, opponent), *one_seat
    batches = (8, "random", 500), (8, "pretrained", 50), (64, "pretrained", 20)
    for games, opponent, steps in batches:
        for name, rate in (("make_vec", make_vec_rate), ("MancalaVecEnv", vec_env_rate)):
            label = f"`{name}` steps, {games} games against `{opponent}`"
            yield label, partial(rate, games, opponent, steps), *one_seat
    shimmy = partial(copy_rate, partial(OpenSpielCompatibilityV0, game_name="mancala"))
    label = "`copy.deepcopy` of the PettingZoo environment"
    yield label, partial(copy_rate, mancala_env.env), "the same through Shimmy", shimmy
    label = "moves by `pretrained:simulations=800`"
    yield label, guided_move_rate, "`MCTSBot`, with 800 rollouts and no network", rollout_move_rate


if __name__ == "__main__":
    use_one_core()
    word = sys.argv[1] if len(sys.argv) > 1 else ""
    for label, ours, peer_name, peer in rows():
        if word in label:
            compare(label, ours(), peer_name, peer())
