"""What a user's own learner is given."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mancala_agents.network.forward import Reward
from mancala_env.game.rules import Rules
from mancala_env.game.state import State


@dataclass(frozen=True)
class Setup:
    """The parts of the config that every learner should follow.

    Attributes:
        rules, reward, starts: as the environments take them.
        seed: for the learner's own generators. The global ones are already seeded.
        device: "cpu" or "cuda".
        new_network: returns a new torch module on that device, as `network` and `start_from` say.
            It maps float32 boards `(N, 2 * pits + 2)` to `(logits (N, pits), value (N,))`. As an
            agent, it plays the legal move with the highest logit.
    """

    rules: Rules
    reward: Reward
    starts: tuple[State, ...] | None
    seed: int
    device: str
    new_network: Callable[[], Any]
