"""The files that a contest writes: its report, and its record of games."""

import os
from collections.abc import Iterable
from pathlib import Path

from mancala_agents.players.info import AgentInfo, files_of
from mancala_agents.storage import files, records
from mancala_agents.storage.files import PathLike
from mancala_agents.storage.records import GameRecord


def checked_outputs(
    report: PathLike | None, record: PathLike | None, agents: Iterable[AgentInfo], *inputs: object
) -> tuple[Path | None, Path | None]:
    """Refuse a report or a record that would overwrite the other one, an input, or another file."""
    used: list[PathLike] = [each for each in inputs if isinstance(each, str | os.PathLike)]
    used += files_of(agents)
    page = None if report is None else files.checked_output(report, files.PAGE, [*used, record])
    return page, records.checked_file(record, used)


def games_to_record(
    games: list[GameRecord], first: AgentInfo, second: AgentInfo
) -> list[GameRecord]:
    """An agent that meets itself may play one game from both seats. That game is kept once."""
    if not first.is_same(second):
        return games
    kept = []
    for index, game in enumerate(games):
        is_second_of_its_pair = index % 2 == 1
        if not (is_second_of_its_pair and game.moves == games[index - 1].moves):
            kept.append(game)
    return kept
