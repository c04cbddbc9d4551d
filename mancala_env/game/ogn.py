"""OGN, the game record of the Oware program Aualé. See docs/engines.md."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import PurePath
from textwrap import fill

from mancala_env.errors import InputError, shown
from mancala_env.game import kernels, oware_notation
from mancala_env.game.rules import packed
from mancala_env.game.state import State, sides

_VARIANT = "Oware Abapa"
_UNKNOWN = "?"
_MAJORITY = 25
_TOKEN = re.compile(
    r'\[\s*(?P<tag>\w+)\s+"(?P<value>(?:[^"\\\n]|\\.)*|.*?)"\s*\]'
    r"|\{[^}]*\}|(?P<word>[^\W\d_]+)|(?P<mark>[()\[{}\0])"
)
_BROKEN = {
    "[": 'expected a tag like [South "name"]',
    "{": "this comment has no closing }",
    "}": "this } closes no comment",
    ")": "this ) closes no variation",
    "\0": "this is not UTF-8 text; save it as UTF-8",
}
_MOVE = re.compile("[A-Fa-f]")
_RESULT = re.compile(r"\s*([0-9]{1,3})\s*-\s*([0-9]{1,3})\s*")


def is_ogn(path: PurePath) -> bool:
    return path.suffix.lower() == ".ogn"


@dataclass
class Written:
    """One game of a file, not yet played through. An error's message begins with its line."""

    line: int
    tags: dict[str, str] = field(default_factory=dict)
    words: list[tuple[int, str]] = field(default_factory=list)  # Each with its line.

    @property
    def players(self) -> tuple[str, str]:
        south, north = (self._tag(side) or side for side in oware_notation.SIDES)
        return south, north

    def _tag(self, name: str) -> str:
        value = self.tags.get(name.lower(), "").strip()
        return "" if value == _UNKNOWN else value

    def played(self) -> tuple[State, tuple[int, ...]]:
        """The start and the actions. Some files go on after the end, which is left out."""
        with _naming_line(self.line):
            start = self._start()
        state = start
        moves: list[int] = []
        for line, word in self.words:
            if not _MOVE.search(word):
                continue
            for letter in word:
                if state.is_over:
                    return start, tuple(moves)
                with _naming_line(line):
                    if _MOVE.sub("", word):
                        raise InputError(f"{shown(word)} is no move; put a comment in {{braces}}")
                    action = oware_notation.action_of(letter, state)
                moves.append(action)
                state = state.play(action)
        with _naming_line(self.line):
            self._check_result(state)
        return start, tuple(moves)

    def _start(self) -> State:
        variant = self._tag("Variant")
        if variant.lower() not in ("", "oware", "abapa", _VARIANT.lower()):
            raise InputError(f"the variant is {shown(variant)}, and we read only {_VARIANT}")
        position = self._tag("FEN")
        if position:
            return oware_notation.from_fen(position)
        return State.initial(oware_notation.RULES)

    def _check_result(self, end: State) -> None:
        """Only the winner must agree, since Aualé leaves a decided game's rows uncounted."""
        found = _RESULT.fullmatch(self._tag("Result"))
        if not found or not end.is_over:
            return
        south, north = map(int, found.groups())
        winner = None if south == north else int(north > south)
        if winner != end.winner:
            ours = " to ".join(map(str, end.scores))
            raise InputError(f"by its moves the game ends {ours}, unlike its result {found[0]}")


@contextmanager
def _naming_line(line: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"line {line}: {error}") from None


def games_in(text: str) -> Iterator[Written]:
    """A game begins at a tag that follows moves, or that the game before it already has."""
    game = None
    line = 1
    counted_to = 0
    variations: list[int] = []  # The line of each one that is open. Their moves are skipped.
    for token in _TOKEN.finditer(text):
        line += text.count("\n", counted_to, token.start())
        counted_to = token.start()
        if token["mark"] == "(":
            variations.append(line)
        elif token["mark"] == ")" and variations:
            variations.pop()
        elif token["mark"]:
            raise InputError(f"line {line}: {_BROKEN[token['mark']]}")
        elif token["tag"]:
            if variations:
                break
            if game and (game.words or token["tag"].lower() in game.tags):
                yield game
                game = None
            game = game or Written(line)
            game.tags[token["tag"].lower()] = re.sub(r'\\(["\\])', r"\1", token["value"])
        elif token["word"] and not variations:
            game = game or Written(line)
            game.words.append((line, token["word"]))
    if variations:
        raise InputError(f"line {variations[0]}: this variation has no closing )")
    if game:
        yield game


def as_text(start: State, players: Sequence[str], moves: Sequence[int], ending: str = "") -> str:
    """`ending` says why a game stopped before the rules ended it."""
    if start.rules != oware_notation.RULES:
        raise InputError(
            f"an OGN file holds only games of {oware_notation.RULES}, not of {start.rules}"
        )
    states = list(accumulate(moves, State.play, initial=start))
    stores = [start.board[6], start.board[13]]
    words = []
    for at, (state, action) in enumerate(zip(states, moves, strict=False)):
        _, _, gain, _, _ = kernels.move(packed(state.rules), *sides(state), action)
        stores[state.player] += gain
        if at % 2 == 0:
            words.append(f"{at // 2 + 1}.")
        letter = oware_notation.letter(state.player, action)
        words.append(f"{letter}+{gain}" if gain else letter)
    scores = stores if max(stores) >= _MAJORITY else states[-1].scores
    tags = {"Variant": _VARIANT} | dict.fromkeys(("Event", "Site", "Date", "Round"), _UNKNOWN)
    tags |= dict(zip(oware_notation.SIDES, players, strict=True))
    tags["Result"] = "-".join(map(str, scores)) if states[-1].is_over else "*"
    if start != State.initial(start.rules):
        tags["FEN"] = oware_notation.fen(start)
    if ending:
        tags["Termination"] = ending
    header = "".join(f'[{name} "{_escaped(value)}"]\n' for name, value in tags.items())
    return f"{header}\n{fill(' '.join(words), 79)}\n"


def _escaped(value: str) -> str:
    return re.sub(r'(["\\])', r"\\\1", " ".join(value.splitlines()))
