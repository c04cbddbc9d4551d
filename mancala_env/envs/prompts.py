"""The text environment's observation space, and its way through `AsyncVectorEnv`.

That reads the workers' shared memory once, and from then on returns deep copies of what it read.
This suits arrays, which are views of the memory. For text we supply a view of our own.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import read_from_shared_memory, write_to_shared_memory
from numpy.typing import NDArray


class Prompts(spaces.Text):
    """`Text` that worker processes can share."""


class _SharedPrompts(Sequence[str]):
    """The prompts that the shared memory holds now."""

    def __init__(self, rows: NDArray[np.str_]) -> None:
        self._rows = rows

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        return tuple(self._rows.tolist())[index]

    def __deepcopy__(self, memo: dict[int, Any]) -> tuple[str, ...]:
        return tuple(self._rows.tolist())


def _rows(space: Prompts, shared_memory: Any) -> NDArray[np.str_]:
    """Gymnasium allots four bytes to each character, just as NumPy's strings take."""
    return np.frombuffer(shared_memory.get_obj(), f"U{space.max_length}")


@read_from_shared_memory.register(Prompts)
def _read(space: Prompts, shared_memory: Any, n: int = 1) -> Any:
    return _SharedPrompts(_rows(space, shared_memory))


@write_to_shared_memory.register(Prompts)
def _write(space: Prompts, index: int, prompt: str, shared_memory: Any) -> None:
    if len(prompt) > space.max_length:
        raise ValueError(f"a prompt holds at most {space.max_length} characters, not {len(prompt)}")
    _rows(space, shared_memory)[index] = prompt
