"""The positions that a report speaks of, as pictures with captions."""

from functools import reduce
from typing import NamedTuple

from mancala_agents.evaluation.against_perfect import Slip
from mancala_agents.evaluation.exploit.results import Exploit, SeatExploit
from mancala_agents.evaluation.grading import Blunder
from mancala_agents.reports import exploits
from mancala_env import State

_MISTAKES_A_GAME = 3


class Board(NamedTuple):
    state: State
    played_bin: int  # Gets a ring, unless it is 0.
    caption: str
    agent: str = ""  # Who played it, where the page has several.


def blunder(made: Blunder, rules: str, agent: str) -> Board:
    caption = (
        f"played bin {made.played_bin}, ending at {made.played_value:+d}. "
        f"Bin {made.best_bin} ends at {made.best_value:+d}: a cost of {made.cost}."
    )
    return Board(State.parse(made.position, rules), made.played_bin, caption, agent)


def slip(made: Slip, rules: str) -> Board:
    caption = (
        f"Game {made.game}, move {made.move}: bin {made.played_bin} turns a {made.before} "
        f"into a {made.after}."
    )
    return Board(State.parse(made.position, rules), made.played_bin, caption)


def game(exploit: Exploit, found: SeatExploit) -> list[Board]:
    """The agent's costliest mistakes, and how the game ended."""
    boards = [
        Board(
            State.parse(each.position, exploit.rules),
            each.played_bin,
            exploits.mistake(found, each),
        )
        for each in exploits.costliest(found, _MISTAKES_A_GAME)
    ]
    end = reduce(State.play, found.moves, State.parse(found.start, exploit.rules))
    caption = (
        f"The end of {'a typical' if found.mean else 'the'} game, after {len(found.moves)} moves."
    )
    if not boards:
        caption += " No mistake of the agent's was found in it."
    return [*boards, Board(end, played_bin=0, caption=caption)]
