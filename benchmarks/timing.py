"""What the benchmarks share. Rates are medians after a warm-up, with rivals taking turns."""

import os
import statistics
import time

import numpy as np


def use_one_core():
    """JAX and BLAS would use every core."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


def timed(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def rates(*trials, repeats=21):
    """The median of what each trial returns, which is usually how much it did a second."""
    rounds = [[trial() for trial in trials] for _ in range(repeats + 1)]
    return [statistics.median(column) for column in zip(*rounds[1:], strict=True)]


def row(*cells):
    """Print a line of a table in docs/performance.md."""
    print("|", " | ".join(cells), "|", flush=True)


def rounded(number):
    """Three significant digits."""
    if number >= 1e6:
        return f"{number / 1e6:.3g} M"
    three_digits = float(f"{number:.3g}")
    return f"{three_digits:,g}"


def compare(work, ours, peer_name, peer):
    mine, theirs = rates(ours, peer)
    row(work, rounded(mine), peer_name, rounded(theirs), rounded(mine / theirs))


def any_legal(masks, rng):
    """A random legal action for each row: the noise is below 1, so a legal one always wins."""
    return (rng.random(masks.shape, np.float32) + masks).argmax(axis=1)


def batch_rate(env, steps):
    """Moves a second in a `BatchEnv`. The actions are chosen beforehand, then played again."""
    rng = np.random.default_rng(0)
    step = env.reset(seed=0)
    script = []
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
