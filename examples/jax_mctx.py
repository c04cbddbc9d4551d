"""Tree search with mctx over the real rules. Put your network in place of `guess`."""

import math
from functools import partial

import jax
import jax.numpy as jnp
import mctx
import numpy as np

from mancala_agents import evaluate
from mancala_env import functional

GAME = functional.make(xp=jnp, reward="margin")


def guess(state):
    """Logits, and the margin that the mover has still to win. This knows nothing of either."""
    return jnp.where(state.action_mask, 0.0, -1e9), jnp.zeros(len(state.player))


def expand(params, key, action, state):
    after = GAME.step(state, action)
    logits, value = guess(after)
    # mctx backs up `reward + discount * value`. The usual discount of -1 is wrong on a free turn.
    sign = jnp.where(after.player == state.player, 1.0, -1.0)
    output = mctx.RecurrentFnOutput(
        reward=after.rewards[jnp.arange(len(action)), state.player],
        discount=jnp.where(after.terminated | after.truncated, 0.0, sign),
        prior_logits=logits,
        value=value,
    )
    return output, after


@partial(jax.jit, static_argnames="simulations")
def search(key, state, simulations):
    logits, value = guess(state)
    root = mctx.RootFnOutput(prior_logits=logits, value=value, embedding=state)
    return mctx.gumbel_muzero_policy(
        None, key, root, expand, simulations, invalid_actions=~state.action_mask
    )


class SearchAgent:
    def act(self, boards, rng):
        # Each new batch size would compile again, so the boards are repeated to a round number.
        rows = 64 * math.ceil(len(boards) / 64)
        padded = np.resize(boards, (rows, boards.shape[1]))
        key = jax.random.key(rng.integers(2**31))
        return np.array(search(key, GAME.from_boards(padded), 64).action[: len(boards)])


if __name__ == "__main__":
    score = evaluate(SearchAgent(), ["greedy"], games=64).matches[0].score
    print("score against greedy:", score.show())
