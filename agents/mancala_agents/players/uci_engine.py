"""An Oware engine that speaks UCI, as a player. See docs/engines.md."""

import re
from functools import partial
from itertools import accumulate

from mancala_agents.arena.programs import Process, Program, words_of
from mancala_agents.players.spec_text import Spec, pairs
from mancala_env.agent import Turn
from mancala_env.errors import IllegalMoveError, InputError, shown, suggestion
from mancala_env.game import oware_notation
from mancala_env.game.rules import Rules
from mancala_env.game.state import State

STILL_LOADING = "info string still loading"  # Our own engine's, as Aualé waits only 8 seconds.
_SHARE_OF_THE_CLOCK = 0.8  # Engines look at their time only now and then.
_OURS = "seconds", "depth"
_OPTIONS = re.compile(r"""(:\s*\w+\s*=(,\s*|:[\\/]|[^\s:'",])*)*$""")  # `:\` follows a drive.
_DECLARED = re.compile(r"option\s+name\s+(.+?)\s+type\b")


def command_and_options(text: str) -> tuple[str, dict[str, str]]:
    """The options are those at the very end, outside any quotes."""
    found = _OPTIONS.search(text)
    assert found
    return text[: found.start()], pairs(found[0][1:])


def make(spec: Spec, rules: Rules) -> Program:
    if rules != oware_notation.RULES:
        raise InputError(f"{spec.text} plays only {oware_notation.RULES}, not {rules}")
    words_of(spec.target)
    seconds = spec.seconds(1) if "seconds" in spec.options else None
    depth = spec.whole("depth", 1, 1, 999) if "depth" in spec.options else None
    theirs = {name: value for name, value in spec.options.items() if name not in _OURS}
    build = partial(_Engine, spec.target, seconds, depth, theirs)
    return Program(build, spec.text, rules, seconds or 0)


class _Engine:
    def __init__(
        self, command: str, seconds: float | None, depth: int | None, options: dict[str, str]
    ) -> None:
        self._command, self._seconds, self._depth, self._options = command, seconds, depth, options
        self._start()

    def _start(self) -> None:
        self._process, self._has_played = Process(self._command), False
        self._process.say("uci")
        self._declared: dict[str, str] = {}
        while (line := self._process.hear()) != "uciok":
            if found := _DECLARED.match(line):
                self._declared[found[1].lower()] = found[1]
        for name, value in self._options.items():
            if not self._set(name, value):
                hint = suggestion(name, [*_OURS, *self._declared.values()])
                self._process.blame(f"has no option {shown(name)}. {hint}")

    def _set(self, name: str, value: str) -> bool:
        if declared := self._declared.get(name.lower()):
            self._process.say(f"setoption name {declared} value {value}")
        return bool(declared)

    def begin(self, start: State, seat: int) -> None:
        if self._has_played:
            self.close()
            self._start()
        self._has_played = True
        self._set("EngineTurn", oware_notation.SIDES[seat].lower())
        self._process.say("ucinewgame")
        while not self._is_ready():
            pass

    def _is_ready(self) -> bool:
        self._process.say("isready")
        return not sum(line == STILL_LOADING for line in iter(self._process.hear, "readyok"))

    def choose(self, turn: Turn) -> int:
        self._process.say(f"position {_position(turn)}", f"go {self._limits(turn.seconds)}")
        while "bestmove" not in (words := self._process.hear().split())[:1]:
            pass
        if len(words) < 2 or not re.fullmatch("[A-Fa-f]|0000", words[1]):
            self._process.blame(f"answered {shown(' '.join(words))}, which names no move")
        try:
            return oware_notation.action_of(words[1], turn.state)
        except IllegalMoveError as error:
            self._process.blame(f"made an illegal move: {error}", "illegal")

    def _limits(self, clock: float | None) -> str:
        times = [each for each in (self._seconds, clock and clock * _SHARE_OF_THE_CLOCK) if each]
        limits = [f"depth {self._depth}"] * bool(self._depth)
        if times or not limits:
            limits.append(f"movetime {max(round(1000 * min(times, default=1)), 1)}")
        return " ".join(limits)

    def close(self) -> None:
        self._process.end("quit")


def _position(turn: Turn) -> str:
    """That after the last capture, and the moves since, which is all that can come back."""
    states = list(accumulate(turn.moves, State.play, initial=turn.start))
    first = [each.scores for each in states].index(turn.state.scores)
    start, moves = states[first], turn.moves[first:]
    board = (
        "startpos" if start == State.initial(start.rules) else f"fen {oware_notation.fen(start)}"
    )
    return board + f" moves {oware_notation.spelled(start, moves)}" * bool(moves)
