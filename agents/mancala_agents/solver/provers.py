"""The ways to put a question to `proof.prove`: on one thread, on all, or to the table alone."""

import time
from contextlib import suppress
from functools import partial
from threading import local

import numpy as np

from mancala_agents.network.estimator import NO_WEIGHTS, Estimator
from mancala_agents.solver import endgame, proof, transpositions
from mancala_agents.solver.bounds import Prover, Unproved
from mancala_agents.solver.ranking import terms
from mancala_env.compiled import threads
from mancala_env.compiled.sides import stones_on
from mancala_env.game.rules import Rules, packed

NO_LIMIT = 1 << 62
_NODES_ALONE = 5000  # About a millisecond.
_per_thread = local()


def new_memory(
    rules: Rules, endgames: endgame.Table, entry_bytes: int, estimator: Estimator = NO_WEIGHTS
) -> proof.Memory:
    return proof.Memory(
        packed(rules),
        terms(rules.pits),
        endgames,
        endgame.stones_within(rules.pits, len(endgames)),
        transpositions.new_table(transpositions.entry_count(entry_bytes)),
        np.zeros(proof.BUSY_SLOTS, np.int64),
        estimator,
    )


def give_up(own: int, other: int, goal: int) -> int:
    raise Unproved


def table(memory: proof.Memory) -> Prover:
    """For any game, but only for positions within the endgame table."""

    def look_up(own: int, other: int, goal: int) -> int:
        if stones_on(own) + stones_on(other) > memory.endgame_stones:
            raise Unproved
        return endgame.margin(memory.rules, memory.terms, memory.endgames, own, other)

    return look_up


def alone(memory: proof.Memory, stop: threads.Flag, most_nodes: int = NO_LIMIT) -> Prover:
    """Searches on the calling thread, within `most_nodes` for all its questions together."""

    def prove(own: int, other: int, goal: int) -> int:
        nonlocal most_nodes
        if not hasattr(_per_thread, "stack"):
            _per_thread.stack = proof.new_stack()
        # Every stone ends in a store, so a margin is twice the stones secured less those in play.
        stones = stones_on(own) + stones_on(other)
        needed = (goal + stones + 1) // 2
        secured, nodes = proof.prove(
            memory, own, other, needed, _per_thread.stack, most_nodes, stop
        )
        most_nodes -= nodes
        if secured == proof.STOPPED:
            raise Unproved
        return 2 * secured - stones

    return prove


def together(memory: proof.Memory, deadline: float | None, own: int, other: int, goal: int) -> int:
    """All the threads search, and the first to finish stops the others.

    Most questions take less time than waking the threads, so the caller's thread tries first.
    """
    stop, results = threads.new_flag(), []
    if deadline is None or time.monotonic() < deadline:
        with suppress(Unproved):
            return alone(memory, stop, _NODES_ALONE)(own, other, goal)

    def job(prove: Prover) -> None:
        with suppress(Unproved):
            results.append(prove(own, other, goal))
            stop[0] = 1

    left = None if deadline is None else deadline - time.monotonic()
    if left is None or left > 0:
        threads.run([partial(job, alone(memory, stop))] * threads.count(), stop, left)
    if not results:
        raise Unproved
    return results[0]
