"""A tournament's games in a record: keeping them, and finding those that need no playing again."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from mancala_agents.arena.games import Entrant, Played, Referee
from mancala_agents.arena.isolated import Facts, Isolated
from mancala_agents.evaluation.outputs import games_to_record
from mancala_agents.evaluation.tournaments import identities
from mancala_agents.players.info import AgentInfo
from mancala_agents.storage import digests, records
from mancala_agents.storage.records import Forfeit
from mancala_env.game.rules import packed
from mancala_env.game.state import State

Pairing = tuple[int, int]
_Entry = dict[str, Any]  # A line of the record.


class TournamentRecord:
    """Each pairing has a key, which is a digest of all that decides its games."""

    def __init__(
        self,
        path: Path,
        entrants: Sequence[Entrant],
        agents: Sequence[AgentInfo],
        openings: Sequence[State],
        seed: int,
        referee: Referee,
    ) -> None:
        """Make this before the entrants with processes of their own are first loaded."""
        self._path = path
        self._entrants = entrants
        self._agents = agents
        self._openings = openings
        self._identities = identities.of_entrants(agents, path)
        rules = openings[0].rules
        code_digest = type(packed(rules)).__name__  # That type is named after the game's code.
        game = str(rules), code_digest
        positions = [(each.board, each.player) for each in openings]
        self._terms = digests.of_parts(identities.of_software(), game, positions, seed, referee)
        self._reused = self._not_reused = 0
        for (_, player), agent, identity in zip(entrants, agents, self._identities, strict=True):
            if isinstance(player, Isolated) and agent.folder and identity.digest:
                player.known_files = identity.known_files

    def never_reuse(self, place: int, why: str) -> None:
        """Treat an entrant as one that we cannot know again."""
        self._identities[place].forget_because(why)

    def earlier_games(self) -> dict[Pairing, Played]:
        """Each pairing's whole pairs of games, from its first on."""
        for place, (_, player) in enumerate(self._entrants):
            if isinstance(player, Isolated) and not isinstance(player.facts, Facts):
                self.never_reuse(place, "it could not be loaded")
        pairings = list(combinations(range(len(self._entrants)), 2))
        by_key = {self._key(pairing): pairing for pairing in pairings}
        by_key.pop(None, None)
        names = {entrant.name for entrant in self._entrants}
        found: dict[Pairing, list[_Entry]] = defaultdict(list)
        for entry in records.of_tournaments(self._path):
            pairing = by_key.get(entry["tournament"]["pairing"])
            if pairing and records.is_as_written(entry):
                _put_in_its_place(entry, found[pairing])
            elif names.issuperset(map(str, entry["players"])):
                self._not_reused += 1
        whole_pairs = {each: games[: len(games) // 2 * 2] for each, games in found.items()}
        self._reused = sum(map(len, whole_pairs.values()))
        return {
            pairing: _as_played(games, self._entrants[pairing[0]].name, self._openings)
            for pairing, games in whole_pairs.items()
            if games
        }

    def keep(self, pairing: Pairing, part: Played, games_before: int) -> None:
        for place in pairing:
            self._identities[place].look_again()
        games = part.records([self._entrants[place].name for place in pairing])
        key = self._key(pairing)
        if key:
            for index, game in enumerate(games):
                about = {"pairing": key, "game": games_before + index}
                if index == 0:  # The first game carries the times of the whole part.
                    about |= {"seconds": part.seconds.tolist(), "moves": part.moves.tolist()}
                games[index] = replace(game, tournament=about)
        first, second = (self._agents[place] for place in pairing)
        records.append(self._path, games_to_record(games, first, second))

    def notes(self) -> list[str]:
        notes = []
        if self._reused:
            notes.append(
                f"{self._reused:,} of the games were already in {self._path}. "
                "They were not played again."
            )
        if self._not_reused:
            notes.append(
                f"{self._not_reused:,} earlier games of these entrants in {self._path} do not "
                "count: an entrant, its folder, the terms or the software may have changed since."
            )
        unknown_by_reason = defaultdict(list)
        for entrant, identity in zip(self._entrants, self._identities, strict=True):
            if identity.why_unknown:
                unknown_by_reason[identity.why_unknown].append(entrant.name)
            if identity.changed_file:
                notes.append(
                    f"{identity.changed_file} changed while the tournament ran. "
                    "An entrant that reads it has played in more than one version."
                )
        for why, names in unknown_by_reason.items():
            notes.append(
                f"The games of {', '.join(names)} cannot be reused from the record, since we "
                f"could not tell that the entrant is unchanged: {why}."
            )
        return notes

    def _key(self, pairing: Pairing) -> str | None:
        """None if an entrant is not known, or meets itself: some of those games are not kept."""
        first, second = (self._agents[place] for place in pairing)
        known = [self._identities[place].digest for place in pairing]
        if None in known or first.is_same(second):
            return None
        names = [self._entrants[place].name for place in pairing]
        return digests.of_parts(self._terms, names, known)[:16]


def _put_in_its_place(entry: _Entry, games: list[_Entry]) -> None:
    """Add it if it is the next game. Any other is a copy, or comes after a gap."""
    number = entry["tournament"]["game"]
    if number == len(games):
        games.append(entry)
    elif number == len(games) - 1 and number % 2 == 0:
        games[-1] = entry  # A pair was cut short after its first game, and has been begun again.


def _as_played(entries: list[_Entry], first_name: str, openings: Sequence[State]) -> Played:
    actions = np.full((len(entries), max(len(each["moves"]) for each in entries)), -1, np.int8)
    for row, entry in zip(actions, entries, strict=True):
        row[: len(entry["moves"])] = entry["moves"]
    results = [entry["result"] for entry in entries]
    timed = [entry["tournament"] for entry in entries if "seconds" in entry["tournament"]]
    return Played(
        starts=[openings[game // 2] for game in range(len(entries))],
        seats=np.array([entry["players"].index(first_name) for entry in entries]),
        actions=actions,
        margins=np.array([each["scores"][0] - each["scores"][1] for each in results]),
        truncated=np.array([not each["finished"] for each in results]),
        seconds=np.sum([each["seconds"] for each in timed], axis=0),
        moves=np.sum([each["moves"] for each in timed], axis=0),
        forfeits=[
            (game, Forfeit(**forfeit))
            for game, result in enumerate(results)
            for forfeit in result.get("forfeits", ())
        ],
    )
