"""Asking an agent for its move in each solved position, on the terms that it has in games."""

import zlib
from functools import partial
from typing import Any

import numpy as np

from mancala_agents.arena.games import Entrant
from mancala_agents.arena.isolated import Isolated, in_batches, present
from mancala_agents.players.text_agent import TextAgent
from mancala_agents.storage.positions import PositionSet
from mancala_agents.terminal.progress import progress_bar
from mancala_env import text
from mancala_env.agent import Mover, answers
from mancala_env.errors import Fault
from mancala_env.game.position import as_bytes
from mancala_env.game.state import State, from_view

_BATCH = 512
_SLOW_BATCH = 64  # For language models, and for players in other processes.


class Questioning:
    """The answers are kept as they come, so an error or Ctrl-C leaves those before it."""

    def __init__(
        self, entrant: Entrant, solved: PositionSet, seed: int, seconds: float | None
    ) -> None:
        """`seconds` is the time for a move."""
        self._name, self._agent = entrant
        self._rules = solved.rules
        self._boards = solved.boards
        self._rng = np.random.default_rng([seed, 2])
        self._seconds = seconds
        self._batched = in_batches(self._agent)  # None for a player with memory.
        self.actions = np.full(len(self._boards), -1, np.int64)  # -1 stands for no move at all.
        self.answered = np.zeros(len(self._boards), np.bool_)
        self.replies = [""] * len(self._boards)  # A language model's.

    def state(self, row: int) -> State:
        """The position as the agent is shown it.

        A player with memory knows its seat, so it is A in half of the positions and B in the rest.
        The position alone decides which, so that all agents and all samples agree.
        """
        board = self._boards[row].tolist()
        seat = zlib.crc32(as_bytes(board)) % 2 if self._batched is None else 0
        return from_view(self._rules, board, seat)

    def ask_all(self) -> None:
        """Raises any fault but an illegal move."""
        count = len(self._boards)
        one_by_one = self._batched is None or bool(self._seconds)
        size = _SLOW_BATCH if isinstance(self._agent, TextAgent | Isolated) else _BATCH
        done = 0
        with progress_bar("Grading", count) as show:
            while done < count:
                if one_by_one:
                    self._ask_alone(done)
                    done += 1
                elif self._ask_together(slice(done, done + size)):
                    done = min(done + size, count)
                else:
                    one_by_one = True
                show(done)

    def _ask_together(self, rows: slice) -> bool:
        """False if the batch timed out. That is no fault, as the timeout is for a single move."""
        try:
            boards = self._boards[rows]
            self.actions[rows] = answers(self._batched, self._name, self._rules, boards, self._rng)
        except Fault as fault:
            if fault.kind == "late":
                return False
            raise
        finally:
            self._take_replies(rows.start)
        self.answered[rows] = True
        return True

    def _ask_alone(self, row: int) -> None:
        """Each position is a new game."""
        agent: Any = self._agent
        state = self.state(row)
        if isinstance(agent, Isolated):  # Asked there, so that an illegal move costs no restart.
            agent.begin(state, state.player)
            seed = int(self._rng.integers(2**63))
            job = partial(_move_in_its_process, state, seed, self._seconds)
            self.actions[row] = agent.call(job, agent.move_timeout(self._seconds))
        else:
            self.actions[row] = _move(Mover(agent, self._name), state, self._rng, self._seconds)
            self._take_replies(row)
        self.answered[row] = True

    def _take_replies(self, first_row: int) -> None:
        """Keep what a language model has replied, even if its batch then failed."""
        if not isinstance(self._agent, TextAgent):
            return
        for row, reply in enumerate(self._agent.replies, first_row):
            if reply is not None:
                action = text.parse(reply, self.state(row))
                self.actions[row] = -1 if action is None else action
                self.replies[row] = reply
                self.answered[row] = True


def _move(mover: Mover, state: State, rng: np.random.Generator, seconds: float | None) -> int:
    """-1 for an illegal move."""
    try:
        return mover.choose(state, (), rng, seconds)
    except Fault as fault:
        if fault.kind != "illegal":
            raise
        return -1


def _move_in_its_process(state: State, seed: int, seconds: float | None) -> int:
    return _move(present(), state, np.random.default_rng(seed), seconds)
