"""Q-learning for both seats, with the games and the learning all inside one `jax.jit`."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from mancala_agents import evaluate
from mancala_env import functional

GAME = functional.make(xp=jnp, reward="margin")
ROWS = jnp.arange(256)


def action_values(weights, boards):
    """For each action, the stones that the mover expects to gain on the opponent, in fours."""
    hidden = jax.nn.relu(boards / 4 @ weights["in"] + weights["bias"])
    return hidden @ weights["out"]


def best(values, mask):
    return jnp.where(mask, values, -jnp.inf).argmax(axis=1)


def play_and_learn(carry, key):
    weights, scale, state = carry
    values = action_values(weights, state.observation)
    action = best(values + 0.2 * jax.random.gumbel(key, values.shape), state.action_mask)
    after = GAME.step(state, action)

    # After a free turn the next value is still the mover's. Never assume that turns alternate.
    sign = jnp.where(after.player == state.player, 1, -1)
    later = action_values(weights, after.observation)
    later = jnp.where(after.terminated, 0, later[ROWS, best(later, after.action_mask)])
    target = after.rewards[ROWS, state.player] / 4 + 0.8 * sign * later

    def loss(weights):
        return jnp.mean((action_values(weights, state.observation)[ROWS, action] - target) ** 2)

    slope = jax.grad(loss)(weights)  # Then a step of RMSProp.
    scale = jax.tree.map(lambda s, g: 0.99 * s + 0.01 * g**2, scale, slope)
    weights = jax.tree.map(lambda w, g, s: w - 2e-3 * g / (s**0.5 + 1e-6), weights, slope, scale)
    return (weights, scale, GAME.restart(after)), after.illegal_move.sum()


@partial(jax.jit, static_argnames="steps")
def train(key, steps):
    first, second = jax.random.split(key)
    inward = 0.3 * jax.random.normal(first, (14, 128))
    weights = {"in": inward, "bias": jnp.zeros(128), "out": jnp.zeros((128, 6))}
    carry = weights, jax.tree.map(jnp.zeros_like, weights), GAME.init(len(ROWS))
    (weights, _, _), illegal = jax.lax.scan(play_and_learn, carry, jax.random.split(second, steps))
    return weights, illegal.sum()


class QAgent:
    def __init__(self, weights):
        self.weights = jax.device_get(weights)

    def act(self, boards, rng):
        values = np.maximum(boards / 4 @ self.weights["in"] + self.weights["bias"], 0)
        legal = GAME.rules.action_masks(boards)
        return np.where(legal, values @ self.weights["out"], -np.inf).argmax(axis=1)


def main(steps=20_000):
    """Returns the score against `random`, and how many moves in training were illegal."""
    weights, illegal = train(jax.random.key(0), steps)
    return evaluate(QAgent(weights), ["random"]).matches[0].score, int(illegal)


if __name__ == "__main__":
    print("score against random:", main()[0].show())
