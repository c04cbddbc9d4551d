"""In whole games against perfect play: which good openings an agent held, and where it slipped."""

from dataclasses import dataclass

import numpy as np

from mancala_agents.evaluation.match import Match
from mancala_agents.solver.bounds import Prover
from mancala_agents.solver.engine import Engine
from mancala_agents.solver.solution import Solution
from mancala_env.game.state import PLAYER_NAMES, State, bin_number

_RESULTS = {1: "win", 0: "draw", -1: "loss"}


@dataclass(frozen=True)
class Slip:
    game: int  # Counted from 1 through all the matches, or through the record file if any.
    seat: str
    move: int  # Counted from 1 after the opening, both players' moves included.
    position: str
    played_bin: int
    before: str
    after: str


@dataclass(frozen=True)
class Holding:
    won_openings: int
    wins_held: int
    drawn_openings: int
    draws_held: int
    lost_openings: int
    slips: list[Slip]


def holding(match: Match, engine: Engine, games_before: int = 0) -> Holding:
    """The match's second entrant must be perfect, so that the outcome can only fall."""
    records = match.records()
    results = np.sign(match.margins).ravel()

    def follow(game: int, prove: Prover) -> tuple[int, list[Slip]]:
        seat, states, moves = (
            int(match.played.seats[game]),
            records[game].states(),
            records[game].moves,
        )

        def outcome(state: State) -> int:
            return Solution.of(state).value.outcome(prove) * (1 if state.player == seat else -1)

        start = now = outcome(states[0])
        slips = []
        for index, action in enumerate(moves):
            if now == results[game]:
                break
            if states[index].player == seat and (after := outcome(states[index + 1])) < now:
                played = bin_number(states[0].rules.pits, seat, action)
                number = games_before + game + 1
                where = number, PLAYER_NAMES[seat], index + 1, str(states[index]), played
                slips.append(Slip(*where, _RESULTS[now], _RESULTS[after]))
                now = after
        return start, slips

    followed = engine.each([Solution.of(record.start).value for record in records], follow)
    starts = [start for start, _ in followed]
    held = [start for start, slips in followed if not slips]
    counts = starts.count(1), held.count(1), starts.count(0), held.count(0), starts.count(-1)
    return Holding(*counts, [slip for _, slips in followed for slip in slips])
