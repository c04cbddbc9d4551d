"""The games in words, for language models: a prompt for a position, and the move in a reply."""

from collections.abc import Sequence

from mancala_env.arrays import CLOSED
from mancala_env.game.rules import closed_pits_of, game_of, in_words
from mancala_env.game.state import CLOSED_MARK, State, count_as_text, mover_view
from mancala_env.replies import answered_pit

__all__ = ["parse", "prompt"]

_BOX = r"\boxed"


def prompt(state: State, *, legal_moves: bool = True) -> str:
    """The rules in force, the board from the mover's side, and how to answer.

    With `legal_moves=False`, the model must work out for itself which pits it may play.
    """
    if state.is_over:
        return ending(state, state.player)
    turn = "It is your move."
    if legal_moves:
        choices = _listed([action + 1 for action in state.legal_actions()])
        turn += f" The pits that you may play: {choices}."
    return (
        f"{_described(state, state.player)}\n\n{turn}\n"
        f"Choose the move that leaves you furthest ahead at the end. Answer with {_BOX}{{N}}, "
        "where N is the number of your pit."
    )


def ending(state: State, seat: int) -> str:
    return f"{_described(state, seat)}\n\nThe game is over."


def _described(state: State, seat: int) -> str:
    pits = state.rules.pits
    stones = f"{game_of(state.rules).stone}s"
    halves = state.board[: pits + 1], state.board[pits + 1 :]
    lines = ["You are playing a game of the Mancala family. These are its rules:"]
    lines += [*(f"- {sentence}" for sentence in in_words(state.rules)), ""]
    for whose, half in (("your", halves[seat]), ("the opponent's", halves[1 - seat])):
        lines.append(f"The {stones} in {whose} pits 1 to {pits}: {_listed(half[:-1])}")
        lines.append(f"The {stones} in {whose} store: {half[-1]}")
    closed = closed_pits_of(state.rules)
    if closed and CLOSED in state.board:
        lines.append(
            f"{CLOSED_MARK} marks a {closed.name}, which cannot be played. {closed.meaning}"
        )
    return "\n".join(lines)


def parse(reply: str, state: State) -> int | None:
    """The action in the reply's last box. None if there is no box, or it holds no legal move.

    A box in the model's thinking is a draft, and does not count.
    """
    pit = answered_pit(reply)
    if pit is None or pit - 1 not in state.legal_actions():
        return None
    return pit - 1


def second_prompt(reply: str, state: State) -> str:
    """For a reply that `parse` refuses: the prompt again, and what was wrong."""
    pit = answered_pit(reply)
    closed = closed_pits_of(state.rules)
    if pit is None:
        wrong = f"it did not end with a pit's number in {_BOX}{{}}"
    elif not 1 <= pit <= state.rules.pits:
        wrong = f"there is no pit {pit}"
    elif closed and mover_view(state)[pit - 1] == CLOSED:
        wrong = f"pit {pit} is a {closed.name}"
    elif mover_view(state)[pit - 1]:
        wrong = f"the rules do not let you play pit {pit} now"
    else:
        wrong = f"pit {pit} is empty"
    return f"{prompt(state)}\nYour last answer was not a move: {wrong}. You have one more try."


def _listed(numbers: Sequence[int]) -> str:
    return ", ".join(map(count_as_text, numbers))
