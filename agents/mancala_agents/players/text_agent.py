"""A language model, or any other function of a prompt, as a player."""

import secrets
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_agents.storage.files import PathLike, checked_output
from mancala_agents.storage.replies import KIND, ReplyFile
from mancala_env import text
from mancala_env.arrays import Integers
from mancala_env.errors import InputError, shown, whole_number
from mancala_env.game.rules import Rules, RulesLike, as_rules, valid_boards
from mancala_env.game.state import State


class TextAgent:
    """`replies` holds the last reply for each board of the latest `act`, or None if none came."""

    def __init__(
        self, model: Callable[[str], str], rules: Rules | None, at_once: int, file: ReplyFile | None
    ) -> None:
        self.model = model
        self.rules = rules
        self.file = file
        self._at_once = at_once
        self.replies: list[str | None] = []

    def under(self, rules: Rules) -> "TextAgent":
        """A model reads the rules in its prompt, so it plays whichever are in force."""
        return TextAgent(self.model, rules, self._at_once, self.file)

    def act(self, boards: NDArray[Any], rng: np.random.Generator) -> Integers:
        """-1 where the model gave no legal move in two tries."""
        rules = self.rules or Rules()
        states = [State(rules, board) for board in valid_boards(boards, rules)]
        self.replies = [None] * len(states)
        replies = self.replies  # A call that outlasts Ctrl-C must not write in a later list.

        def move(row: int) -> int:
            reply = self._reply(states[row])
            replies[row] = reply
            action = text.parse(reply, states[row])
            return -1 if action is None else action

        rows = range(len(states))
        if self._at_once == 1 or len(states) == 1:
            return np.array(list(map(move, rows)), np.int64)
        return np.array(_in_threads(move, rows, self._at_once), np.int64)

    def _reply(self, state: State) -> str:
        reply = self._ask(text.prompt(state))
        if text.parse(reply, state) is None:
            reply = self._ask(text.second_prompt(reply, state))
        return reply

    def _ask(self, prompt: str) -> str:
        earlier = self.file.earlier(prompt) if self.file else None
        if earlier is not None:
            return earlier
        reply = self.model(prompt)
        if not isinstance(reply, str | None):
            raise InputError(f"a model must reply with text, not {shown(reply)}")
        if self.file:
            self.file.keep(prompt, reply or "")
        return reply or ""


def _in_threads(move: Callable[[int], int], rows: range, threads: int) -> list[int]:
    """After an error, no call begins. Those under way are paid for, so we wait for them."""
    pool = ThreadPoolExecutor(threads)
    try:
        calls = [pool.submit(move, row) for row in rows]
        wait(calls, return_when=FIRST_EXCEPTION)
        pool.shutdown(cancel_futures=True)
    finally:  # Ctrl-C does not wait.
        pool.shutdown(wait=False, cancel_futures=True)
    return [call.result() for call in calls]


def text_agent(
    model: Callable[[str], str],
    rules: RulesLike = None,
    *,
    at_once: int = 8,
    replies: PathLike | None = None,
) -> TextAgent:
    """A player that sends `model` each position as `text.prompt` gives it, and parses the reply.

    A reply with no legal move gets one retry, and is then an illegal move. Up to `at_once` calls
    are made together, from threads. With no `rules`, it plays those of whatever it takes part in.

    replies: a file for this model's replies alone. Each is added as it comes, and those that the
        file already holds are used in the place of calls.
    """
    if not callable(model):
        raise InputError(f"model must be a function from a prompt to a reply, not {shown(model)}")
    stated = None if rules is None else as_rules(rules)
    file = None
    if replies is not None:
        file = ReplyFile(checked_output(replies, KIND).absolute(), run=secrets.token_hex(8))
    return TextAgent(model, stated, whole_number("at_once", at_once, 1, 1024), file)
