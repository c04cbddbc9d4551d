"""Tree search guided by a network, over many positions at once.

The root picks moves by Gumbel sequential halving (Danihelka et al., "Policy improvement by
planning with Gumbel", ICLR 2022). A value is the margin still to be won, in stones, for the player
to move; each edge carries the move's gain and a sign, which is 1 for a free turn. In a search
for the win only the move that decides the game gains, and it gains `STONES_IN_A_WIN`.
"""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mancala_env.arrays import Floats, Integers
from mancala_env.compiled import shards, threads
from mancala_env.compiled.jit import inlined, kernel
from mancala_env.compiled.masks import has_action
from mancala_env.compiled.sides import blank, is_empty, record_type, stones_in_play
from mancala_env.game.boards import Positions
from mancala_env.game.kernels import Packed, legal, move
from mancala_env.game.rules import Rules, packed, side_type

Evaluate = Callable[[Positions], Floats]
"""Positions to `(N, pits + 1)`: the logits, then the value."""
STONES_IN_A_WIN = 6

_SHARD = 512  # Trees.
_NODES_IN_A_SHARD = 1 << 18  # About 40 MB.
_LOGITS_PER_STONE = 1.0  # How far a searched value outweighs the prior...
_VISITS_TO_DOUBLE = 16  # ...and how soon visits add to that.

_NODE_FIELDS = (
    ("parent", np.int32),
    ("action", np.int8),  # From the parent, with the move's gain and sign.
    ("sign", np.int8),
    ("gain", np.int16),
    ("lead", np.int16),
    ("stored", np.int16),
)
_EDGE = np.dtype(
    [
        ("logit", np.float32),  # -inf for an illegal move.
        ("value", np.float32),  # The network's value of the node, until the first visit.
        ("share", np.float32),  # Under the improved policy.
        ("visits", np.int32),
        ("child", np.int32),
    ]
)


class Searched(NamedTuple):
    action: Integers  # (N,)
    logits: Floats  # (N, pits): the network's, -inf for an illegal move
    values: Floats  # (N, pits): for each action


def search(
    rules: Rules,
    evaluate: Evaluate,
    positions: Positions,
    simulations: int,
    noise: Floats | None = None,
    *,
    for_the_win: bool = False,
    whole_batch: bool = False,
) -> Searched:
    """Search each position. Gumbel `noise`, `(N, pits)`, makes the root explore.

    Each thread takes a shard of the trees, unless `evaluate` wants the `whole_batch`.
    """
    shape = len(positions), rules.pits
    out = Searched(np.empty(shape[0], np.int64), *(np.empty(shape, np.float32) for _ in range(2)))
    root_noise = np.zeros(shape, np.float32) if noise is None else noise

    def work(rows: slice, stop: threads.Flag) -> None:
        some = positions[rows]
        root = _grow(rules, evaluate, some, simulations, root_noise[rows], for_the_win, stop)
        most = root["visits"].max(axis=1, keepdims=True)
        score = root_noise[rows] + root["logit"] + _trust(most) * root["value"]
        finalists = root["visits"] >= np.maximum(most - 1, 1)
        out.action[rows] = np.where(finalists, score, -np.inf).argmax(axis=1)
        out.logits[rows] = root["logit"]
        # A move that was never tried must not look better than those that were.
        worst = np.where(root["visits"] > 0, root["value"], np.inf).min(axis=1, keepdims=True)
        out.values[rows] = np.where(root["visits"] > 0, root["value"], np.minimum(worst, 255))

    if whole_batch:
        work(slice(None), threads.new_flag())
    else:
        shards.run(work, len(positions), 48, min(_SHARD, _NODES_IN_A_SHARD // simulations))
    return out


def _grow(
    rules: Rules,
    evaluate: Evaluate,
    positions: Positions,
    simulations: int,
    noise: Floats,
    for_the_win: bool,
    stop: threads.Flag,
) -> NDArray[Any]:
    """Return the roots' edges, `(N, pits)`."""
    count, code = len(positions), packed(rules)
    nodes = np.empty((count, simulations + 1), record_type(side_type(rules), _NODE_FIELDS))
    edges = np.empty((count, simulations + 1, rules.pits), _EDGE)
    leaves = positions.copy()
    indices = np.zeros(count, np.int64)
    for field in ("own", "other", "lead", "stored"):
        nodes[field][:, 0] = leaves[field]
    schedule = _halving_schedule(rules.pits, simulations)

    def advance(done: int, outputs: Floats, rows: slice) -> None:
        trees = nodes[rows], edges[rows], leaves[rows], indices[rows], outputs[rows], noise[rows]
        _advance(code, for_the_win, done, schedule, *trees)

    for done in range(simulations + 1):
        outputs = evaluate(leaves)
        if for_the_win:
            outputs[:, -1] = outputs[:, -1].clip(-1, 1) * STONES_IN_A_WIN
        # A shard is too small to be split, so a thread of the pool never waits for the pool.
        threads.split(partial(advance, done, outputs), count, _SHARD)
        if stop[0]:
            break
    return edges[:, 0]


@lru_cache(maxsize=8)
def _halving_schedule(pits: int, simulations: int) -> Integers:
    """`(pits + 1, simulations)`: by legal moves, the visits that the next root move has had."""
    schedule = np.zeros((pits + 1, simulations), np.int64)
    for choices in range(1, pits + 1):
        rounds, kept, visits = max((choices - 1).bit_length(), 1), choices, 0
        row: list[int] = []
        while len(row) < simulations:
            for _ in range(max(simulations // (rounds * kept), 1)):
                row += [visits] * kept
                visits += 1
            kept = min(max((kept + 1) // 2, 2), choices)
        schedule[choices] = row[:simulations]
    return schedule


def _trust(most_visits: Any) -> Any:
    return _LOGITS_PER_STONE * (1 + most_visits / _VISITS_TO_DOUBLE)


_compiled_trust = inlined(_trust)


@inlined
def _improve(edges: NDArray[Any]) -> float:
    """Update a node's improved policy, and return the node's value under it."""
    most_visits, top = 0, -math.inf
    for edge in edges:
        most_visits = max(most_visits, edge.visits)
    for edge in edges:
        edge.share = edge.logit + _compiled_trust(most_visits) * edge.value
        top = max(top, edge.share)
    total = value = 0.0
    for edge in edges:
        edge.share = math.exp(np.float32(edge.share - top))
        total += edge.share
    for edge in edges:
        edge.share /= total
        value += edge.share * edge.value
    return value


@inlined
def _root_action(edges: NDArray[Any], noise: Floats, schedule: Integers, done: int) -> int:
    choices = most_visits = 0
    for edge in edges:
        choices += edge.logit > -math.inf
        most_visits = max(most_visits, edge.visits)
    best, choice = -math.inf, 0
    for action in range(len(edges)):
        edge = edges[action]
        score = noise[action] + edge.logit + _compiled_trust(most_visits) * edge.value
        if edge.visits == schedule[choices, done] and score > best:
            best, choice = score, action
    return choice


@inlined
def _inner_action(edges: NDArray[Any]) -> int:
    """The move whose visits lag furthest behind the improved policy."""
    visits = 1
    for edge in edges:
        visits += edge.visits
    best, choice = -math.inf, 0
    for action in range(len(edges)):
        edge = edges[action]
        lag = edge.share - edge.visits / visits
        if edge.logit > -math.inf and lag > best:
            best, choice = lag, action
    return choice


@inlined
def _back_up(
    rules: Packed, nodes: NDArray[Any], edges: NDArray[Any], index: int, output: Floats
) -> None:
    value = 0.0
    if not is_empty(nodes[index].own):
        playable = legal(rules, nodes[index].own, nodes[index].other)
        for action in range(edges.shape[1]):
            edge = edges[index, action]
            edge.logit = output[action] if has_action(playable, action) else -math.inf
            edge.value, edge.visits, edge.child = output[-1], 0, 0
        value = _improve(edges[index])
    while index:
        node = nodes[index]
        index = node.parent
        edges[index, node.action].value = node.gain + node.sign * value
        edges[index, node.action].visits += 1
        value = _improve(edges[index])


@inlined
def _expand(
    rules: Packed, for_the_win: bool, nodes: NDArray[Any], parent: int, action: int, index: int
) -> None:
    node, above = nodes[index], nodes[parent]
    node.own, node.other, gained, given, again = move(rules, above.own, above.other, action)
    node.parent, node.action = parent, action
    node.gain, node.sign = gained - given, 2 * again - 1
    lead = above.lead + gained - given
    node.lead, node.stored = node.sign * lead, above.stored + gained + given
    if for_the_win:
        node.gain = 0
        if is_empty(node.own) or abs(lead) > stones_in_play(node.own, node.other):
            node.own = node.other = blank(node.own)
            node.gain = STONES_IN_A_WIN * np.sign(lead)


@kernel
def _advance(
    rules: Packed,
    for_the_win: bool,
    done: int,
    schedule: Integers,
    nodes: NDArray[Any],
    edges: NDArray[Any],
    leaves: Positions,
    indices: Integers,
    outputs: Floats,
    noise: Floats,
) -> None:
    """In each tree, back up the leaf just evaluated, then walk down to the next one."""
    for row in range(len(leaves)):
        _back_up(rules, nodes[row], edges[row], indices[row], outputs[row])
        if done == schedule.shape[1]:
            continue
        parent, action = 0, _root_action(edges[row, 0], noise[row], schedule, done)
        index = edges[row, 0, action].child
        while index and not is_empty(nodes[row, index].own):
            parent, action = index, _inner_action(edges[row, index])
            index = edges[row, parent, action].child
        if index == 0:
            index = edges[row, parent, action].child = done + 1
            _expand(rules, for_the_win, nodes[row], parent, action, index)
        leaf, indices[row] = nodes[row, index], index
        leaves[row].own, leaves[row].other = leaf.own, leaf.other
        leaves[row].lead, leaves[row].stored = leaf.lead, leaf.stored
