"""The positions that a report speaks of, as pictures with captions."""

from typing import NamedTuple

from mancala_agents.evaluation.against_perfect import Slip
from mancala_agents.evaluation.exploit.results import Exploit, SeatExploit
from mancala_agents.evaluation.grading import Blunder
from mancala_agents.reports import exploits
from mancala_agents.reports.tables import signed
from mancala_env import State

_MISTAKES_A_GAME = 3


class Board(NamedTuple):
    state: State
    caption: str
    played_bin: int = 0  # This and `better_bin` are marked, unless they are 0.
    better_bin: int = 0
    agent: str = ""  # Who played it, where the page has several.


def blunder(made: Blunder, rules: str, agent: str) -> Board:
    caption = (
        f"played bin {made.played_bin}, ending at {signed(made.played_value)}. "
        f"Bin {made.best_bin} ends at {signed(made.best_value)}: a cost of {made.cost}."
    )
    return Board(State.parse(made.position, rules), caption, made.played_bin, made.best_bin, agent)


def mistake(kind: str, made: Blunder, rules: str, *, is_estimated: bool) -> Board:
    cost = f"an estimated {made.cost}" if is_estimated else made.cost
    caption = (
        f"{kind.capitalize()}: bin {made.played_bin} in place of bin {made.best_bin} costs {cost}."
    )
    return Board(State.parse(made.position, rules), caption, made.played_bin, made.best_bin)


def slip(made: Slip, rules: str) -> Board:
    caption = (
        f"Game {made.game}, move {made.move}: bin {made.played_bin} turns a {made.before} "
        f"into a {made.after}."
    )
    return Board(State.parse(made.position, rules), caption, made.played_bin)


def game(exploit: Exploit, found: SeatExploit) -> list[Board]:
    """The agent's costliest mistakes, and how the game ended."""
    boards = [
        Board(
            State.parse(each.position, exploit.rules),
            exploits.mistake(found, each),
            each.played_bin,
            each.best_bin,
        )
        for each in exploits.costliest(found, _MISTAKES_A_GAME)
    ]
    caption = (
        f"The end of {'a typical' if found.mean else 'the'} game, after {len(found.moves)} moves."
    )
    if not boards:
        caption += " No mistake of the agent's was found in it."
    return [*boards, Board(exploits.last_position(exploit, found), caption)]
