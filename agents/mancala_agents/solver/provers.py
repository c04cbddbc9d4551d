"""The ways to put a question to `proof.prove`: on one thread, on all, or to the table alone."""

import time
from contextlib import suppress
from functools import partial
from threading import local

from mancala_agents.solver import endgame, proof
from mancala_agents.solver.bounds import Prover, Unproved
from mancala_agents.solver.deadlines import seconds_until
from mancala_agents.solver.tables import SolverTables
from mancala_env.compiled import threads
from mancala_env.compiled.sides import Side, stones_in_play

NO_NODE_LIMIT = 1 << 62
_NODES_ALONE = 5000  # About a millisecond.
_per_thread = local()


def give_up(own: Side, other: Side, goal: int) -> int:
    raise Unproved


def endgames_only(tables: SolverTables) -> Prover:
    """For any game, but only for positions within the endgame table."""

    def look_up(own: Side, other: Side, goal: int) -> int:
        if stones_in_play(own, other) > tables.endgame_stones:
            raise Unproved
        return endgame.margin(tables.rules, tables.rank_terms, tables.endgames, own, other)

    return look_up


def alone(tables: SolverTables, stop: threads.Flag, node_limit: int = NO_NODE_LIMIT) -> Prover:
    """Searches on the calling thread, within `node_limit` for all its questions together."""
    nodes_left = node_limit

    def prove(own: Side, other: Side, goal: int) -> int:
        nonlocal nodes_left
        if not hasattr(_per_thread, "stack"):
            _per_thread.stack = proof.new_stack()
        # Every stone ends in a store, so a margin is twice the stones secured less those in play.
        stones = stones_in_play(own, other)
        needed = (goal + stones + 1) // 2
        secured, nodes = proof.prove(
            tables, own, other, needed, _per_thread.stack, nodes_left, stop
        )
        nodes_left -= nodes
        if secured == proof.STOPPED:
            raise Unproved
        return 2 * secured - stones

    return prove


def together(
    tables: SolverTables, deadline: float | None, own: Side, other: Side, goal: int
) -> int:
    """All the threads search, and the first to finish stops the others.

    Most questions take less time than waking the threads, so the caller's thread tries first.
    """
    stop = threads.new_flag()
    if deadline is None or time.monotonic() < deadline:
        with suppress(Unproved):
            return alone(tables, stop, _NODES_ALONE)(own, other, goal)

    results = []

    def job(prove: Prover) -> None:
        with suppress(Unproved):
            results.append(prove(own, other, goal))
            stop[0] = 1

    seconds = seconds_until(deadline)
    if seconds is None or seconds > 0:
        threads.run([partial(job, alone(tables, stop))] * threads.count(), stop, seconds)
    if not results:
        raise Unproved
    return results[0]
