"""Each environment beside its peer, on one thread."""

import random
import time

import gymnasium
import numpy as np
import pyspiel
from arrays import jax_rate
from shimmy import OpenSpielCompatibilityV0
from timing import any_legal, batch_rate, compare, timed, use_one_core

import mancala_env

RULES = "empty_capture=false"  # OpenSpiel's.


def aec_rate(env, games):
    def trial():
        moves = 0
        started = time.perf_counter()
        for _ in range(games):
            env.reset()
            for agent in env.agent_iter():
                observation, _, terminated, truncated, info = env.last()
                if terminated or truncated:
                    env.step(None)
                    continue
                mask = (info if "action_mask" in info else observation)["action_mask"]
                env.step(env.action_space(agent).sample(mask))
                moves += 1
        return moves / (time.perf_counter() - started)

    return trial


def openspiel_replay_rate(name="mancala"):
    game = pyspiel.load_game(name)
    scripts = []
    for _ in range(1000):
        state = game.new_initial_state()
        while not state.is_terminal():
            state.apply_action(random.choice(state.legal_actions()))
        scripts.append(state.history())

    def replay():
        for script in scripts:
            state = game.new_initial_state()
            for action in script:
                state.observation_tensor()
                state.legal_actions()
                state.apply_action(action)
                state.is_terminal()

    return lambda: sum(map(len, scripts)) / timed(replay)


def vector_rate(mode, steps):
    envs = gymnasium.make_vec("mancala_env:Mancala-v0", 4096, mode)
    rng = np.random.default_rng(0)
    _, info = envs.reset(seed=0)

    def trial():
        nonlocal info
        seconds = 0
        for _ in range(steps):
            actions = any_legal(info["action_mask"], rng)
            started = time.perf_counter()
            *_, info = envs.step(actions)
            seconds += time.perf_counter() - started
        return 4096 * steps / seconds

    return trial


if __name__ == "__main__":
    use_one_core()
    ours = aec_rate(mancala_env.env(rules=RULES), games=1000)
    theirs = aec_rate(OpenSpielCompatibilityV0(game_name="mancala"), games=60)
    compare("PettingZoo loop", ours, "OpenSpiel through Shimmy", theirs)
    replay = "OpenSpiel from Python, moves chosen beforehand"
    batch = batch_rate(mancala_env.BatchEnv(4096, rules=RULES), 1000)
    compare("`BatchEnv(4096)`", batch, replay, openspiel_replay_rate())
    oware = batch_rate(mancala_env.BatchEnv(4096, rules="oware"), 1000)
    compare("`BatchEnv(4096)`, Oware", oware, replay, openspiel_replay_rate("oware"))
    toguz = batch_rate(mancala_env.BatchEnv(4096, rules="toguz"), 1000)
    nearest = "OpenSpiel's Oware, as it has no Toguz Kumalak"
    compare("`BatchEnv(4096)`, Toguz Kumalak", toguz, nearest, openspiel_replay_rate("oware"))
    jitted = jax_rate(4096, RULES)
    work = "`functional` under `jax.jit`, 4,096 games"
    compare(work, jitted, replay, openspiel_replay_rate())
    work = "`make_vec`, 4,096 games against `random`"
    native = vector_rate("vector_entry_point", 300)
    compare(work, native, "`SyncVectorEnv` over our own environment", vector_rate("sync", 4))
