"""A language model, or any other function of a prompt, as a player."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_env import text
from mancala_env.arrays import Integers
from mancala_env.errors import InputError, shown, whole_number
from mancala_env.game.board_checks import checked_boards
from mancala_env.game.rules import Rules, RulesLike, as_rules
from mancala_env.game.state import State


class TextAgent:
    """`replies` holds the last reply for each board of the latest `act`."""

    def __init__(self, model: Callable[[str], str], rules: Rules | None, at_once: int) -> None:
        self._model, self.rules, self._at_once = model, rules, at_once
        self.replies: list[str] = []

    def under(self, rules: Rules) -> "TextAgent":
        """A model reads the rules in its prompt, so it plays whichever are in force."""
        return TextAgent(self._model, rules, self._at_once)

    def act(self, boards: NDArray[Any], rng: np.random.Generator) -> Integers:
        """-1 where the model gave no legal move in two tries."""
        rules = self.rules or Rules()
        states = [State(rules, board) for board in checked_boards(boards, rules.pits)]
        if self._at_once == 1 or len(states) == 1:
            self.replies = list(map(self._reply, states))
        else:
            pool = ThreadPoolExecutor(self._at_once)
            try:
                self.replies = list(pool.map(self._reply, states))
            finally:  # After an error or Ctrl-C, the other calls would only cost time and money.
                pool.shutdown(wait=False, cancel_futures=True)
        moves = map(text.parse, self.replies, states)
        return np.array([-1 if move is None else move for move in moves], np.int64)

    def _reply(self, state: State) -> str:
        reply = self._ask(text.prompt(state))
        if text.parse(reply, state) is None:
            reply = self._ask(text.second_prompt(reply, state))
        return reply

    def _ask(self, prompt: str) -> str:
        if not isinstance(reply := self._model(prompt), str | None):
            raise InputError(f"a model must reply with text, not {shown(reply)}")
        return reply or ""


def text_agent(
    model: Callable[[str], str], rules: RulesLike = None, *, at_once: int = 8
) -> TextAgent:
    """A player that sends `model` each position as `text.prompt` gives it, and parses the reply.

    A reply with no legal move gets one retry, and is then an illegal move. Up to `at_once` calls
    are made together, from threads. With no `rules`, it plays those of whatever it takes part in.
    """
    if not callable(model):
        raise InputError(f"model must be a function from a prompt to a reply, not {shown(model)}")
    stated = None if rules is None else as_rules(rules)
    return TextAgent(model, stated, whole_number("at_once", at_once, 1, 1024))
