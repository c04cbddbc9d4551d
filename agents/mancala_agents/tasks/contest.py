"""The set-up that every task which plays matches begins with."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations
from numbers import Real
from pathlib import Path

from mancala_agents.arena.games import Entrant, Interrupted, Played, Referee
from mancala_agents.arena.isolated import Isolated
from mancala_agents.arena.pairs import play_pairs
from mancala_agents.evaluation.entrants import closed_after, entrants_of
from mancala_agents.evaluation.kept_replies import KeptReplies
from mancala_agents.evaluation.match import Match, counted_faults
from mancala_agents.evaluation.openings.match_openings import Openings, paired_openings
from mancala_agents.evaluation.origins import agent_notes, origin_of
from mancala_agents.evaluation.outputs import games_to_record
from mancala_agents.evaluation.results import Origin
from mancala_agents.players.info import AgentInfo, Code
from mancala_agents.reports import history
from mancala_agents.storage import records
from mancala_agents.storage.records import FAULTS, Forfeit
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules
from mancala_env.game.starts import StartsLike
from mancala_env.game.state import State

_MOST_MOVE_SECONDS = 86_400


@dataclass(frozen=True)
class Contest:
    """Who plays, and on what terms. `agents`, `entrants` and `origins` are in one order."""

    agents: list[AgentInfo]
    entrants: list[Entrant]
    origins: list[Origin | None]
    rules: Rules
    rules_given: bool  # By the user. Otherwise they are an agent's, a file's or the usual ones.
    openings: Openings
    seed: int
    referee: Referee
    replies: KeptReplies

    @contextmanager
    def closing(self) -> Iterator[None]:
        """Play within this. It closes the players that we made."""
        with self.replies.until_finished(), closed_after(self.entrants, self.agents):
            yield

    def load(self) -> None:
        """Start those that have processes of their own. One that cannot start is an error."""
        for _, agent in self.entrants:
            if isinstance(agent, Isolated):
                agent.load()

    def notes(self) -> list[str]:
        """What qualifies the figures, as far as is known before any game."""
        notes = []
        for entrant, agent in zip(self.entrants, self.agents, strict=True):
            if entrant.name != agent.name:
                notes.append(self._why_numbered(entrant.name, agent))
            notes += agent_notes(entrant.name, agent, self.rules)
            if not self.rules_given:
                notes += assumed_rules_notes(entrant.name, agent, self.rules)
        notes += self.openings.notes
        notes += self.replies.notes
        for entrant, origin in zip(self.entrants, self.origins, strict=True):
            if origin:
                notes += history.of_origin(origin).cautions(entrant.name)
        return notes

    def _why_numbered(self, name: str, agent: AgentInfo) -> str:
        first = next(each for each in self.agents if each.name == agent.name)
        what = "another copy of" if agent.is_same(first) else "another agent with the name"
        return f"{name} is {what} {agent.name}. The number only tells them apart."

    def match(self, opponent: int, openings: Sequence[State], record: Path | None) -> Match:
        """The first entrant against another. Ctrl-C records even the games under way."""
        sides = self.entrants[0], self.entrants[opponent]
        names = sides[0].name, sides[1].name
        parts = []
        try:
            for part in play_pairs(sides, openings, self.seed, self.referee):
                parts.append(part)
                if record:
                    games = part.records(names)
                    records.append(
                        record, games_to_record(games, self.agents[0], self.agents[opponent])
                    )
        except Interrupted as stop:
            if record:
                records.append(record, (game for game in stop.played.records(names) if game.moves))
            raise
        return Match(names, Played.join(parts))


def set_up(
    agents: list[AgentInfo],
    rules: Rules,
    *,
    rules_given: bool,
    games: int,
    seed: int,
    opening_moves: int | None,
    starts: StartsLike | None,
    move_seconds: float | None,
    round_robin: bool = False,
    other_terms: object = None,
) -> Contest:
    """Check the terms, build the agents and draw the openings.

    Usually the first agent meets each of the others, and an exception in any of them is raised.
    In a `round_robin` everyone meets everyone, and an exception only forfeits a game.
    `other_terms` are whatever else tells this command from another.
    """
    _check_clock(move_seconds)
    apart = [
        place
        for place, agent in enumerate(agents)
        if move_seconds or _needs_own_process(agent, place, round_robin)
    ]
    replies = KeptReplies(
        agents, str(rules), games, seed, round_robin, other_terms, timed=bool(move_seconds)
    )
    entrants = entrants_of(replies.agents, rules, apart)
    if round_robin:
        pairings = list(combinations(entrants, 2))
    else:
        pairings = [(entrants[0], opponent) for opponent in entrants[1:]]
    openings = paired_openings(rules, games, seed, opening_moves, starts)
    return Contest(
        agents=agents,
        entrants=entrants,
        origins=[origin_of(agent, rules) for agent in agents],
        rules=rules,
        rules_given=rules_given,
        openings=openings.between(pairings),
        seed=int(seed),
        referee=Referee(
            forfeits=FAULTS if round_robin else ("illegal", "late"), seconds=move_seconds
        ),
        replies=replies,
    )


def _check_clock(seconds: float | None) -> None:
    if seconds is None or (isinstance(seconds, Real) and 0 < seconds <= _MOST_MOVE_SECONDS):
        return
    raise InputError(f"move_seconds must be above 0 and at most 86,400, not {seconds!r}")


def _needs_own_process(agent: AgentInfo, place: int, round_robin: bool) -> bool:
    """With no clock. The agent under test stays here, where its author can debug it."""
    if round_robin:
        return agent.is_foreign
    return place > 0 and agent.code is Code.FILE


def assumed_rules_notes(name: str, agent: AgentInfo, rules: Rules) -> list[str]:
    """Where the user gave no rules, and a network's file cannot tell us its own for certain."""
    if agent.built_in == "sb3" and agent.rules == rules:
        return [
            f"{name}: its rules come from its archive, which tells only of the environment that "
            "the model was first made with. Give the rules if it was trained further under others."
        ]
    if agent.code is Code.OURS and agent.files and agent.rules is None:
        return [
            f"{name}: its file does not state its rules, so it plays under {rules}. "
            "Give the rules if it was trained under others."
        ]
    if agent.code is Code.MODEL and agent.rules is None:
        return [
            f"{name} does not state its rules, so it plays under {rules}. "
            "Give the rules if it was trained under others."
        ]
    return []


def fault_notes(name: str, forfeits: Sequence[Forfeit]) -> list[str]:
    if not forfeits:
        return []
    counts = counted_faults(forfeits)
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
    return [f"{name} forfeited games ({kinds}). Each counts as a loss by all the stones."]
