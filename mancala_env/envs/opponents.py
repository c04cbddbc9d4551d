"""Whoever sits across from the learner in the one-seat environments."""

from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from typing import Any, NamedTuple, Protocol

import numpy as np

from mancala_env.agent import Agent, Mover, can_play, checked_act, has_memory
from mancala_env.arrays import Integers
from mancala_env.envs.game_array import MAX_GAMES
from mancala_env.envs.memories import Memories
from mancala_env.errors import whole_number
from mancala_env.game.boards import Positions
from mancala_env.game.rules import Rules

Resolve = Callable[[Any, Rules], tuple[Agent, str]]
"""Turns a spec or an agent into an agent and its name. Specs belong to mancala_agents."""
Shortcut = Callable[[Positions, np.random.Generator], Integers | None]
"""Answers positions as `pack` gives them, with no boards to write or check. None declines."""


class Opponents(Protocol):
    """It may be somebody else in each game."""

    memories: Memories
    shortcut: Shortcut | None  # If there is one, it answers for every game in place of `reply`.

    def begin(self, rows: Integers, rng: np.random.Generator) -> None: ...

    def reply(self, rows: Integers, boards: Integers, rng: np.random.Generator) -> Integers: ...


class _Chosen(NamedTuple):
    given: object  # A spec or an agent, as the user gave it.
    agent: Agent
    name: str


class ChosenOpponents:
    """The agents that the user named: one for all the games, until `seat` changes some."""

    def __init__(self, count: int, given: object, rules: Rules, resolve: Resolve) -> None:
        self._rules = rules
        self._resolve = resolve
        self._agents = [self._choose(given)]
        # For each game, an index into `_agents`.
        self._seated = np.zeros(whole_number("num_envs", count, 1, MAX_GAMES), np.int64)
        self.memories = Memories()
        self.shortcut = self._find_shortcut()
        self._ours: set[int] = set()  # The games whose player with memory we made from a spec.
        if has_memory(self._agents[0].agent):
            self._make_movers(range(count))

    def given(self, row: int) -> object:
        return self._agents[self._seated[row]].given

    def seat(self, rows: Iterable[int], given: Sequence[object]) -> None:
        """Give each of these games its own opponent, from the next move on."""
        rows = list(rows)
        # Work on copies, so that a bad spec changes nothing.
        agents = list(self._agents)
        seated = self._seated.copy()
        indices = {}
        for row, each in zip(rows, given, strict=True):
            key = each if isinstance(each, str) else id(each)
            if key not in indices:
                indices[key] = len(agents)
                agents.append(self._choose(each))
            seated[row] = indices[key]
        in_use, self._seated = np.unique(seated, return_inverse=True)
        self._agents = [agents[index] for index in in_use]
        self.shortcut = self._find_shortcut()
        self.close(rows)
        self._make_movers(rows)

    def _choose(self, given: object) -> _Chosen:
        return _Chosen(given, *self._resolve(given, self._rules))

    def _make_movers(self, rows: Iterable[int]) -> None:
        """An object is in one game at a time, so each further game gets another."""
        taken = {id(mover.agent) for mover in self.memories.movers.values()}
        for row in rows:
            given, agent, name = self._agents[self._seated[row]]
            if has_memory(agent):
                if id(agent) in taken:
                    agent = deepcopy(agent) if given is agent else self._choose(given).agent
                taken.add(id(agent))
                self.memories.movers[row] = Mover(agent, name)
                if not can_play(given):
                    self._ours.add(row)

    def close(self, rows: Iterable[int] | None = None) -> None:
        """Players that we made from a spec are ours to close."""
        for row in list(self.memories.movers) if rows is None else rows:
            self.memories.forget([row])
            mover = self.memories.movers.pop(row, None)
            if mover and row in self._ours:
                self._ours.remove(row)
                mover.close()

    def _find_shortcut(self) -> Shortcut | None:
        """Only our own agents have one. An object might be of a class that changes their `act`."""
        first = self._agents[0]
        if len(self._agents) > 1 or not isinstance(first.given, str):
            return None
        return getattr(first.agent, "act_on_sides", None)

    def begin(self, rows: Integers, rng: np.random.Generator) -> None:
        """A new game keeps its opponent."""

    def reply(self, rows: Integers, boards: Integers, rng: np.random.Generator) -> Integers:
        if len(self._agents) == 1 and not self.memories.movers:
            _, agent, name = self._agents[0]
            return checked_act(agent, name, self._rules, boards, rng)
        actions = np.empty(len(rows), np.int64)
        for index, (_, agent, name) in enumerate(self._agents):
            theirs = self._seated[rows] == index
            if has_memory(agent):
                actions[theirs] = self.memories.choose(rows[theirs], rng)
            elif theirs.any():
                actions[theirs] = checked_act(agent, name, self._rules, boards[theirs], rng)
        return actions
