"""Rings of entrants that beat each other in turn, which no single rating can describe."""

from collections.abc import Mapping

import numpy as np

from mancala_agents.evaluation.stats.paired import Samples, beyond_noise, match_score


def cycles(scores: Mapping[tuple[int, int], Samples]) -> list[list[int]]:
    """The shortest ring in each group of entrants that rings connect.

    In a ring each entrant beats the next beyond noise, and the last beats the first.

    A ring that is not really there has a link that points the wrong way. Any pairing could be that
    link, so the intervals are widened to hold for all of them at once (Bonferroni's rule).
    """
    from scipy.sparse.csgraph import connected_components, shortest_path

    entrants = max(map(max, scores)) + 1
    beats = np.zeros((entrants, entrants))
    for (first, second), samples in scores.items():
        side = beyond_noise(match_score(samples, comparisons=len(scores)), even=0.5)
        beats[first, second] = side > 0
        beats[second, first] = side < 0
    _, groups = connected_components(beats, connection="strong")
    lengths, before = shortest_path(beats, return_predecessors=True)
    # A ring is a win of `last` over `first`, and the shortest path from `first` back to `last`.
    wins = sorted(np.argwhere(beats).tolist(), key=lambda win: lengths[win[1], win[0]])
    found = {}
    for last, first in wins:
        if groups[first] == groups[last] and groups[first] not in found:
            ring = [last]
            while ring[0] != first:
                ring.insert(0, int(before[first, ring[0]]))
            found[groups[first]] = ring
    return list(found.values())
