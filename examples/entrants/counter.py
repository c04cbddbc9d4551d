"""A batch agent: it sees only boards, and sows the pit that holds the most."""

import numpy as np


class Counter:
    def __init__(self, rules):
        self.rules = rules

    def act(self, boards, rng):
        counts = boards[:, : self.rules.pits]
        return np.where(self.rules.action_masks(boards), counts, -1).argmax(axis=1)
