"""In whole games against perfect play: which good openings an agent held, and where it slipped."""

from collections import Counter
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
    """A move that turned a win into a draw or a loss, or a draw into a loss."""

    game: int  # Counted from 1 through all the matches, or through the record file if any.
    seat: str
    move: int  # Counted from 1 after the opening, both players' moves included.
    position: str
    played_bin: int
    before: str
    after: str


@dataclass(frozen=True)
class Holding:
    """The openings by their result under perfect play, and how many of those results it got."""

    won_openings: int
    wins_held: int
    drawn_openings: int
    draws_held: int
    lost_openings: int
    slips: list[Slip]


def holding(match: Match, engine: Engine, games_before: int = 0) -> Holding:
    """The match's second entrant must be perfect, so that the first's outcome can only fall."""
    records = match.records()
    final_outcomes = np.sign(match.margins).ravel()

    def follow(game: int, prove: Prover) -> tuple[int, list[Slip]]:
        """The agent's outcome at the opening under perfect play, and the moves that lowered it."""
        seat = int(match.played.seats[game])
        states = records[game].states()

        def outcome(state: State) -> int:
            for_the_mover = Solution.of(state).value.outcome(prove)
            return for_the_mover if state.player == seat else -for_the_mover

        at_the_start = outcome(states[0])
        before = at_the_start
        slips = []
        for index, action in enumerate(records[game].moves):
            if before == final_outcomes[game]:  # There can be no further slip.
                break
            if states[index].player != seat:
                continue
            after = outcome(states[index + 1])
            if after < before:
                slip = Slip(
                    game=games_before + game + 1,
                    seat=PLAYER_NAMES[seat],
                    move=index + 1,
                    position=str(states[index]),
                    played_bin=bin_number(states[0].rules.pits, seat, action),
                    before=_RESULTS[before],
                    after=_RESULTS[after],
                )
                slips.append(slip)
                before = after
        return at_the_start, slips

    followed = engine.each([Solution.of(record.start).value for record in records], follow)
    openings = Counter(_RESULTS[outcome] for outcome, _ in followed)
    held = Counter(_RESULTS[outcome] for outcome, slips in followed if not slips)
    return Holding(
        won_openings=openings["win"],
        wins_held=held["win"],
        drawn_openings=openings["draw"],
        draws_held=held["draw"],
        lost_openings=openings["loss"],
        slips=[slip for _, slips in followed for slip in slips],
    )
