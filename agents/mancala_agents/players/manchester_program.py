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
    words_of(spec.target)
    return WholeGameProgram(partial(_Bot, spec.target), spec.text, rules)


class _Bot:
    """It hears of moves only when its own is due, so it thinks on its own clock."""

    def __init__(self, command: str) -> None:
        self._command, self._process, self._has_played = command, Process(command), False
        self._opened: State | None = None  # Where the game is to go on from.

    def _start(self, side: str) -> None:
        if self._has_played:
            self.close()
            self._process = Process(self._command)
        self._has_played, self._is_opener = True, side == "South"
        self._answer: str | None = None  # One that it gave before we asked.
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
        if (answer := self._process.hear()) != "SWAP":
            self._answer = answer
        return answer == "SWAP"

    def begin(self, start: State, seat: int) -> None:
        if start != self._opened:
            raise Fault(cannot(f"manchester:{self._command}", f"begin from {start}"))
        if self._is_opener and seat == NORTH:
            self._unsent.append(_change("SWAP", start, seat))
        self._opened, self._state, self._told = None, start, 0

    def choose(self, turn: Turn) -> int:
        for action in turn.moves[self._told :]:
            self._state = self._state.play(action)
            self._unsent.append(_change(action + 1, self._state, turn.state.player))
        self._process.say(*self._unsent)
        answer = self._answer or self._process.hear()
        self._answer, self._unsent, self._told = None, [], len(turn.moves)
        return self._action(answer, turn.state)

    def _action(self, answer: str, state: State) -> int:
        if answer == "SWAP":
            self._process.blame("swapped, which only North's first answer may do", "illegal")
        if not (found := _MOVE.fullmatch(answer)):
            self._process.blame(f"answered {shown(answer)}, and not MOVE;PIT")
        if (action := int(found[1]) - 1) not in state.legal_actions():
            self._process.blame(f"chose the illegal pit {action + 1} in {state}", "illegal")
        return action

    def close(self) -> None:
        self._process.end("END")


def _change(move: int | str, state: State, seat: int) -> str:
    half = RULES.pits + 1
    board = ",".join(map(str, state.board[half:] + state.board[:half]))
    return f"CHANGE;{move};{board};{'YOU' if state.player == seat else 'OPP'}"
