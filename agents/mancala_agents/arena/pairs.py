"""A match's games, two from each opening: in one batch where that is safe, or else one by one."""

from collections.abc import Iterator, Sequence

import numpy as np

from mancala_agents.arena import swap_rule
from mancala_agents.arena.games import Entrant, Played, Referee, play_games
from mancala_agents.arena.isolated import Isolated, in_batches
from mancala_agents.arena.programs import WholeGameProgram
from mancala_agents.storage.records import GameRecord
from mancala_env.agent import Agent
from mancala_env.errors import Fault
from mancala_env.game.rules import Rules
from mancala_env.game.state import State

# With no clock, each late game costs a long wait. A player is given up after so many pairs running.
_MOST_LATE_PAIRS = 2


def play_pairs(
    sides: Sequence[Entrant], openings: Sequence[State], seed: int, referee: Referee, done: int = 0
) -> Iterator[Played]:
    """Whole pairs, from opening `done` on. The first side is A in the first game of a pair.

    A batch is far quicker than single games, but an exception in it cannot be traced to one game.
    So after any forfeit the remaining games are played one by one.

    Against a program that plays only whole games, only the number of `openings` matters.
    """

    def play(players: Sequence[Entrant], games: range) -> Played:
        rngs = [np.random.default_rng([seed, 1, side, games.start]) for side in (0, 1)]
        if any(isinstance(agent, WholeGameProgram) for _, agent in players):
            start = State.initial(openings[0].rules)
            return _game_with_the_swap(players, start, games.start % 2, rngs, referee)
        starts = [openings[game // 2] for game in games]
        return play_games(players, starts, np.array(games) % 2, rngs, referee)

    batched_sides = _batched(sides)
    may_batch = len(batched_sides) == 2 and not referee.seconds
    # A user's player that is broken usually fails at once. Its first two games are played singly,
    # which finds that out before a whole batch is thrown away.
    has_isolated_player = any(isinstance(agent, Isolated) for _, agent in sides)
    first_pair_to_batch = 1 if has_isolated_player and "error" in referee.forfeits else 0
    late_pairs = [0, 0]  # By side.
    for pair in range(done, len(openings)):
        if may_batch and pair >= first_pair_to_batch:
            try:
                yield play(batched_sides, range(2 * pair, 2 * len(openings)))
                return
            except Fault as fault:
                if fault.kind not in referee.forfeits:
                    raise
                may_batch = False
        both_games = [play(sides, range(game, game + 1)) for game in (2 * pair, 2 * pair + 1)]
        played = Played.join(both_games)
        if played.forfeits:
            may_batch = False
        if not referee.seconds:
            _give_up_on_hung_players(sides, played, late_pairs)
        yield played


def _batched(sides: Sequence[Entrant]) -> list[Entrant]:
    """Those that can play many games at once, in the form that does so."""
    entrants = [(name, in_batches(agent)) for name, agent in sides]
    return [Entrant(name, agent) for name, agent in entrants if agent is not None]


def _give_up_on_hung_players(sides: Sequence[Entrant], pair: Played, late_pairs: list[int]) -> None:
    """`late_pairs` counts the pairs running in which each side was late in both games."""
    for side, (name, agent) in enumerate(sides):
        kinds = [forfeit.kind for forfeit in pair.forfeits_of(side)]
        if kinds == ["late", "late"]:
            late_pairs[side] += 1
        else:
            late_pairs[side] = 0
        if late_pairs[side] == _MOST_LATE_PAIRS and isinstance(agent, Isolated):
            agent.give_up(f"agent {name!r} gave no answer in {2 * _MOST_LATE_PAIRS} games running")


def _game_with_the_swap(
    sides: Sequence[Entrant],
    start: State,
    opener: int,
    rngs: Sequence[np.random.Generator],
    referee: Referee,
) -> Played:
    """The side `opener` moves first. As played and recorded, the game begins after any swap."""
    south, north = sides[opener], sides[1 - opener]
    forfeits = []
    for seat, (_, agent) in enumerate((south, north)):
        try:
            if isinstance(agent, Isolated):
                agent.load()
        except Fault as fault:
            forfeits.append(referee.judge(fault, seat, start))
    if not forfeits:
        try:
            first_move = _first_move(south.agent, start.rules)
            start = swap_rule.after(start.rules, first_move)
            swapped = _swaps(north.agent, first_move, start)
        except Fault as fault:
            forfeits.append(referee.judge(fault, start.player, start))
        else:
            seat_of_first_side = 1 - opener if swapped else opener
            return play_games(sides, [start], np.array([seat_of_first_side]), rngs, referee)
    game = GameRecord(start, (south.name, north.name), moves=(), forfeits=tuple(forfeits))
    return Played.of_record(game, sides[0].name, seconds=[0, 0], moves=[0, 0])


def _first_move(agent: Agent, rules: Rules) -> int:
    if isinstance(agent, WholeGameProgram):
        return agent.first_move()
    return swap_rule.fairest_opening(rules)


def _swaps(agent: Agent, first_move: int, after_it: State) -> bool:
    if isinstance(agent, WholeGameProgram):
        return agent.swaps(first_move)
    return swap_rule.is_worth_swapping(after_it)
