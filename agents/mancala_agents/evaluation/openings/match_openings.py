"""The openings that all of a contest's matches share, and what a reader should know of them."""

import warnings
from collections.abc import Iterable
from itertools import chain, cycle, islice
from typing import NamedTuple

from mancala_agents.arena.games import Entrant
from mancala_agents.arena.programs import WholeGameProgram, cannot
from mancala_agents.evaluation.openings.balanced import Balanced, read_starts
from mancala_agents.evaluation.openings.drawing import (
    ENOUGH,
    MOST_MOVES,
    Opening,
    describe,
    draw,
    length_with,
)
from mancala_env.errors import InputError, whole_number
from mancala_env.game.rules import Rules
from mancala_env.game.starts import StartsLike
from mancala_env.game.state import State

DEFAULT_GAMES = 200
MOST_GAMES = 1_000_000
MOST_SEED = 2**32 - 1
_EVERYONE = "everyone"
_WITH_THE_SWAP = "the start, with the swap rule"


class Openings(NamedTuple):
    drawn: list[Opening]
    starts: tuple[State, ...] | None
    notes: list[str]
    from_the_start: str = ""  # The entrants whose games ignore them, or `_EVERYONE`.

    @property
    def states(self) -> list[State]:
        return [each.state for each in self.drawn]

    def description(self, pairs: int | None = None) -> str:
        """In words. If only the first so many `pairs` were played, it is of those."""
        if self.from_the_start == _EVERYONE:
            return _WITH_THE_SWAP
        usual = _describe(self.drawn[:pairs], self.starts)
        if self.from_the_start:
            return f"{usual}; in the games of {self.from_the_start}, {_WITH_THE_SWAP}"
        return usual

    def between(self, pairings: Iterable[tuple[Entrant, Entrant]]) -> "Openings":
        """As they will be in these matches, where a program may play only from the start."""
        programs_by_pairing = [
            [name for name, agent in pairing if isinstance(agent, WholeGameProgram)]
            for pairing in pairings
        ]
        names = " and ".join(dict.fromkeys(chain(*programs_by_pairing)))
        if not names:
            return self
        if self.starts:
            raise InputError(cannot(names, "begin from given starts"))
        note = (
            f"The games of {names} have no random opening. Each side makes the first move once in "
            "a pair, and the other may then swap. Our analysis does both for any other agent."
        )
        warnings.warn(note, stacklevel=3)
        who = _EVERYONE if all(programs_by_pairing) else names
        return self._replace(notes=[*self.notes, note], from_the_start=who)


def paired_openings(
    rules: Rules, games: int, seed: int, moves: int | None, starts: StartsLike | None
) -> Openings:
    """Given starts are played as they are, unless `moves` asks for random moves from them."""
    if whole_number("games", games, 2, MOST_GAMES) % 2:
        raise InputError(f"games must be even, as each opening is played from both seats: {games}")
    given = None if starts is None else read_starts(starts, rules)
    seed = whole_number("seed", seed, 0, MOST_SEED)
    pairs = games // 2
    if moves is None and not given:
        distinct = draw(rules, pairs, seed, at_least=ENOUGH)
        if len(distinct) < min(pairs, ENOUGH):
            count = len(distinct)
            note = f"This board has only {count} openings, so a match is {2 * count} games."
            warnings.warn(note, stacklevel=3)
            return Openings(distinct, given, [note])
    else:
        moves = whole_number("opening_moves", 0 if moves is None else moves, 0, MOST_MOVES)
        distinct = draw(rules, pairs, seed, moves, given)
        if not distinct or distinct[0].moves != moves:
            raise InputError(f"random games do not last {moves} moves; ask for fewer opening_moves")

    notes = []
    if len(distinct) < pairs and moves != 0:
        notes.append(_running_out(rules, distinct, pairs, given))
        warnings.warn(notes[0], stacklevel=3)
    return Openings(list(islice(cycle(distinct), pairs)), given, notes)


def _describe(played: list[Opening], starts: tuple[State, ...] | None) -> str:
    name = "the balanced openings" if isinstance(starts, Balanced) else "the given positions"
    return describe(played, starts, name)


def _running_out(
    rules: Rules, distinct: list[Opening], pairs: int, starts: tuple[State, ...] | None
) -> str:
    """Longer openings would make it another match, so the user must ask for them."""
    note = (
        f"There are only {len(distinct):,} openings of {_describe(distinct, starts)}, so they "
        f"repeat after {2 * len(distinct):,} games. More games add nothing unless an agent varies "
        "its play."
    )
    length, found = length_with(rules, pairs, starts)
    if found > len(distinct):
        note += f" For {2 * found:,} games that all differ, ask for --opening-moves {length}."
    return note
