"""Whoever sits across from the learner in the one-seat environments."""

from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from mancala_env.agent import Agent, Mover, can_play, checked_act, has_memory
from mancala_env.arrays import Integers
from mancala_env.envs import episode
from mancala_env.envs.game_array import MAX_GAMES, Games
from mancala_env.errors import whole_number
from mancala_env.game.rules import Rules
from mancala_env.game.state import State

Resolve = Callable[[Any, Rules], tuple[Agent, str]]
"""Turns a spec or an agent into an agent and its name. Specs belong to mancala_agents."""


class Opponents(Protocol):
    """It may be somebody else in each game."""

    def begin(self, rows: Integers, rng: np.random.Generator) -> None: ...

    def reply(self, rows: Integers, boards: Integers, rng: np.random.Generator) -> Integers: ...


class ChosenOpponents:
    """The agents that the user named: one for all the games, until `seat` changes some."""

    def __init__(self, count: int, given: object, rules: Rules, resolve: Resolve) -> None:
        self._rules, self._resolve = rules, resolve
        self._agents = [(given, *resolve(given, rules))]
        self._seated = np.zeros(whole_number("num_envs", count, 1, MAX_GAMES), np.int64)
        # For the games against a player with memory: its own mover, and the start and moves.
        self.movers: dict[int, Mover] = {}
        self._games: dict[int, tuple[State, list[int]]] = {}
        self._ours: set[int] = set()
        if has_memory(self._agents[0][1]):
            self._make_movers(range(count))

    def given(self, row: int) -> object:
        return self._agents[self._seated[row]][0]

    def seat(self, rows: Iterable[int], given: Sequence[object]) -> None:
        """Give each of these games its own opponent, from the next move on."""
        agents, seated, known, rows = list(self._agents), self._seated.copy(), {}, list(rows)
        for row, each in zip(rows, given, strict=True):
            key = each if isinstance(each, str) else id(each)
            if key not in known:
                known[key] = len(agents)
                agents.append((each, *self._resolve(each, self._rules)))
            seated[row] = known[key]
        in_use, self._seated = np.unique(seated, return_inverse=True)
        self._agents = [agents[index] for index in in_use]
        self.close(rows)
        self._make_movers(rows)

    def _make_movers(self, rows: Iterable[int]) -> None:
        """An object is in one game at a time, so each further game gets another."""
        taken = {id(mover.agent) for mover in self.movers.values()}
        for row in rows:
            given, agent, name = self._agents[self._seated[row]]
            if has_memory(agent):
                if id(agent) in taken:
                    agent = (
                        deepcopy(agent) if given is agent else self._resolve(given, self._rules)[0]
                    )
                taken.add(id(agent))
                self.movers[row] = Mover(agent, name)
                if not can_play(given):
                    self._ours.add(row)

    def close(self, rows: Iterable[int] | None = None) -> None:
        """Players that we made from a spec are ours to close."""
        for row in list(self.movers) if rows is None else rows:
            mover, _ = self.movers.pop(row, None), self._games.pop(row, None)
            if mover and row in self._ours:
                self._ours.remove(row)
                mover.close()

    def hear(
        self, games: Games, seats: NDArray[np.int8], rows: Integers, actions: Integers
    ) -> None:
        """Note the actions that are about to be played, of which a negative one is none."""
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            if row in self.movers and games.records["status"][row] == episode.PLAYING:
                if row not in self._games:
                    self._games[row] = games.state(row), []
                    self.movers[row].begin(self._games[row][0], 1 - int(seats[row]))
                if action >= 0:
                    self._games[row][1].append(action)

    def shortcut(self) -> Callable[[Integers, np.random.Generator], Integers] | None:
        """Our own scripted agents can answer packed sides, with no boards to write or check."""
        (given, agent, _), *others = self._agents
        is_ours = isinstance(given, str) and not others
        return getattr(agent, "act_on_sides", None) if is_ours else None

    def begin(self, rows: Integers, rng: np.random.Generator) -> None:
        """A new game keeps its opponent."""
        for row in rows.tolist() if self._games else ():
            self._games.pop(row, None)

    def reply(self, rows: Integers, boards: Integers, rng: np.random.Generator) -> Integers:
        if len(self._agents) == 1 and not self.movers:
            return checked_act(*self._agents[0][1:], self._rules, boards, rng)
        actions = np.empty(len(rows), np.int64)
        for index, (_, agent, name) in enumerate(self._agents):
            theirs = self._seated[rows] == index
            if has_memory(agent):
                actions[theirs] = [
                    self.movers[row].choose(*self._games[row], rng) for row in rows[theirs]
                ]
            elif theirs.any():
                actions[theirs] = checked_act(agent, name, self._rules, boards[theirs], rng)
        return actions
