"""A match that goes on until its verdict is clear."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import partial

from mancala_agents.arena import workers
from mancala_agents.arena.games import Entrant, Played, Referee
from mancala_agents.arena.pairs import play_pairs
from mancala_agents.evaluation.cores import fresh_copies, run_on_cores
from mancala_agents.evaluation.match import Match
from mancala_agents.evaluation.stats import sequential
from mancala_agents.evaluation.stats.intervals import Estimate
from mancala_agents.terminal.progress import progress_bar
from mancala_env.compiled import threads
from mancala_env.game.state import State

_ENOUGH_REPEATS = 100  # So many pairs that go just as before show that neither player varies.


class Sharing(Enum):
    """What a worker process is given to play at a time."""

    NONE = auto()  # There are no workers.
    ROUNDS = auto()  # For players that take many boards at once.
    PAIRS = auto()


class SequentialMatch:
    """The pairs count in the order of their openings, whichever of them ends first.

    So the result is the same on any number of cores, and quick games are not favoured.
    """

    def __init__(
        self,
        names: tuple[str, str],
        openings: Sequence[State],
        seed: int,
        referee: Referee,
        within: float,
        on_games: Callable[[Played], object],
    ) -> None:
        """`on_games` is given the games as they come to count."""
        self._names = names
        self._openings = openings
        self._seed = seed
        self._referee = referee
        self._within = within
        self._on_games = on_games
        self._rounds = sequential.rounds(len(openings))
        self._round_ends = {each.stop for each in self._rounds}
        self._parts: list[Played] = []
        self._pairs = 0
        self._is_finished = False

    def match(self) -> Match | None:
        """As far as it has come."""
        return Match(self._names, Played.join(self._parts)) if self._parts else None

    def play(self, sides: Sequence[Entrant], sharing: Sharing) -> None:
        with progress_bar("Playing", len(self._openings)) as self._show:
            if sharing is Sharing.NONE:
                self._play_here(sides)
            elif sharing is Sharing.ROUNDS:
                self._play_in_workers(sides, self._rounds)
            else:
                pairs = [range(pair, pair + 1) for pair in range(len(self._openings))]
                self._play_in_workers(sides, pairs)

    def _play_here(self, sides: Sequence[Entrant]) -> None:
        for pairs in self._rounds:
            openings = self._openings[: pairs.stop]
            for part in play_pairs(sides, openings, self._seed, self._referee, pairs.start):
                self._count(part)
            if self._is_finished:
                break

    def _play_in_workers(self, sides: Sequence[Entrant], shares: list[range]) -> None:
        unplayed = iter(shares)
        waiting: dict[int, Played] = {}  # By its first pair, until all earlier ones have come.

        def next_share(_job: int, finished: dict[int, Played]) -> range | None:
            waiting.update(finished)
            while self._pairs in waiting and not self._is_finished:
                self._count(waiting.pop(self._pairs))
            return None if self._is_finished else next(unplayed, None)

        job = partial(_play_shares, sides, self._openings, self._seed, self._referee)
        jobs = [job] * min(threads.count(), len(shares))
        rules = self._openings[0].rules
        list(run_on_cores(jobs, rules, next_share, wanted=lambda: not self._is_finished))

    def _count(self, part: Played) -> None:
        self._parts.append(part)
        self._pairs += len(part.starts) // 2
        self._on_games(part)
        if self._pairs in self._round_ends:
            self._parts = [Played.join(self._parts)]  # So that the next look has few to join.
            self._look(Match(self._names, self._parts[0]))

    def _look(self, match: Match) -> None:
        score = score_of(match)
        self._show(self._pairs, f"{2 * self._pairs:,} games, score {score.show()}")
        distinct = int(match.counted.sum())
        only_repeats = self._pairs - distinct >= min(distinct, _ENOUGH_REPEATS)
        self._is_finished = only_repeats or sequential.verdict(score, self._within) != "undecided"


def score_of(match: Match) -> Estimate:
    """The first entrant's. Its interval holds wherever the match has stopped."""
    return sequential.score(match.pair_scores[match.counted])


def _play_shares(
    sides: Sequence[Entrant], openings: Sequence[State], seed: int, referee: Referee
) -> None:
    """In a worker: hand in each share's games, and get the next share."""
    finished: dict[int, Played] = {}
    with fresh_copies(sides) as own:
        while pairs := workers.ask(finished):
            parts = list(play_pairs(own, openings[: pairs.stop], seed, referee, pairs.start))
            finished = {pairs.start: Played.join(parts)}
