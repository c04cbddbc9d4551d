"""Finding a network's holes: positions where a result is within reach, and its move gives it up."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from mancala_agents.evaluation.exploit.tree import ENDINGS, WIN, Tree
from mancala_agents.solver import distance, endgame, provers
from mancala_agents.solver.bounds import Bounds, Prover, Unproved
from mancala_agents.solver.limits import DEFAULT_MEMORY_MB, require_table
from mancala_agents.solver.ranking import position_count
from mancala_agents.solver.tables import new_tables
from mancala_agents.storage.positions import Pits, pits_of
from mancala_env.arrays import Flags, Floats, Integers
from mancala_env.compiled import threads
from mancala_env.game.rules import Rules, can_cycle, packed

Labels = dict[bytes, Flags]
"""For a board, with a byte for each count, the moves to prefer."""

CLOSE_CHOICE = 0.5  # In logits.
_TABLE_SHARE = 0.36  # Of the stones in play.
_SMALL_TABLE, _LARGEST_TABLE, _ENTRY_BYTES = 250_000, 250_000_000, 64 << 20
_NODES_FOR_A_LOOK = 200_000
_MOST_UNSOLVED, _MOST_HOLES = 8, 4000  # In one tree. The rest wait for the next round.


def merged(older: Labels, newer: Labels) -> Labels:
    """A label replaces those that it contradicts on boards which differ only in their stores.

    A network that does not see the stores could never learn them all.
    """
    by_pits: dict[Pits, Labels] = {}
    for board, label in (*older.items(), *newer.items()):
        alike = by_pits.setdefault(pits_of(list(board)), {})
        alike[board] = label
        if not np.all(list(alike.values()), axis=0).any():
            alike.clear()
            alike[board] = label
    return {board: label for alike in by_pits.values() for board, label in alike.items()}


class Judge:
    """The solver, with efforts counted in nodes, so that a run repeats on any machine."""

    def __init__(self, rules: Rules, stones: int) -> None:
        """`stones` is the most that will be in play."""
        self.rules, self.cycles = rules, can_cycle(rules)
        require_table(rules, stones, DEFAULT_MEMORY_MB)
        least, most = (endgame.stones_within(rules.pits, n) for n in (_SMALL_TABLE, _LARGEST_TABLE))
        reach = stones if self.cycles else min(max(int(_TABLE_SHARE * stones), least), most, stones)
        self._table = endgame.load(rules, reach)
        self._entry_bytes = min(_ENTRY_BYTES, position_count(rules.pits, stones))
        self.forget()

    def forget(self) -> None:
        """What an earlier round proved would make a resumed run differ."""
        self._memory = new_tables(self.rules, self._table, transposition_bytes=self._entry_bytes)

    def prover(self, nodes: int, stop: threads.Flag) -> Prover:
        if self.cycles:
            return provers.endgames_only(self._memory)
        return provers.alone(self._memory, stop, nodes)

    def best_moves(self, positions: Integers) -> Flags:
        """Where play can cycle: the moves that keep the value and make progress."""
        return distance.best_moves(self.rules, self._table, np.ascontiguousarray(positions[:, :2]))


class Holes:
    """`found` has those of one tree. `unsolved` counts the positions that needed more effort."""

    def __init__(
        self,
        tree: Tree,
        goal: int,
        judge: Judge,
        known: Labels,
        effort: int,
        earlier: Callable[[Integers], Floats],
    ) -> None:
        """`earlier` gives the masked logits of the network before its latest change."""
        self._tree, self._goal, self._judge = tree, goal, judge
        self._known, self._effort, self._stop = known, effort, threads.new_flag()
        self._unsafe = tree.worst() < goal
        self._tipped = self._tipped_over(earlier)
        self._lost: dict[int, bool] = {}
        self._labels: dict[int, Flags] = {}
        self.proved = tree.complete and not self._unsafe[tree.roots].any()
        self.unsolved = 0
        threads.run([self._label_by_table if judge.cycles else self._label_by_search], self._stop)
        boards = tree.boards(np.array(list(self._labels), np.int64))
        self.found: Labels = dict(zip(map(bytes, boards), self._labels.values(), strict=True))

    def _tipped_over(self, earlier: Callable[[Integers], Floats]) -> dict[int, int]:
        """The earlier move, at each close choice that has changed and now leads to a hole."""
        tree, nodes = self._tree, self._tree.decisions()
        nodes = nodes[self._unsafe[nodes] & (tree.nodes["gap"][nodes] < CLOSE_CHOICE)]
        moves = earlier(tree.boards(nodes).astype(np.int64)).argmax(axis=1)
        children = tree.children[nodes, moves]
        changed = (children < 0) | ~self._unsafe[children]
        return dict(zip(nodes[changed].tolist(), moves[changed].tolist(), strict=True))

    def _tips_back(self, node: int) -> bool:
        """That takes a far smaller change than to close the holes that lie beyond."""
        if node not in self._tipped or self._board(node) in self._known:
            return False
        move, prove = self._tipped[node], self._judge.prover(_NODES_FOR_A_LOOK, self._stop)
        with suppress(Unproved):  # An early move is too hard, but the last walk went through it.
            if not self._moves(node)[move].reaches(int(self._goal == WIN), prove):
                return False
        self._labels[node] = np.arange(self._tree.rules.pits) == move
        return True

    def _board(self, node: int) -> bytes:
        return bytes(self._tree.boards(np.array([node]))[0])

    def _moves(self, node: int) -> dict[int, Bounds]:
        own, other, lead, _ = self._tree.positions(np.array([node]))[0].tolist()
        return Bounds.by_action(packed(self._tree.rules), own, other, lead)

    def _label_by_search(self) -> None:
        """Holes beyond a lost position are dropped, since the repaired network will avoid it."""
        for root in self._tree.roots.tolist():
            self._is_lost(root)
        todo, reached = self._tree.roots.tolist(), set()
        while todo:
            if (node := todo.pop()) not in reached and self._lost.get(node) is False:
                reached.add(node)
                todo += self._unsafe_children(node)
        self._labels = {node: label for node, label in self._labels.items() if node in reached}

    def _unsafe_children(self, node: int) -> list[int]:
        return [
            each for each in self._tree.children[node].tolist() if each >= 0 and self._unsafe[each]
        ]

    def _is_lost(self, node: int) -> bool:
        """Whether it is proved that even perfect play misses the goal from this node.

        The proof comes from the leaves up, so the solver is asked only where the agent's own move
        is lost. Those are mostly late positions, which are cheap.
        """
        if node < ENDINGS:
            return bool(self._unsafe[node])
        if self.unsolved >= _MOST_UNSOLVED or len(self._labels) >= _MOST_HOLES or self._stop[0]:
            return False
        if node not in self._lost:
            lost = not self._tips_back(node) and any(
                map(self._is_lost, self._unsafe_children(node))
            )
            self._lost[node] = lost and not (
                self._tree.nodes[node]["agent_moves"] and self._can_be_saved(node)
            )
        return self._lost[node]

    def _can_be_saved(self, node: int) -> bool:
        children = self._tree.children[node].tolist()
        failing = np.array([each >= 0 and self._is_lost(each) for each in children])
        label = self._known.get(self._board(node))
        if label is not None and not (label & failing).any():
            self._labels[node] = label
            return True
        good, settled, margin = {}, True, int(self._goal == WIN)
        for action, bounds in self._moves(node).items():
            try:
                prove = self._judge.prover(self._effort, self._stop)
                if not failing[action] and bounds.reaches(margin, prove):
                    good[action] = bounds
            except Unproved:
                settled = False
        if good:
            self._labels[node] = np.isin(np.arange(len(children)), self._widest(good, margin))
        self.unsolved += not (good or settled)
        return bool(good) or not settled

    def _widest(self, moves: dict[int, Bounds], margin: int) -> list[int]:
        """A wider win is decided sooner, and leaves fewer games in which to go wrong."""
        prove = self._judge.prover(_NODES_FOR_A_LOOK, self._stop)
        with suppress(Unproved):
            while len(moves) > 1:
                margin += 1
                if not (
                    wider := {at: each for at, each in moves.items() if each.reaches(margin, prove)}
                ):
                    break
                moves = wider
        return list(moves)

    def _label_by_table(self) -> None:
        """Where play can cycle, a move must also make progress, and the table knows which do."""
        tree, prove = self._tree, self._judge.prover(0, self._stop)
        nodes = (decisions := tree.decisions())[self._unsafe[decisions]][::-1]
        values = [Bounds.of(*each[:3]) for each in tree.positions(nodes).tolist()]
        best = self._judge.best_moves(tree.positions(nodes))
        strays = ((tree.children[nodes] >= 0) & ~best).any(axis=1)
        for at in np.flatnonzero(strays):
            if len(self._labels) < _MOST_HOLES and values[at].outcome(prove) >= self._goal:
                self._labels[int(nodes[at])] = best[at]
