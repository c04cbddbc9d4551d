"""The games in words, for language models: a prompt for a position, and the move in a reply."""

import re
from collections.abc import Sequence

from mancala_env.game.rules import game_of, in_words
from mancala_env.game.state import State, mover_view

__all__ = ["parse", "prompt"]

_BOX = r"\boxed"
# What follows the word: braces around a number, which LaTeX's own commands may dress up.
_NUMBER = re.compile(r"\s*\{\s*(?:\\[a-z]+\s*)?\{?\s*(?:pit\s*)?([0-9]{1,9})\s*\}", re.IGNORECASE)


def prompt(state: State) -> str:
    """The rules in force, the board from the mover's side, and how to answer."""
    if state.is_over:
        return ending(state, state.player)
    choices = _listed([action + 1 for action in state.legal_actions()])
    return (
        f"{_described(state, state.player)}\n\n"
        f"It is your move. The pits that you may play: {choices}.\n"
        f"Choose the move that leaves you furthest ahead at the end. Answer with {_BOX}{{N}}, "
        "where N is the number of your pit."
    )


def ending(state: State, seat: int) -> str:
    return f"{_described(state, seat)}\n\nThe game is over."


def _described(state: State, seat: int) -> str:
    pits, stones = state.rules.pits, f"{game_of(state.rules).stone}s"
    halves = state.board[: pits + 1], state.board[pits + 1 :]
    lines = ["You are playing a game of the Mancala family. These are its rules:"]
    lines += [*(f"- {sentence}" for sentence in in_words(state.rules)), ""]
    for whose, half in (("your", halves[seat]), ("the opponent's", halves[1 - seat])):
        lines.append(f"The {stones} in {whose} pits 1 to {pits}: {_listed(half[:-1])}")
        lines.append(f"The {stones} in {whose} store: {half[-1]}")
    return "\n".join(lines)


def parse(reply: str, state: State) -> int | None:
    """The action in the reply's last box. None if there is no box, or it holds no legal move."""
    pit = _boxed(reply)
    return pit - 1 if pit is not None and pit - 1 in state.legal_actions() else None


def second_prompt(reply: str, state: State) -> str:
    """For a reply that `parse` refuses: the prompt again, and what was wrong."""
    if (pit := _boxed(reply)) is None:
        wrong = f"it did not end with a pit's number in {_BOX}{{}}"
    elif not 1 <= pit <= state.rules.pits:
        wrong = f"there is no pit {pit}"
    elif mover_view(state)[pit - 1]:
        wrong = f"the rules do not let you play pit {pit} now"
    else:
        wrong = f"pit {pit} is empty"
    return f"{prompt(state)}\nYour last answer was not a move: {wrong}. You have one more try."


def _boxed(reply: str) -> int | None:
    _, box, rest = str(reply).rpartition(_BOX)
    if not (box and (found := _NUMBER.match(rest))):
        return None
    closed = found[0].count("{") == 1 or rest[found.end() :].lstrip().startswith("}")
    return int(found[1]) if closed else None


def _listed(numbers: Sequence[int]) -> str:
    return ", ".join(map(str, numbers))
