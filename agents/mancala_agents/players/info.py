"""The one record of what is known about an agent. `specs.read` makes it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

from mancala_agents.network.checkpoint import Header
from mancala_agents.players.spec_text import Spec
from mancala_agents.storage import digests
from mancala_agents.storage.positions import stated_rules
from mancala_env.agent import Agent
from mancala_env.game.rules import Rules, RulesLike, as_rules


class Code(Enum):
    """Whose code plays, which decides where it may run."""

    OURS = auto()  # Safe in any process.
    OBJECT = auto()  # Stays in its owner's process, unless a clock needs a copy that can be killed.
    MODEL = auto()  # An SB3 model or a torch module. The same, but it plays through a copy.
    MODULE = auto()  # `python:MODULE.FACTORY`. In a tournament it gets a process of its own.
    FILE = auto()  # `FILE.py`. The same; and no two share a process, as their imports could clash.
    PROGRAM = auto()  # Always in a process of its own.


class SavedCheckpoint(NamedTuple):
    """One of our checkpoints."""

    file: Path
    run: Path | None  # The run folder that holds the file, if one does.
    header: Header


class Contents(NamedTuple):
    """What the files that a spec names have to say."""

    files: tuple[Path, ...] = ()
    rules: Rules | None = None
    checkpoint: SavedCheckpoint | None = None
    folder: Path | None = None  # Of a user's Python, which is then the first of `files`.
    looks_ahead: bool = False  # Whether its network values the position after each move.
    hidden_inputs: str = ""  # If more than the files may decide its play: why, in words.


@dataclass(frozen=True, eq=False)
class AgentInfo:
    """A spec or an object, read once. Nothing afterwards parses the spec again."""

    name: str
    given: Any = field(repr=False)  # The spec or the object, as the user gave it.
    code: Code
    build: Callable[[Rules], Agent] = field(repr=False)  # An object gives itself; a model, a copy.
    spec: Spec | None = None  # None for an object.
    built_in: str | None = None  # Its name in `specs.AGENTS`.
    rules: Rules | None = None  # Those that it was made or trained for, if it says.
    files: tuple[Path, ...] = ()  # Those that it is loaded from.
    checkpoint: SavedCheckpoint | None = None
    folder: Path | None = None  # Of a user's Python, which is then the first of `files`.
    identity: str | None = None  # A digest of the spec and its files, as they were when read.
    hidden_inputs: str = ""  # Why it has no identity.
    looks_ahead: bool = False  # Whether its network values the position after each move.
    whole_games_only: bool = False  # Whether it plays only whole games, from the start.

    @property
    def options(self) -> dict[str, str]:
        return self.spec.options if self.spec else {}

    @property
    def is_foreign(self) -> bool:
        """Whether it names somebody else's code, which may do anything."""
        return self.code in (Code.MODULE, Code.FILE, Code.PROGRAM)

    def is_unchanged(self) -> bool:
        """Whether its files are known to be as they were when it was read."""
        return self.spec is not None and self.identity == identity_of(self.spec, self.files)

    def is_same(self, other: "AgentInfo") -> bool:
        if self.spec and other.spec:
            return self.spec.text == other.spec.text
        return self.given is other.given


def identity_of(spec: Spec, files: Iterable[Path]) -> str:
    return digests.of_parts(spec.text, digests.of_files(files))


def rules_for(agents: Iterable[AgentInfo], rules: RulesLike, *sources: object) -> Rules:
    """The rules given, or else the first that an agent or a source states, or else the defaults.

    `sources` are starts, positions and the like: whatever `stated_rules` reads.
    """
    if rules is not None:
        return as_rules(rules)
    for agent in agents:
        # An object with no network may have the default rules only because it was given none.
        is_trained = agent.spec or agent.code is Code.MODEL or hasattr(agent.given, "predict")
        if agent.rules and (is_trained or agent.rules != Rules()):
            return agent.rules
    for source in sources:
        if stated := stated_rules(source):
            return stated
    return Rules()


def files_of(agents: Iterable[AgentInfo]) -> list[Path]:
    return [file for agent in agents for file in agent.files]
