"""Whoever sits across from the learner in the one-seat environments."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

import numpy as np

from mancala_env.agent import Agent, checked_act
from mancala_env.arrays import Integers
from mancala_env.envs.game_array import MAX_GAMES
from mancala_env.errors import whole_number
from mancala_env.game.rules import Rules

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

    def given(self, row: int) -> object:
        return self._agents[self._seated[row]][0]

    def seat(self, rows: Iterable[int], given: Sequence[object]) -> None:
        """Give each of these games its own opponent, from the next move on."""
        agents, seated, known = list(self._agents), self._seated.copy(), {}
        for row, each in zip(rows, given, strict=True):
            key = each if isinstance(each, str) else id(each)
            if key not in known:
                known[key] = len(agents)
                agents.append((each, *self._resolve(each, self._rules)))
            seated[row] = known[key]
        in_use, self._seated = np.unique(seated, return_inverse=True)
        self._agents = [agents[index] for index in in_use]

    def shortcut(self) -> Callable[[Integers, np.random.Generator], Integers] | None:
        """Our own scripted agents can answer packed sides, with no boards to write or check."""
        (given, agent, _), *others = self._agents
        is_ours = isinstance(given, str) and not others
        return getattr(agent, "act_on_sides", None) if is_ours else None

    def begin(self, rows: Integers, rng: np.random.Generator) -> None:
        """A new game keeps its opponent."""

    def reply(self, rows: Integers, boards: Integers, rng: np.random.Generator) -> Integers:
        if len(self._agents) == 1:
            return checked_act(*self._agents[0][1:], self._rules, boards, rng)
        actions = np.empty(len(rows), np.int64)
        for index, (_, agent, name) in enumerate(self._agents):
            if (theirs := self._seated[rows] == index).any():
                actions[theirs] = checked_act(agent, name, self._rules, boards[theirs], rng)
        return actions
