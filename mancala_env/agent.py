"""What the environments and the evaluation ask of a player."""

from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from mancala_env.arrays import Integers
from mancala_env.compiled.jit import kernel
from mancala_env.errors import AgentError


@runtime_checkable
class Agent(Protocol):
    def act(self, boards: NDArray[Any], rng: np.random.Generator) -> NDArray[Any]:
        """Choose a legal action `(N,)` for each unfinished board `(N, 2 * pits + 2)`.

        A board is the mover's pits, their store, the opponent's pits and the opponent's store.
        """
        ...


def checked_act(agent: Agent, name: str, boards: Integers, rng: np.random.Generator) -> Integers:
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
    row = _first_illegal(boards, actions)
    if row >= 0:
        raise AgentError(
            f"agent {name!r} chose the illegal action {actions[row]} on the board "
            f"{boards[row].tolist()}"
        )
    return actions


@kernel
def _first_illegal(boards: Integers, actions: Integers) -> int:
    pits = boards.shape[1] // 2 - 1
    for row in range(len(boards)):
        if not 0 <= actions[row] < pits or boards[row, actions[row]] == 0:
            return row
    return -1
