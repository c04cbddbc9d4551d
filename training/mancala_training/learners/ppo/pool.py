"""The opponents in self-play: frozen past selves, and scripted agents if the config names any."""

from collections.abc import Callable

import numpy as np

from mancala_agents.evaluation.match import Entrant
from mancala_agents.network.checkpoint import SavedNetwork
from mancala_agents.network.forward import Network
from mancala_agents.network.user_network import Weights
from mancala_env.agent import Mover, checked_act, has_memory
from mancala_env.arrays import Integers
from mancala_env.envs.memories import Memories
from mancala_env.envs.opponents import Shortcut
from mancala_env.game.rules import Rules
from mancala_env.game.state import State
from mancala_training.learners import parallel
from mancala_training.learners.interface import Snapshot
from mancala_training.learners.ppo.config import PPOConfig
from mancala_training.learners.stopwatch import Stopwatch

_ROWS_FOR_THREADS = 512


class Pool:
    """A game keeps the opponent that it began with, even once that one has left the pool.

    Each opponent has a key. Past selves count up from 0, and scripted agents down from -1.
    """

    def __init__(
        self, rules: Rules, config: PPOConfig, scripted: list[Entrant], stopwatch: Stopwatch
    ) -> None:
        self._rules = rules
        self._config = config
        self._stopwatch = stopwatch
        self._scripted = {-1 - index: entrant for index, entrant in enumerate(scripted)}
        self.selves: dict[int, SavedNetwork] = {}
        self.seated = np.zeros(config.games, np.int64)  # The key of each game's opponent.
        self.memories = Memories()
        self.shortcut: Shortcut | None = None
        # For each player with memory, by its key: the copies of it that are between games.
        self._idle: dict[int, list[Mover]] = {
            key: [] for key, entrant in self._scripted.items() if has_memory(entrant.agent)
        }

    def add(self, network: SavedNetwork) -> None:
        newest = max(self.selves, default=-1) + 1
        self.selves[newest] = network
        self.selves = {
            key: past
            for key, past in self.selves.items()
            if key > newest - self._config.pool_size or key in self.seated
        }

    def begin(self, rows: Integers, rng: np.random.Generator) -> None:
        chosen = rng.choice(sorted(self.selves)[-self._config.pool_size :], len(rows))
        if self._scripted:
            scripted = -1 - rng.integers(len(self._scripted), size=len(rows))
            chosen = np.where(rng.random(len(rows)) < self._config.scripted_share, scripted, chosen)
        self._seat(rows, chosen)

    def _seat(self, rows: Integers, keys: Integers) -> None:
        if self._idle:  # Otherwise no opponent has memory, and this slow loop is needless.
            for row, key in zip(rows.tolist(), keys.tolist(), strict=True):
                self._change_mover(row, key)
        self.seated[rows] = keys

    def _change_mover(self, row: int, key: int) -> None:
        """Take back a game's copy of a player with memory, and lend it the copy that it needs."""
        movers = self.memories.movers
        if row in movers:
            self._idle[self.seated[row]].append(movers.pop(row))
        if key in self._idle:
            name, agent = self._scripted[key]
            movers[row] = self._idle[key].pop() if self._idle[key] else Mover(agent, name)

    def reply(self, rows: Integers, boards: Integers, rng: np.random.Generator) -> Integers:
        seated = self.seated[rows]
        with self._stopwatch("opponents"):
            scripted = self._scripted_replies(rows, seated, boards, rng)
            sampled = self._replies_of_selves(seated, boards, rng)
        return np.where(seated < 0, scripted, sampled)

    def _scripted_replies(
        self, rows: Integers, seated: Integers, boards: Integers, rng: np.random.Generator
    ) -> Integers:
        actions = np.empty(len(rows), np.int64)
        for key in np.unique(seated[seated < 0]).tolist():
            name, agent = self._scripted[key]
            theirs = seated == key
            if has_memory(agent):
                actions[theirs] = self.memories.choose(rows[theirs], rng)
            else:
                actions[theirs] = checked_act(agent, name, self._rules, boards[theirs], rng)
        return actions

    def _replies_of_selves(
        self, seated: Integers, boards: Integers, rng: np.random.Generator
    ) -> Integers:
        """They sample from their policy, as the learner does, so that games stay varied."""
        scores = rng.gumbel(size=(len(boards), self._rules.pits))

        def add_logits(key: int) -> None:
            theirs = seated == key
            scores[theirs] += self.selves[key].predict(boards[theirs])[0]

        keys = np.unique(seated[seated >= 0]).tolist()
        is_residual = all(isinstance(self.selves[key], Network) for key in keys)
        if is_residual and len(boards) >= _ROWS_FOR_THREADS:
            parallel.each(add_logits, keys)
        else:
            for key in keys:
                add_logits(key)
        legal = self._rules.action_masks(boards)
        return np.asarray(np.where(legal, scores, -np.inf).argmax(axis=1))

    def snapshot(self) -> Snapshot:
        return {
            "selves": {key: past.weights for key, past in self.selves.items()},
            "seated": self.seated,
            "games": {
                row: (str(start), list(moves))
                for row, (start, moves) in self.memories.games.items()
            },
        }

    def restore(
        self, snapshot: Snapshot, build: Callable[[Weights], SavedNetwork], seats: Integers
    ) -> None:
        """`seats` are the learner's."""
        selves = snapshot["selves"].items()
        self.selves = {int(key): build(weights) for key, weights in selves}
        self.memories.forget(list(self.memories.games))
        self._seat(np.arange(len(self.seated)), snapshot["seated"])
        # A game that an older file does not list begins, for its opponent, where it stands.
        for row, (start, moves) in snapshot.get("games", {}).items():
            seat = 1 - int(seats[int(row)])
            self.memories.begin(int(row), State.parse(start, self._rules), seat, moves)
