"""What the benchmarks share. Rates are medians after a warm-up, with rivals taking turns."""

import statistics
import time

import numpy as np


def timed(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def rates(*trials, repeats=5):
    """Each trial returns how much it did a second."""
    rounds = [[trial() for trial in trials] for _ in range(repeats + 1)]
    return [statistics.median(column) for column in zip(*rounds[1:], strict=True)]


def compare(work, ours, peer, target=None):
    mine, theirs = rates(ours, peer)
    goal = f" (target {target})" if target else ""
    print(f"{work}: {mine:,.0f} against {theirs:,.0f} a second, {mine / theirs:.1f} times{goal}")


def any_legal(masks, rng):
    return (rng.random(masks.shape, np.float32) + masks).argmax(axis=1)


def batch_rate(env, steps):
    """Moves a second in a `BatchEnv`. The actions are chosen beforehand, then played again."""
    rng, step, script = np.random.default_rng(0), env.reset(seed=0), []
    for _ in range(steps):
        script.append(any_legal(step.action_mask, rng))
        step = env.step(script[-1])

    def replay():
        for actions in script:
            env.step(actions)

    def trial():
        env.reset(seed=0)
        return steps * env.num_envs / timed(replay)

    return trial
