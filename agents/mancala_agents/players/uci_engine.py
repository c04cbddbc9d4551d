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
_OUR_OPTIONS = "seconds", "depth"
# Any number of `:name=value` at the end. A value may hold commas, and the `:\` of a Windows drive.
_OPTIONS = re.compile(r"""(:\s*\w+\s*=(,\s*|:[\\/]|[^\s:'",])*)*$""")
_DECLARED = re.compile(r"option\s+name\s+(.+?)\s+type\b")


def command_and_options(text: str) -> tuple[str, dict[str, str]]:
    """The options are those at the very end, outside any quotes."""
    found = _OPTIONS.search(text)
    assert found
    return text[: found.start()], pairs(found[0][1:])


def make(spec: Spec, rules: Rules) -> Program:
    if rules != oware_notation.RULES:
        raise InputError(f"{spec.text} plays only {oware_notation.RULES}, not {rules}")
    words_of(spec.target)  # Raises now if the command cannot be read.
    seconds = spec.seconds()
    depth = spec.whole("depth", default=1, low=1, high=999) if "depth" in spec.options else None
    theirs = {name: value for name, value in spec.options.items() if name not in _OUR_OPTIONS}
    build = partial(_Engine, spec.target, seconds, depth, theirs)
    return Program(build, spec.text, rules, seconds or 0)


class _Engine:
    def __init__(
        self, command: str, seconds: float | None, depth: int | None, options: dict[str, str]
    ) -> None:
        self._command = command
        self._seconds = seconds
        self._depth = depth
        self._options = options
        self._start()

    def _start(self) -> None:
        self._process = Process(self._command)
        self._has_played = False
        self._process.say("uci")
        self._declared: dict[str, str] = {}  # Its options' names, by their lower case.
        while (line := self._process.hear()) != "uciok":
            if found := _DECLARED.match(line):
                self._declared[found[1].lower()] = found[1]
        for name, value in self._options.items():
            if not self._set(name, value):
                hint = suggestion(name, [*_OUR_OPTIONS, *self._declared.values()])
                self._process.blame(f"has no option {shown(name)}. {hint}")

    def _set(self, name: str, value: str) -> bool:
        """False if the engine has no such option."""
        declared = self._declared.get(name.lower())
        if declared is None:
            return False
        self._process.say(f"setoption name {declared} value {value}")
        return True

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
        is_loading = False
        while (line := self._process.hear()) != "readyok":
            if line == STILL_LOADING:
                is_loading = True
        return not is_loading

    def choose(self, turn: Turn) -> int:
        self._process.say(f"position {_position(turn)}", f"go {self._limits(turn.seconds)}")
        words = self._process.hear().split()
        while words[0] != "bestmove":
            words = self._process.hear().split()
        if len(words) < 2 or not re.fullmatch("[A-Fa-f]|0000", words[1]):
            self._process.blame(f"answered {shown(' '.join(words))}, which names no move")
        try:
            return oware_notation.action_of(words[1], turn.state)
        except IllegalMoveError as error:
            self._process.blame(f"made an illegal move: {error}", "illegal")

    def _limits(self, clock: float | None) -> str:
        """What follows `go`. With no limit of any kind, a move takes a second."""
        times = []
        if self._seconds:
            times.append(self._seconds)
        if clock:
            times.append(clock * _SHARE_OF_THE_CLOCK)
        limits = []
        if self._depth:
            limits.append(f"depth {self._depth}")
        if times or not self._depth:
            milliseconds = round(1000 * min(times, default=1))
            limits.append(f"movetime {max(milliseconds, 1)}")
        return " ".join(limits)

    def close(self) -> None:
        self._process.end("quit")


def _position(turn: Turn) -> str:
    """The position after the last capture, and the moves since. No earlier one can come back."""
    states = list(accumulate(turn.moves, State.play, initial=turn.start))
    after_last_capture = [state.scores for state in states].index(turn.state.scores)
    start = states[after_last_capture]
    moves = turn.moves[after_last_capture:]
    is_usual_start = start == State.initial(start.rules)
    text = "startpos" if is_usual_start else f"fen {oware_notation.fen(start)}"
    if moves:
        text += f" moves {oware_notation.spelled(start, moves)}"
    return text
