"""A match's games, two from each opening: in one batch where that is safe, or else one by one."""

from collections.abc import Iterator, Sequence

import numpy as np

from mancala_agents.arena.games import Entrant, Played, Referee, play_games
from mancala_agents.arena.isolated import Isolated, in_batches
from mancala_env.errors import Fault
from mancala_env.game.state import State

_LATE_PAIRS = 2  # In a row. With no clock, each of those games has cost a long wait.


def play_pairs(
    sides: Sequence[Entrant], openings: Sequence[State], seed: int, referee: Referee, done: int = 0
) -> Iterator[Played]:
    """Whole pairs, from opening `done` on. The first side is A in the first game of a pair."""

    def play(who: Sequence[Entrant], games: range) -> Played:
        rngs = [np.random.default_rng([seed, 1, side, games.start]) for side in (0, 1)]
        starts = [openings[game // 2] for game in games]
        return play_games(who, starts, np.array(games) % 2, rngs, referee)

    batched = [
        Entrant(name, quick) for name, agent in sides if (quick := in_batches(agent)) is not None
    ]
    together = len(batched) == 2 and not referee.seconds
    # A stranger's first pair shows whether it is sound, while its faults can still be placed.
    on_trial = "error" in referee.forfeits and any(
        isinstance(agent, Isolated) for _, agent in sides
    )
    late = [0, 0]
    for pair in range(done, len(openings)):
        if together and (pair or not on_trial):
            try:
                yield play(batched, range(2 * pair, 2 * len(openings)))
                return
            except Fault as fault:
                if fault.kind not in referee.forfeits:
                    raise
                together = False
        played = Played.join(
            [play(sides, range(game, game + 1)) for game in (2 * pair, 2 * pair + 1)]
        )
        together &= not played.forfeits
        for side, (name, agent) in enumerate(() if referee.seconds else sides):
            kinds = [each.kind for each in played.forfeits_of(side)]
            late[side] = late[side] + 1 if kinds == ["late", "late"] else 0
            if late[side] == _LATE_PAIRS and isinstance(agent, Isolated):
                agent.give_up(f"agent {name!r} gave no answer in {2 * _LATE_PAIRS} games running")
        yield played
