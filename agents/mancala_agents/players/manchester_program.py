"""A Kalah program that speaks the Manchester protocol, as a player. See docs/engines.md."""

import re
from functools import partial

from mancala_agents.arena import swap_rule
from mancala_agents.arena.programs import Process, WholeGameProgram, cannot, words_of
from mancala_agents.arena.swap_rule import NORTH, SOUTH
from mancala_agents.players.spec_text import Spec
from mancala_env.agent import Turn
from mancala_env.errors import Fault, InputError, shown
from mancala_env.game.rules import Rules
from mancala_env.game.state import State

RULES = Rules(pits=7, stones=7, empty_capture=False)
_MOVE = re.compile(r"MOVE;\s*(-?[0-9]{1,9})")


def make(spec: Spec, rules: Rules) -> WholeGameProgram:
    if rules != RULES:
        raise InputError(f"{spec.text} plays only {RULES}, not {rules}")
    words_of(spec.target)  # Raises now if the command cannot be read.
    return WholeGameProgram(partial(_Bot, spec.target), spec.text, rules)


class _Bot:
    """The referee's side of the protocol. A game is `first_move` or `swaps`, then `begin`.

    The program is told of moves only when its own is due, so that it thinks on its own clock.
    """

    def __init__(self, command: str) -> None:
        self._command = command
        self._process = Process(command)
        self._has_played = False
        self._opened: State | None = None  # The position after the first move.

    def _start(self, side: str) -> None:
        if self._has_played:  # The protocol has one game to a process.
            self.close()
            self._process = Process(self._command)
        self._has_played = True
        self._is_opener = side == "South"
        self._early_answer: str | None = None  # North's move, if it gave one in place of SWAP.
        self._unsent: list[str] = []
        self._process.say(f"START;{side}")

    def first_move(self) -> int:
        self._start("South")
        action = self._action(self._process.hear(), State.initial(RULES))
        self._opened = swap_rule.after(RULES, action)
        self._unsent.append(_change(action + 1, self._opened, SOUTH))
        return action

    def swaps(self, first_move: int) -> bool:
        self._start("North")
        self._opened = swap_rule.after(RULES, first_move)
        self._process.say(_change(first_move + 1, self._opened, NORTH))
        answer = self._process.hear()
        if answer == "SWAP":
            return True
        self._early_answer = answer
        return False

    def begin(self, start: State, seat: int) -> None:
        if start != self._opened:
            raise Fault(cannot(f"manchester:{self._command}", f"begin from {start}"))
        if self._is_opener and seat == NORTH:
            self._unsent.append(_change("SWAP", start, seat))
        self._opened = None
        self._state = start  # The last position that it has been told of...
        self._moves_told = 0  # ...and the number of moves that led there.

    def choose(self, turn: Turn) -> int:
        for action in turn.moves[self._moves_told :]:
            self._state = self._state.play(action)
            self._unsent.append(_change(action + 1, self._state, turn.state.player))
        self._process.say(*self._unsent)
        self._unsent = []
        self._moves_told = len(turn.moves)
        answer = self._early_answer or self._process.hear()
        self._early_answer = None
        return self._action(answer, turn.state)

    def _action(self, answer: str, state: State) -> int:
        if answer == "SWAP":
            self._process.blame("swapped, which only North's first answer may do", "illegal")
        found = _MOVE.fullmatch(answer)
        if not found:
            self._process.blame(f"answered {shown(answer)}, and not MOVE;PIT")
        action = int(found[1]) - 1
        if action not in state.legal_actions():
            self._process.blame(f"chose the illegal pit {action + 1} in {state}", "illegal")
        return action

    def close(self) -> None:
        self._process.end("END")


def _change(move: int | str, state: State, seat: int) -> str:
    """The message that tells the player in `seat` of a move. Its board has North's side first."""
    half = RULES.pits + 1
    board = ",".join(map(str, state.board[half:] + state.board[:half]))
    return f"CHANGE;{move};{board};{'YOU' if state.player == seat else 'OPP'}"
