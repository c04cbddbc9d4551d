"""A match's games, two from each opening: in one batch where that is safe, or else one by one."""

from collections.abc import Iterator, Sequence

import numpy as np

from mancala_agents.arena import swap_rule
from mancala_agents.arena.games import Entrant, Played, Referee, play_games
from mancala_agents.arena.isolated import Isolated, in_batches
from mancala_agents.arena.programs import OpensItself
from mancala_agents.storage.records import GameRecord
from mancala_env.errors import Fault
from mancala_env.game.state import State

_LATE_PAIRS = 2  # In a row. With no clock, each of those games has cost a long wait.


def play_pairs(
    sides: Sequence[Entrant], openings: Sequence[State], seed: int, referee: Referee, done: int = 0
) -> Iterator[Played]:
    """Whole pairs, from opening `done` on. The first side is A in the first game of a pair.

    Against a program that opens by itself, only the number of `openings` matters.
    """

    def play(who: Sequence[Entrant], games: range) -> Played:
        rngs = [np.random.default_rng([seed, 1, side, games.start]) for side in (0, 1)]
        if any(isinstance(agent, OpensItself) for _, agent in who):
            start = State.initial(openings[0].rules)
            return _with_the_swap(who, start, games.start % 2, rngs, referee)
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


def _with_the_swap(
    sides: Sequence[Entrant],
    start: State,
    opener: int,
    rngs: Sequence[np.random.Generator],
    referee: Referee,
) -> Played:
    """One game. As played and recorded, it begins after the first move and any swap."""
    south, north = seated = sides[opener], sides[1 - opener]
    rules, forfeits = start.rules, []
    for seat, (_, agent) in enumerate(seated):
        try:
            if isinstance(agent, Isolated):
                agent.load()
        except Fault as fault:
            forfeits.append(referee.judge(fault, seat, start))
    if not forfeits:
        try:
            opens = isinstance(south.agent, OpensItself) and south.agent.first_move
            action = opens() if opens else swap_rule.fairest_opening(rules)
            start = swap_rule.after(rules, action)
            judges = isinstance(north.agent, OpensItself) and north.agent.swaps
            swapped = judges(action) if judges else swap_rule.is_worth_swapping(start)
        except Fault as fault:
            forfeits.append(referee.judge(fault, start.player, start))
        else:
            return play_games(sides, [start], np.array([opener ^ swapped]), rngs, referee)
    game = GameRecord(start, (south.name, north.name), (), tuple(forfeits))
    return Played.of_record(game, sides[0].name, [0, 0], [0, 0])
