"""The set-up that evaluations, tournaments and exploits share."""

import os
import warnings
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from itertools import chain
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, cast

from mancala_agents.arena.isolated import Isolated
from mancala_agents.arena.programs import OpensItself, cannot
from mancala_agents.evaluation.graded_sets import graded_set
from mancala_agents.evaluation.match import Entrant, counted_faults
from mancala_agents.evaluation.openings import OPENING_MOVES, Opening, describe, draw
from mancala_agents.evaluation.results import Origin
from mancala_agents.network import checkpoint, pretrained
from mancala_agents.players import specs
from mancala_agents.players.isolation import isolated, ready
from mancala_agents.players.network_agent import NetworkAgent
from mancala_agents.players.specs import AgentLike
from mancala_agents.solver.limits import unsolvable
from mancala_agents.storage import files, positions, records
from mancala_agents.storage.files import PathLike
from mancala_agents.storage.positions import PositionSet
from mancala_agents.storage.records import Forfeit, GameRecord
from mancala_env.agent import Mover, can_play, has_memory
from mancala_env.errors import InputError, whole_number
from mancala_env.game.rules import Rules
from mancala_env.game.starts import StartsLike, as_starts
from mancala_env.game.state import State

LADDER = (
    "random",
    "greedy",
    "heuristic",
    "alphabeta:depth=4",
    "alphabeta:depth=6",
    "alphabeta:depth=8",
)
DEFAULT_GAMES = 200
MOST_GAMES = 1_000_000
MOST_SEED = 2**32 - 1
_EVERYONE, _WITH_THE_SWAP = "everyone", "the start, with the swap rule"

Agents: TypeAlias = AgentLike | Iterable[AgentLike] | Mapping[str, AgentLike]


class Named(NamedTuple):
    name: str | None  # None to go by its spec or its class.
    agent: AgentLike


def named(agents: Agents) -> list[Named]:
    """Read one agent, a list of them, or a mapping of names to them."""
    if isinstance(agents, str | Path) or can_play(agents) or not isinstance(agents, Iterable):
        return [Named(None, cast(AgentLike, agents))]
    if isinstance(agents, Mapping):
        return [Named(str(name), agent) for name, agent in agents.items()]
    return [Named(None, agent) for agent in agents]


def only_one(agent: Agents) -> Named:
    if len(given := named(agent)) != 1:
        raise InputError(f"expected one agent, not {len(given)}; `tournament` compares several")
    return given[0]


def entrants_of(
    agents: Iterable[AgentLike | Named], rules: Rules, apart: Container[int] | None = None
) -> list[Entrant]:
    """Build the agents, and number any that share a name.

    Those at the places `apart` get processes of their own, and are built there on first need.
    Only matches give `apart`, and they alone take every program.
    """
    entrants: list[Entrant] = []
    names = []
    for place, given in enumerate(agents):
        chosen_name, source = given if isinstance(given, Named) else (None, given)
        names.append(name := chosen_name or specs.name_of(source))
        name += f" #{names.count(name)}" * (names.count(name) > 1)
        is_apart = apart is not None and (place in apart or specs.is_program(source))
        agent: Any = is_apart and isolated(source, name, rules)
        if not agent:  # A match reports the time for a move, so compiling comes first.
            is_timed = apart is not None and isinstance(source, str | Path)
            agent = ready(source, rules) if is_timed else specs.agent_and_name(source, rules)[0]
        if has_memory(agent) and any(agent is each.agent for each in entrants):
            agent = deepcopy(agent)  # An object has one seat at a time.
        entrants.append(Entrant(name, agent))
    return entrants


@contextmanager
def closed_after(entrants: Sequence[Entrant], given: Sequence[AgentLike] = ()) -> Iterator[None]:
    """Close the players that we made. An object among those `given` is its owner's to close."""
    with ExitStack() as stack:
        for name, agent in entrants:
            if not any(agent is each for each in given):
                stack.callback(Mover(agent, name).close)
        yield


def checked_clock(seconds: float | None) -> float | None:
    if seconds is not None and not (isinstance(seconds, Real) and 0 < seconds <= 86_400):
        raise InputError(f"move_seconds must be above 0 and at most 86,400, not {seconds!r}")
    return seconds


def origin_of(agent: AgentLike, rules: Rules) -> Origin | None:
    if specs.built_in_name(agent) == "pretrained":
        steps = pretrained.load(rules).steps
        return Origin("pretrained", None, steps, str(rules), None, None, _ways_to_play(agent))
    if (path := specs.checkpoint_path(agent)) is None:
        return None
    file, about = checkpoint.file_of(path), checkpoint.header(path)
    in_a_run = file.name in (checkpoint.BEST, checkpoint.LAST) and (
        path.is_dir() or (file.parent / "config.yaml").exists()
    )
    run = str(file.parent) if in_a_run else None
    algorithm, seed = about.config.get("algorithm"), about.config.get("seed")
    return Origin(
        str(file), run, about.steps, str(about.rules), algorithm, seed, _ways_to_play(agent)
    )


def _ways_to_play(agent: AgentLike) -> dict[str, str]:
    """The options by which a network plays other moves than its favourites."""
    options = specs.options_of(agent) if isinstance(agent, str) else {}
    changed = any(float(options.get(key, 0)) for key in ("simulations", "temperature"))
    return {key: value for key, value in options.items() if changed and key != "network"}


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
        others = f"; in the games of {self.from_the_start}, {_WITH_THE_SWAP}"
        return describe(self.drawn[:pairs], self.starts) + others * bool(self.from_the_start)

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
    moves = whole_number(
        "opening_moves", (0 if given else OPENING_MOVES) if moves is None else moves, 0, 100
    )
    seed = whole_number("seed", seed, 0, MOST_SEED)
    found, notes = draw(rules, games // 2, seed, moves, given), []
    if len(found) < games // 2:
        notes.append(
            f"This board has only {len(found)} openings, so a match is {2 * len(found)} games."
        )
        warnings.warn(notes[0], stacklevel=3)
    return Openings(found, given, notes)


def rule_notes(entrants: Iterable[Entrant], given: Iterable[AgentLike], rules: Rules) -> list[str]:
    return [
        f"{entrant.name} was made or trained under other rules, {own}. Here it plays under {rules}."
        for entrant, agent in zip(entrants, given, strict=True)
        if (own := specs.rules_of(agent)) not in (None, rules)
    ]


def fault_notes(name: str, forfeits: Sequence[Forfeit]) -> list[str]:
    kinds = ", ".join(f"{n:,} {kind}" for kind, n in counted_faults(forfeits).items() if n)
    return [f"{name} forfeited games ({kinds}). Each counts as a loss by all the stones."] * bool(
        kinds
    )


def fair_positions(
    solved: PositionSet | None, entrants: Iterable[Entrant]
) -> tuple[PositionSet | None, list[str]]:
    """Those that no entrant was trained on or chosen by, so that all are graded alike."""
    if solved is None:
        return None, []
    every = set(solved.arrangements)
    seen = {
        name: shared
        for name, agent in entrants
        if isinstance(agent, NetworkAgent | Isolated) and (shared := every & agent.seen)
    }
    if not seen:
        return solved, []
    fair = solved.without(set().union(*seen.values()))
    total, why = (
        len(solved.positions),
        f"{' or '.join(seen)} was trained on them, or chosen by them",
    )
    if not fair.positions:
        return None, [f"Not graded: all {total:,} positions of {solved.name} are left out. {why}."]
    left_out = total - len(fair.positions)
    return fair, [f"{left_out:,} of the {total:,} positions of {solved.name} are left out: {why}."]


def check_can_be_exploited(entrant: Entrant) -> None:
    if isinstance(entrant.agent, OpensItself):
        raise InputError(cannot(entrant.name, "be exploited"))


def reported_positions(
    rules: Rules, path: PathLike | None, entrants: Sequence[Entrant] = (), *, wanted: bool
) -> tuple[PositionSet | None, list[str]]:
    """The positions to grade on, or else a note that says why there are none."""
    if not wanted:
        if path is not None:
            warnings.warn(f"grading is off, so the positions {path} are not used", stacklevel=3)
        return None, ["Not graded: grading was turned off."]
    unable = [
        f"Not graded: {cannot(name, 'be given a position')}."
        for name, agent in entrants
        if isinstance(agent, OpensItself)
    ]
    if unable and path is not None:
        raise InputError(unable[0])
    for note in unable:
        warnings.warn(note, stacklevel=3)
    if unable and len(unable) == len(entrants):
        return None, unable
    if path is not None:
        return positions.read(files.user_path(path), rules), []
    if reason := unsolvable(rules):
        return None, [f"Not graded: these rules cannot be solved. {reason}"]
    if solved := graded_set(rules, "test"):
        return solved, unable
    return None, ["Not graded: these rules gave no solved position in which the choice matters."]


def checked_outputs(
    report: PathLike | None, record: PathLike | None, agents: Iterable[AgentLike], *inputs: object
) -> tuple[Path | None, Path | None]:
    """Refuse a report or a record that would overwrite the other one, an input, or another file."""
    used: list[PathLike] = [each for each in inputs if isinstance(each, str | os.PathLike)]
    used += specs.files_of(agents)
    page = None if report is None else files.checked_output(report, files.PAGE, [*used, record])
    return page, records.checked_file(record, used)


def is_same(first: AgentLike, second: AgentLike) -> bool:
    return first is second or (isinstance(first, str | Path) and str(first) == str(second))


def games_to_record(
    games: list[GameRecord], first: AgentLike, second: AgentLike
) -> list[GameRecord]:
    """An agent that meets itself may play one game from both seats. That game is kept once."""
    if not is_same(first, second):
        return games
    return [
        game
        for index, game in enumerate(games)
        if index % 2 == 0 or game.moves != games[index - 1].moves
    ]
