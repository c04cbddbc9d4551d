"""Playing other programs through the Manchester protocol. docs/engines.md describes it."""

import reprlib
from collections.abc import Iterable, Iterator

import numpy as np

from mancala_agents.arena import swap_rule
from mancala_agents.arena.swap_rule import NORTH, SOUTH
from mancala_agents.players.manchester_program import RULES
from mancala_env.agent import Agent, Mover
from mancala_env.errors import InputError
from mancala_env.game.rules import total_stones
from mancala_env.game.state import State

_STARTS = {"START;South": SOUTH, "START;North": NORTH}
_MOVES = ("SWAP", *(str(pit + 1) for pit in range(RULES.pits)))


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
        self._mover, self._rng = Mover(agent, name), rng
        self._seat: int | None = None
        self._changes = 0
        self._states: list[State] = []
        self._moves: list[int] = []

    def hear(self, line: str) -> str | None:
        if line in _STARTS:
            self._seat, self._changes = _STARTS[line], 0
            self._mover, self._states = Mover(self._mover.agent, self._mover.name), []
            return f"MOVE;{swap_rule.fairest_opening(RULES) + 1}" if self._seat == SOUTH else None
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
            self._seat = NORTH
        self._follow(move, _read_board(board, self._seat ^ (turn != "YOU")))
        return self._answer(self._states[-1]) if turn == "YOU" else None

    def _follow(self, move: str, told: State) -> None:
        """The referee's board counts. If the move does not lead to it, a game begins there."""
        action = _MOVES.index(move) - 1
        last = self._states[-1] if self._states else None
        if last and action in last.legal_actions() and last.play(action) == told:
            self._states.append(told)
            self._moves.append(action)
        else:
            self._states, self._moves = [told], []

    def _answer(self, state: State) -> str:
        if state.is_over:
            raise _BadLine("it asks for a move, but the game is over")
        if self._changes == 1 and self._seat == NORTH and swap_rule.is_worth_swapping(state):
            self._seat = SOUTH
            return "SWAP"
        return f"MOVE;{self._mover.choose(self._states[0], self._moves, self._rng) + 1}"


def _read_board(text: str, mover: int) -> State:
    counts, half = text.split(","), RULES.pits + 1
    if len(counts) != 2 * half or not all(each.isdecimal() and len(each) < 4 for each in counts):
        raise _BadLine(f"BOARD must be {2 * half} whole numbers, for {RULES.pits} pits a side")
    north_first = list(map(int, counts))
    if sum(north_first) != total_stones(RULES):
        raise _BadLine(f"BOARD holds {sum(north_first)} stones, not {total_stones(RULES)}")
    return State(RULES, north_first[half:] + north_first[:half], mover)
