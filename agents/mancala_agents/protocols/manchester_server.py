"""Our agent as a player for a referee that speaks the Manchester protocol. See docs/engines.md."""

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
    conversation = _Conversation(agent, name, rng)
    for number, line in enumerate(map(str.strip, lines), 1):
        if line == "END":
            return
        try:
            answer = conversation.hear(line) if line else None
        except _BadLine as error:
            raise InputError(
                f"line {number} from the referee, {reprlib.repr(line)}: {error}"
            ) from None
        if answer:
            yield answer


class _BadLine(Exception):
    pass


class _Conversation:
    def __init__(self, agent: Agent, name: str, rng: np.random.Generator) -> None:
        self._mover = Mover(agent, name)
        self._rng = rng
        self._seat: int | None = None
        self._changes = 0  # The CHANGE messages of this game so far.
        self._states: list[State] = []
        self._moves: list[int] = []

    def hear(self, line: str) -> str | None:
        """Our answer, or None if it is not our turn."""
        if line in _STARTS:
            return self._start(_STARTS[line])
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
        to_move = self._seat if turn == "YOU" else 1 - self._seat
        self._follow(move, _read_board(board, to_move))
        return self._answer(self._states[-1]) if turn == "YOU" else None

    def _start(self, seat: int) -> str | None:
        self._seat = seat
        self._changes = 0
        self._states = []
        self._mover = Mover(self._mover.agent, self._mover.name)
        return f"MOVE;{swap_rule.fairest_opening(RULES) + 1}" if seat == SOUTH else None

    def _follow(self, move: str, told: State) -> None:
        """The referee's board is right. If the move does not lead to it, a game begins there."""
        action = None if move == "SWAP" else int(move) - 1
        last = self._states[-1] if self._states else None
        if last and action in last.legal_actions() and last.play(action) == told:
            self._states.append(told)
            self._moves.append(action)
        else:
            self._states = [told]
            self._moves = []

    def _answer(self, state: State) -> str:
        if state.is_over:
            raise _BadLine("it asks for a move, but the game is over")
        if self._changes == 1 and self._seat == NORTH and swap_rule.is_worth_swapping(state):
            self._seat = SOUTH
            return "SWAP"
        action = self._mover.choose(self._states[0], self._moves, self._rng)
        return f"MOVE;{action + 1}"


def _read_board(text: str, mover: int) -> State:
    counts = text.split(",")
    half = RULES.pits + 1
    if len(counts) != 2 * half or not all(each.isdecimal() and len(each) < 4 for each in counts):
        raise _BadLine(f"BOARD must be {2 * half} whole numbers, for {RULES.pits} pits a side")
    north_first = list(map(int, counts))
    if sum(north_first) != total_stones(RULES):
        raise _BadLine(f"BOARD holds {sum(north_first)} stones, not {total_stones(RULES)}")
    return State(RULES, north_first[half:] + north_first[:half], mover)
