"""Finding a network's holes: positions where a result is within reach, and its move gives it up.

A node of the walked tree is *unsafe* if some game from it misses the goal. It is *lost* if even
perfect play misses the goal from there. Where play cannot cycle, the search goes through the unsafe
nodes depth first:

1. If the network made a safer choice here before its latest change, ask for that move back.
2. Otherwise find out whether an unsafe child is lost. If none is, nor is this node.
3. If one is and the network moves here, ask the solver for moves that reach the goal. If there are
   some, this node is a hole and they are its label. If not, it is lost too.

So the solver is asked only where the network's own move is lost. Those are mostly late positions,
which are cheap. Where play can cycle, the endgame table answers for every node at once.
"""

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
from mancala_env.game.boards import Positions
from mancala_env.game.rules import Rules, can_cycle, packed

Labels = dict[bytes, Flags]
"""For a board, with a byte for each count, the moves to prefer."""

CLOSE_CHOICE = 0.5  # In logits.
_ENDGAME_SHARE = 0.36  # Of the stones in play.
_FEWEST_ENDGAME_POSITIONS, _MOST_ENDGAME_POSITIONS = 250_000, 250_000_000
_MOST_TRANSPOSITION_BYTES = 64 << 20
_NODES_FOR_A_QUICK_CHECK = 200_000
_MOST_UNSOLVED, _MOST_HOLES = 8, 4000  # In one tree. The rest wait for the next round.


def merged(older: Labels, newer: Labels) -> Labels:
    """A label replaces those that it contradicts on boards which differ only in their stores.

    A network that does not see the stores could never learn them all.
    """
    by_pits: dict[Pits, Labels] = {}
    for board, label in (*older.items(), *newer.items()):
        alike = by_pits.setdefault(pits_of(list(board)), {})
        alike[board] = label
        in_every_label = np.all(list(alike.values()), axis=0)
        if not in_every_label.any():
            alike.clear()
            alike[board] = label
    return {board: label for alike in by_pits.values() for board, label in alike.items()}


class Judge:
    """The solver, with efforts counted in nodes, so that a run repeats on any machine."""

    def __init__(self, rules: Rules, stones: int) -> None:
        """`stones` is the most that will be in play."""
        require_table(rules, stones, DEFAULT_MEMORY_MB)
        self.rules = rules
        self.can_cycle = can_cycle(rules)
        endgame_stones = stones
        if not self.can_cycle:
            fewest = endgame.stones_within(rules.pits, _FEWEST_ENDGAME_POSITIONS)
            most = endgame.stones_within(rules.pits, _MOST_ENDGAME_POSITIONS)
            endgame_stones = min(max(int(_ENDGAME_SHARE * stones), fewest), most, stones)
        self._endgames = endgame.load(rules, endgame_stones)
        self._table_bytes = min(_MOST_TRANSPOSITION_BYTES, position_count(rules.pits, stones))
        self.forget()

    def forget(self) -> None:
        """What an earlier round proved would make a resumed run differ."""
        self._tables = new_tables(self.rules, self._endgames, transposition_bytes=self._table_bytes)

    def prover(self, nodes: int, stop: threads.Flag) -> Prover:
        if self.can_cycle:
            return provers.endgames_only(self._tables)
        return provers.alone(self._tables, stop, nodes)

    def best_moves(self, positions: Positions) -> Flags:
        """Where play can cycle: the moves that keep the value and make progress."""
        both_sides = positions[["own", "other"]].astype(distance.BOTH_SIDES)
        return distance.best_moves(self.rules, self._endgames, both_sides)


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
        """`goal` is a win or a draw, and `effort` is the solver's nodes for one move.

        `earlier` gives the masked logits of the network before its latest change.
        """
        self._tree = tree
        self._goal = goal
        self._goal_margin = 1 if goal == WIN else 0
        self._judge = judge
        self._known = known
        self._effort = effort
        self._stop = threads.new_flag()
        self._unsafe = tree.worst() < goal
        self._earlier_moves = self._changed_close_choices(earlier)
        self._lost: dict[int, bool] = {}
        self._labels: dict[int, Flags] = {}
        self.proved = tree.complete and not self._unsafe[tree.roots].any()
        self.unsolved = 0

        label = self._label_by_table if judge.can_cycle else self._label_by_search
        threads.run([label], self._stop)  # On another thread, so that Ctrl-C is noticed.
        self.found: Labels = {self._board(node): moves for node, moves in self._labels.items()}

    def _changed_close_choices(self, earlier: Callable[[Integers], Floats]) -> dict[int, int]:
        """The earlier move, at each close choice that has changed and is now unsafe."""
        tree = self._tree
        nodes = tree.decisions()
        nodes = nodes[self._unsafe[nodes] & (tree.nodes["gap"][nodes] < CLOSE_CHOICE)]
        moves = earlier(tree.boards(nodes).astype(np.int64)).argmax(axis=1)
        children = tree.children[nodes, moves]
        changed = (children < 0) | ~self._unsafe[children]
        return dict(zip(nodes[changed].tolist(), moves[changed].tolist(), strict=True))

    def _label_by_search(self) -> None:
        roots = self._tree.roots.tolist()
        for root in roots:
            self._is_lost(root)  # It labels the holes that it meets.

        # Holes beyond a lost position are dropped, since the repaired network will avoid it.
        reached = set()
        waiting = roots
        while waiting:
            node = waiting.pop()
            if node not in reached and node in self._lost and not self._lost[node]:
                reached.add(node)
                waiting += self._unsafe_children(node)
        self._labels = {node: label for node, label in self._labels.items() if node in reached}

    def _is_lost(self, node: int) -> bool:
        """Whether it is proved that even perfect play misses the goal from this node."""
        if node < ENDINGS:
            return bool(self._unsafe[node])
        if self.unsolved >= _MOST_UNSOLVED or len(self._labels) >= _MOST_HOLES or self._stop[0]:
            return False
        if node not in self._lost:
            lost = False
            if not self._label_with_earlier_move(node):
                lost = any(map(self._is_lost, self._unsafe_children(node)))
            if lost and self._tree.nodes[node]["agent_moves"]:
                lost = not self._label_with_saving_moves(node)
            self._lost[node] = lost
        return self._lost[node]

    def _label_with_earlier_move(self, node: int) -> bool:
        """Step 1. That takes a far smaller change than to close the holes that lie beyond."""
        if node not in self._earlier_moves or self._board(node) in self._known:
            return False
        action = self._earlier_moves[node]
        prove = self._judge.prover(_NODES_FOR_A_QUICK_CHECK, self._stop)
        with suppress(Unproved):  # An early move is too hard, but the last walk went through it.
            if not self._moves(node)[action].reaches(self._goal_margin, prove):
                return False
        self._labels[node] = self._mask([action])
        return True

    def _label_with_saving_moves(self, node: int) -> bool:
        """Step 3. Returns False only if it is proved that no move reaches the goal."""
        children = self._tree.children[node].tolist()
        is_lost = np.array([child >= 0 and self._is_lost(child) for child in children])
        known_label = self._known.get(self._board(node))
        if known_label is not None and not (known_label & is_lost).any():
            self._labels[node] = known_label
            return True

        saving = {}
        all_settled = True
        for action, bounds in self._moves(node).items():
            if is_lost[action]:
                continue
            try:
                if bounds.reaches(self._goal_margin, self._judge.prover(self._effort, self._stop)):
                    saving[action] = bounds
            except Unproved:
                all_settled = False
        if saving:
            self._labels[node] = self._mask(self._with_largest_margin(saving))
            return True
        if all_settled:
            return False
        self.unsolved += 1
        return True

    def _with_largest_margin(self, moves: dict[int, Bounds]) -> list[int]:
        """A larger win is decided sooner, and leaves fewer games in which to go wrong."""
        prove = self._judge.prover(_NODES_FOR_A_QUICK_CHECK, self._stop)
        margin = self._goal_margin
        with suppress(Unproved):
            while len(moves) > 1:
                margin += 1
                larger = {
                    action: bounds
                    for action, bounds in moves.items()
                    if bounds.reaches(margin, prove)
                }
                if not larger:
                    break
                moves = larger
        return list(moves)

    def _label_by_table(self) -> None:
        """Where play can cycle, a move must also make progress, and the table knows which do."""
        tree = self._tree
        decisions = tree.decisions()
        nodes = decisions[self._unsafe[decisions]][::-1]  # The latest first.
        positions = tree.positions(nodes)
        best = self._judge.best_moves(positions)
        plays_another_move = ((tree.children[nodes] >= 0) & ~best).any(axis=1)
        look_up = self._judge.prover(nodes=0, stop=self._stop)
        for row in np.flatnonzero(plays_another_move):
            if len(self._labels) >= _MOST_HOLES:
                break
            own, other, lead, _ = positions[row].tolist()
            if Bounds.of(own, other, lead).outcome(look_up) >= self._goal:
                self._labels[int(nodes[row])] = best[row]

    def _unsafe_children(self, node: int) -> list[int]:
        children = self._tree.children[node].tolist()
        return [child for child in children if child >= 0 and self._unsafe[child]]

    def _board(self, node: int) -> bytes:
        return bytes(self._tree.boards(np.array([node]))[0].tolist())

    def _moves(self, node: int) -> dict[int, Bounds]:
        own, other, lead, _ = self._tree.positions(np.array([node]))[0].tolist()
        return Bounds.by_action(packed(self._tree.rules), own, other, lead)

    def _mask(self, actions: list[int]) -> Flags:
        return np.isin(np.arange(self._tree.rules.pits), actions)
