"""A position as text."""

from mancala_env.arrays import CLOSED
from mancala_env.game.rules import closed_pits_of
from mancala_env.game.state import CLOSED_MARK, PLAYER_NAMES, State, count_as_text

_COLOURS = ("\x1b[1;31m", "\x1b[1;34m")
_FAINT = "\x1b[2m"
_PLAIN = "\x1b[0m"


def status(state: State) -> str:
    if not state.is_over:
        return f"{PLAYER_NAMES[state.player]} to move"
    low, high = sorted(state.scores)
    if state.winner is None:
        return f"Draw, {high} to {low}"
    return f"{PLAYER_NAMES[state.winner]} wins, {high} to {low}"


def legend(state: State) -> str:
    """What the mark of a closed pit stands for, if the board has one."""
    closed = closed_pits_of(state.rules)
    return f"{CLOSED_MARK}: {closed.name}" if closed and CLOSED in state.board else ""


def as_text(
    state: State,
    last_bin: int = 0,
    note: str | None = None,
    *,
    colour: bool = False,
    star_means: str = "last move",
) -> str:
    """The board with its bin numbers. A star marks the last move."""
    pits = state.rules.pits

    def paint(text: str, style: str) -> str:
        return f"{style}{text}{_PLAIN}" if colour else text

    def rows(seat: int) -> tuple[str, str]:
        """A line of bin numbers and a line of counts."""
        bins = range(2 * pits, pits, -1) if seat else range(1, pits + 1)
        numbers = "".join(f"{number:>4}{'*' if number == last_bin else ' '}" for number in bins)
        counts = "".join(f"[{count_as_text(state.board[number - 1 + seat]):>3}]" for number in bins)
        moves = "  < to move" if seat == state.player and not state.is_over else ""
        return " " * 8 + paint(numbers, _FAINT), " " * 8 + paint(counts + moves, _COLOURS[seat])

    stores = (
        paint(f"B [{state.board[-1]:>3}]", _COLOURS[1])
        + " " * (5 * pits + 2)
        + paint(f"[{state.board[pits]:>3}] A", _COLOURS[0])
    )
    last_move = f" ({star_means}: bin {last_bin})" if last_bin else ""
    top_numbers, top_counts = rows(1)
    bottom_numbers, bottom_counts = rows(0)
    caption = (note or status(state)) + last_move
    if legend(state):
        caption += f"   {legend(state)}"
    return "\n".join([top_numbers, top_counts, stores, bottom_counts, bottom_numbers, caption])
