"""Playing other programs through the Manchester protocol. docs/strength.md describes it."""

import reprlib
from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

from mancala_agents.search.analysis import Analyst
from mancala_env.agent import Agent, checked_act
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules, total_stones
from mancala_env.game.state import State, mover_view

RULES = Rules(pits=7, stones=7, empty_capture=False)
_SOUTH, _NORTH = range(2)
_analyst = cache(Analyst)
_STARTS = {"START;South": _SOUTH, "START;North": _NORTH}
_MOVES = ("SWAP", *(str(pit + 1) for pit in range(RULES.pits)))
_SWAP_SECONDS = 0.1  # For each position that the swap is judged in.


def answers(
    agent: Agent, name: str, lines: Iterable[str], rng: np.random.Generator
) -> Iterator[str]:
    """What to send for the referee's lines, until `END` or their end."""
    player = _Player(agent, name, rng)
    for number, line in enumerate(map(str.strip, lines), 1):
        if line == "END":
            return
        try:
            answer = player.hear(line) if line else None
        except _BadLine as error:
            raise InputError(
                f"line {number} from the referee, {reprlib.repr(line)}: {error}"
            ) from None
        if answer:
            yield answer


class _BadLine(Exception):
    pass


class _Player:
    def __init__(self, agent: Agent, name: str, rng: np.random.Generator) -> None:
        self._agent, self._name, self._rng = agent, name, rng
        self._seat: int | None = None
        self._changes = 0

    def hear(self, line: str) -> str | None:
        if line in _STARTS:
            self._seat, self._changes = _STARTS[line], 0
            return f"MOVE;{fairest_opening() + 1}" if self._seat == _SOUTH else None
        kind, *fields = line.split(";")
        if kind != "CHANGE" or len(fields) != 3:
            raise _BadLine("expected START;South, START;North, CHANGE;MOVE;BOARD;TURN or END")
        if self._seat is None:
            raise _BadLine("no game has started")
        move, board, turn = fields
        if move not in _MOVES or turn not in ("YOU", "OPP", "END"):
            raise _BadLine(f"MOVE must be 1 to {RULES.pits} or SWAP, and TURN YOU, OPP or END")
        self._changes += 1
        if move == "SWAP":
            self._seat = _NORTH
        state = _read_board(board, self._seat)
        return self._answer(state) if turn == "YOU" else None

    def _answer(self, state: State) -> str:
        if state.is_over:
            raise _BadLine("it asks for a move, but the game is over")
        if self._changes == 1 and self._seat == _NORTH and _worth(state) < 0:
            self._seat = _SOUTH
            return "SWAP"
        boards = np.array([mover_view(state)])
        return f"MOVE;{checked_act(self._agent, self._name, RULES, boards, self._rng)[0] + 1}"


def _read_board(text: str, mover: int) -> State:
    counts, half = text.split(","), RULES.pits + 1
    if len(counts) != 2 * half or not all(each.isdecimal() and len(each) < 4 for each in counts):
        raise _BadLine(f"BOARD must be {2 * half} whole numbers, for {RULES.pits} pits a side")
    north_first = list(map(int, counts))
    if sum(north_first) != total_stones(RULES):
        raise _BadLine(f"BOARD holds {sum(north_first)} stones, not {total_stones(RULES)}")
    return State(RULES, north_first[half:] + north_first[:half], mover)


def fairest_opening() -> int:
    """The opponent takes whichever side is better, so the best first move is the most even one."""
    start = State.initial(RULES)
    replies = [State(RULES, start.play(action).board, _NORTH) for action in range(RULES.pits)]
    return int(np.argmin([abs(_worth(reply)) for reply in replies]))


def _worth(state: State) -> float:
    """For the player to move. Agents only choose moves, so our own analysis judges the swap."""
    found = _analyst(RULES).analyse(state, _SWAP_SECONDS)
    return found.moves[found.choice].value
