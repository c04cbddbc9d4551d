"""What the environments and the evaluation ask of a player."""

from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from mancala_env.arrays import Integers
from mancala_env.compiled.jit import kernel
from mancala_env.compiled.sides import read_side, stones_at
from mancala_env.errors import AgentError
from mancala_env.game.kernels import Packed, legal, pit_count
from mancala_env.game.rules import Rules, packed


@runtime_checkable
class Agent(Protocol):
    """Anything with an `act` method can play: as an opponent, in a match or in a tournament."""

    def act(self, boards: NDArray[Any], rng: np.random.Generator) -> NDArray[Any]:
        """Choose a legal action `(N,)` for each unfinished board `(N, 2 * pits + 2)`.

        A board is the mover's pits, their store, the opponent's pits and the opponent's store.
        `boards` is int64, and the agent's to change. `rules.action_masks` says what is legal.
        """
        ...


def checked_act(
    agent: Agent, name: str, rules: Rules, boards: Integers, rng: np.random.Generator
) -> Integers:
    """Ask for actions, and blame the agent by name for an exception or an illegal move."""
    try:
        actions = np.asarray(agent.act(boards.copy(), rng))  # The agent may write on its copy.
    except Exception as error:
        raise AgentError(f"agent {name!r} raised {type(error).__name__}: {error}") from error
    if actions.shape != (len(boards),) or actions.dtype.kind not in "iu":
        raise AgentError(
            f"agent {name!r} must return {len(boards)} integers, one for each board, "
            f"not {actions.dtype} of shape {actions.shape}"
        )
    actions = np.ascontiguousarray(actions, np.int64)
    row = _first_illegal(packed(rules), boards, actions)
    if row >= 0:
        raise AgentError(
            f"agent {name!r} chose the illegal action {actions[row]} on the board "
            f"{boards[row].tolist()}"
        )
    return actions


@kernel
def _first_illegal(rules: Packed, boards: Integers, actions: Integers) -> int:
    pits = pit_count(rules)
    for row in range(len(boards)):
        own, other = read_side(boards[row], 0, pits), read_side(boards[row], pits + 1, pits)
        if not (0 <= actions[row] < pits and stones_at(legal(rules, own, other), actions[row])):
            return row
    return -1
