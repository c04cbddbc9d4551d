"""The replay buffer: a ring of the latest examples."""

import numpy as np

from mancala_training.learners.alphazero.self_play import Examples
from mancala_training.learners.interface import Snapshot


class Replay:
    def __init__(self, size: int, pits: int) -> None:
        self.added = 0
        self._size = size
        self._ring = Examples(
            boards=np.zeros((size, 2 * pits + 2), np.int16),
            policy=np.zeros((size, pits), np.float32),
            value=np.zeros(size, np.float32),
            action_values=np.zeros((size, pits), np.float32),
        )

    def add(self, examples: Examples) -> None:
        count = len(examples.value)
        rows = (self.added + np.arange(count)) % self._size
        latest = slice(-self._size, None)  # A round may hold more than the whole buffer.
        for name, ring in self._ring._asdict().items():
            ring[rows[latest]] = getattr(examples, name)[latest]
        self.added += count

    def sample(self, count: int, rng: np.random.Generator) -> Examples:
        rows = rng.integers(min(self.added, self._size), size=count)
        return Examples._make(ring.take(rows, axis=0) for ring in self._ring)

    def snapshot(self) -> Snapshot:
        filled = {name: ring[: self.added] for name, ring in self._ring._asdict().items()}
        return {"added": self.added, **filled}

    def restore(self, snapshot: Snapshot) -> None:
        self.added = snapshot["added"]
        for name, ring in self._ring._asdict().items():
            ring[: self.added] = snapshot[name]
