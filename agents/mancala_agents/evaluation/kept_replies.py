"""Keeping language models' replies until their command has finished, in case it does not.

A model is a user's function, so we can know it again only by the file that makes it. One that
comes as an object has its replies kept too, but only its owner can say to reuse them.
"""

import secrets
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from mancala_agents.players import model_identity
from mancala_agents.players.info import AgentInfo
from mancala_agents.players.text_agent import TextAgent
from mancala_agents.storage import cache, digests
from mancala_agents.storage.replies import ReplyFile
from mancala_agents.terminal.printing import printable
from mancala_env.agent import Agent
from mancala_env.game.rules import Rules


class KeptReplies:
    def __init__(self, agents: Sequence[AgentInfo], *terms: object, timed: bool = False) -> None:
        """`terms` tell this command from others. Build the agents from `self.agents`.

        A kept reply takes no time, so none is reused where moves are `timed`.
        """
        self._timed = timed
        self._run = secrets.token_hex(8)
        self._files: dict[Path, str] = {}  # Each with its agent's name.
        names = [agent.name for agent in agents]
        self._command = (names, Path.cwd(), terms)
        self.agents = [self._keeping(place, agent) for place, agent in enumerate(agents)]
        self.notes = [
            f"{name}: an unfinished run of this command kept replies. They are used wherever the "
            "prompt, and the code and settings of the model, are the same."
            for path, name in self._files.items()
            if path.exists()
        ]

    def _keeping(self, place: int, agent: AgentInfo) -> AgentInfo:
        """The same agent, whose replies go to a file if it turns out to be a language model."""
        if not (agent.is_foreign or isinstance(agent.given, TextAgent)):
            return agent
        # An unknown model's file is this run's alone, so no other run finds it or deletes it.
        is_known = agent.folder is not None and not self._timed
        known_as = agent.given if is_known else self._run
        name = digests.of_parts(self._command, place, known_as)[:16]
        path = cache.folder().absolute() / "replies" / f"{name}.jsonl"
        if path.exists():
            _set_aside_if_outdated(path, agent, self._run)
        self._files[path] = agent.name
        return replace(agent, build=partial(_built, agent, path, self._run))

    @contextmanager
    def until_finished(self) -> Iterator[None]:
        """Do the work within this. The replies are deleted only if it all succeeds."""
        try:
            yield
        except BaseException:
            self._say_where()
            raise
        for path in self._files:
            with suppress(OSError):
                path.unlink()

    def _say_where(self) -> None:
        for path, name in self._files.items():
            if path.exists():
                path.touch()  # Marks the end of this run.
                message = (
                    f"The replies of {name} so far are kept in {path}. If the model is named by "
                    "its file and nothing changes, the same command asks only for the rest. "
                    "Otherwise, to go on from them, give that path to text_agent as replies=."
                )
                print(printable(message), file=sys.stderr)


def _built(info: AgentInfo, path: Path, run: str, rules: Rules) -> Agent:
    """This runs wherever the agent is built, which may be in a process of its own."""
    agent = info.build(rules)
    if isinstance(agent, TextAgent):
        if agent.file:
            agent.file = agent.file.for_run(run)
        else:
            agent.file = ReplyFile(path, run, model_identity.digest_of(agent.model, info))
    return agent


def _set_aside_if_outdated(path: Path, agent: AgentInfo, run: str) -> None:
    """Stop using the kept replies if a file that the model names has changed since their run.

    A file that the model wrote itself, such as a log, is older than the end of that run.
    """
    ended = path.stat().st_mtime_ns
    if any(file.stat().st_ctime_ns > ended for file in model_identity.named_files(agent)):
        path.rename(path.with_suffix(f".before-{run}.jsonl"))
