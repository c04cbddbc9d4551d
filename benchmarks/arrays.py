"""`functional` under torch.compile and jax.jit: arrays.py torch|jax [GAMES] [RULES].

It runs on a GPU if there is one. Each step plays actions chosen beforehand, and restarts the games
that ended. Every field of every state is written, as it would be for a learner.
"""

import argparse

import numpy as np
from timing import rates, rounded, timed

from mancala_env import functional

STEPS = 128


def script(games, rules):
    """Random legal actions `(STEPS, games)`, and the boards that they lead to."""
    game = functional.make(rules)
    rng = np.random.default_rng(0)
    actions = []
    state = game.init(min(games, 4096))
    for _ in range(STEPS):
        actions.append((rng.random(state.action_mask.shape) + state.action_mask).argmax(axis=1))
        state = game.restart(game.step(state, actions[-1]))
    rows = np.arange(games) % 4096
    return np.array(actions, np.int32)[:, rows], state.observation[rows]


def jax_rate(games, rules):
    import jax

    game = functional.make(rules, jax.numpy)
    start = game.init(games)
    actions, boards = script(games, rules)
    actions = jax.device_put(actions)

    def advance(state, chosen):
        # The barrier keeps XLA from dropping the rewards, which nothing here reads.
        return game.restart(jax.lax.optimization_barrier(game.step(state, chosen))), None

    play = jax.jit(lambda start, actions: jax.lax.scan(advance, start, actions)[0])
    np.testing.assert_array_equal(play(start, actions).observation, boards)
    return lambda: STEPS * games / timed(lambda: jax.block_until_ready(play(start, actions)))


def torch_rate(games, rules):
    import torch

    device = "cuda" if torch.cuda.is_available() else "cpu"
    game = functional.make(rules, torch, device=device)
    actions, boards = script(games, rules)
    actions = [torch.tensor(row, device=device) for row in actions]
    advance = torch.compile(
        lambda state, chosen: game.restart(game.step(state, chosen)), fullgraph=True
    )

    def play():
        state = game.init(games)
        for chosen in actions:
            state = advance(state, chosen)
        state.moves[0].item()  # Waits for the device.
        return state

    np.testing.assert_array_equal(play().observation.cpu(), boards)
    return lambda: STEPS * games / timed(play)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("library", nargs="?", choices=["jax", "torch"], default="jax")
    parser.add_argument("games", nargs="?", type=int, default=4096)
    parser.add_argument("rules", nargs="?", default="kalah")
    given = parser.parse_args()
    make_trial = jax_rate if given.library == "jax" else torch_rate
    (rate,) = rates(make_trial(given.games, given.rules))
    print(
        f"{given.library}, {given.games:,} games of {given.rules}: {rounded(rate)} steps a second"
    )
