"""The openings that all of a contest's matches share, and what a reader should know of them."""

import warnings
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from mancala_agents.arena.games import Entrant
from mancala_agents.arena.programs import OpensItself, cannot
from mancala_agents.evaluation.openings import OPENING_MOVES, Opening, describe, draw
from mancala_env.errors import InputError, whole_number
from mancala_env.game.rules import Rules
from mancala_env.game.starts import StartsLike, as_starts
from mancala_env.game.state import State

DEFAULT_GAMES = 200
MOST_GAMES = 1_000_000
MOST_SEED = 2**32 - 1
_EVERYONE, _WITH_THE_SWAP = "everyone", "the start, with the swap rule"


class Openings(NamedTuple):
    drawn: list[Opening]
    starts: tuple[State, ...] | None
    notes: list[str]
    from_the_start: str = ""  # The entrants whose games ignore them, or `_EVERYONE`.

    @property
    def states(self) -> list[State]:
        return [each.state for each in self.drawn]

    def description(self, pairs: int | None = None) -> str:
        """Of the first so many, if no more were played."""
        if self.from_the_start == _EVERYONE:
            return _WITH_THE_SWAP
        usual = describe(self.drawn[:pairs], self.starts)
        if self.from_the_start:
            return f"{usual}; in the games of {self.from_the_start}, {_WITH_THE_SWAP}"
        return usual

    def between(self, pairings: Iterable[tuple[Entrant, Entrant]]) -> "Openings":
        """As they will be in these matches, where a program may play only from the start."""
        own = [
            [name for name, agent in each if isinstance(agent, OpensItself)] for each in pairings
        ]
        if not (names := " and ".join(dict.fromkeys(chain(*own)))):
            return self
        if self.starts:
            raise InputError(cannot(names, "begin from given starts"))
        note = (
            f"The games of {names} have no random opening. Each side makes the first move once in "
            "a pair, and the other may then swap. Our analysis does both for any other agent."
        )
        warnings.warn(note, stacklevel=3)
        who = _EVERYONE if all(own) else names
        return self._replace(notes=[*self.notes, note], from_the_start=who)


def paired_openings(
    rules: Rules, games: int, seed: int, moves: int | None, starts: StartsLike | None
) -> Openings:
    """Given starts are played as they are, unless `moves` asks for random moves from them."""
    if whole_number("games", games, 2, MOST_GAMES) % 2:
        raise InputError(f"games must be even, as each opening is played from both seats: {games}")
    given = None if starts is None else as_starts(starts, rules)
    if moves is None:
        moves = 0 if given else OPENING_MOVES
    moves = whole_number("opening_moves", moves, 0, 100)
    seed = whole_number("seed", seed, 0, MOST_SEED)
    found = draw(rules, games // 2, seed, moves, given)
    notes = []
    if len(found) < games // 2:
        notes.append(
            f"This board has only {len(found)} openings, so a match is {2 * len(found)} games."
        )
        warnings.warn(notes[0], stacklevel=3)
    return Openings(found, given, notes)
