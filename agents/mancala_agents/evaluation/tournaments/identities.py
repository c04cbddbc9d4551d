"""Knowing an entrant again: a digest of all that decides its play, or the reason why there is none.

The test is blunt. A user's Python is known by every file in its folder, and is not known at all
if it reaches beyond them.
"""

import os
import sys
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

from mancala_agents.players.info import AgentInfo, files_of
from mancala_agents.storage import cache, digests
from mancala_agents.user_code import dependencies, installed

_MOST_FILES = 2000
_MOST_BYTES = 1 << 29
# Commands and schedulers leave these about. An entrant that reads one is not known.
_LEFT_ABOUT = ".html", ".log", ".out", ".err", ".pyc", ".nbi", ".nbc"

_Stamp = tuple[int, int, int]  # A file's size, and when its contents and its entry last changed.


def of_software() -> str:
    """Of our code, weights and data; and of the versions of Python and all that is installed."""
    ours = [file for folder in installed.OUR_FOLDERS for file in sorted(_files_in(folder))]
    packages = sorted(each.name for folder in sys.path for each in Path(folder).glob("*.dist-info"))
    return digests.of_parts(digests.of_files(ours), sys.version, packages)


class FolderSnapshot:
    """The files of a folder as they were when we looked, less some that are `left_out`."""

    def __init__(self, path: Path, left_out: set[Path]) -> None:
        self._path = path
        self._left_out = left_out
        self.stamps = self._stamps()

    @property
    def is_too_large(self) -> bool:
        sizes = [size for size, _, _ in self.stamps.values()]
        return len(sizes) > _MOST_FILES or sum(sizes) > _MOST_BYTES

    @cached_property
    def digest(self) -> str:
        files = sorted(self.stamps)
        names = [str(file.relative_to(self._path)) for file in files]
        return digests.of_parts(names, digests.of_files(files))

    def changed_file(self) -> Path | None:
        """A file that has been added, edited or deleted since, if there is one."""
        differences = self._stamps().items() ^ self.stamps.items()
        return min((file for file, _ in differences), default=None)

    def _stamps(self) -> dict[Path, _Stamp]:
        files = (file for file in _files_in(self._path) if file not in self._left_out)
        return {file: _stamp(file) for file in islice(files, _MOST_FILES + 1)}


class Identity:
    """Of an entrant that has been built. It has a `digest`, or else `why_unknown` says why not."""

    def __init__(self, agent: AgentInfo, folder: FolderSnapshot | None) -> None:
        self.digest: str | None = agent.identity
        self.why_unknown = agent.hidden_inputs
        self.changed_file: Path | None = None  # While it was playing.
        self._folder = folder
        self._sources: dict[Path, _Stamp] = {}
        if agent.identity and not agent.is_unchanged():
            self.forget_because("it was replaced while it was being loaded")
        if self.digest and folder and agent.folder:
            self._add_folder(agent.files[0].resolve(), agent.folder, folder)

    def _add_folder(self, file: Path, path: Path, folder: FolderSnapshot) -> None:
        sources = dependencies.sources(file, path)
        self._sources = {each: _stamp(each) for each in sorted(sources.files)}
        if sources.opaque:
            self.forget_because(sources.opaque)
        elif folder.is_too_large:
            self.forget_because(
                f"its folder holds over {_MOST_FILES:,} files, or {_MOST_BYTES >> 20} MB"
            )
        else:
            code = digests.of_files(self._sources)
            self.digest = digests.of_parts(self.digest, code, folder.digest)

    @property
    def known_files(self) -> frozenset[str]:
        """The real paths of all that it may read and still be known."""
        beside = self._folder.stamps if self._folder else {}
        return frozenset(map(os.path.realpath, [*beside, *self._sources]))

    def forget_because(self, why: str) -> None:
        self.digest = None
        if not self.why_unknown:
            self.why_unknown = why

    def look_again(self) -> None:
        """Python is loaded afresh for each match, so a change counts from when it is made."""
        if not self._folder or self.changed_file:
            return
        edited = (file for file, stamp in self._sources.items() if _stamp(file) != stamp)
        self.changed_file = next(edited, None)
        if self.digest and not self.changed_file:
            self.changed_file = self._folder.changed_file()
        if self.changed_file:
            self.forget_because(f"{self.changed_file} changed while the tournament ran")


def of_entrants(agents: Sequence[AgentInfo], record: Path) -> list[Identity]:
    """Entrants may share a folder, so one's file counts for another only if that imports it."""
    left_out = {file.resolve() for file in (*files_of(agents), record)}
    paths = {agent.folder for agent in agents if agent.folder}
    folders = {path: FolderSnapshot(path, left_out) for path in paths}
    return [Identity(agent, folders[agent.folder] if agent.folder else None) for agent in agents]


def _files_in(folder: Path) -> Iterator[Path]:
    """Without what is hidden, compiled, cached or left about."""
    our_cache = os.path.realpath(cache.folder())
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = [
            name
            for name in folders
            if not name.startswith((".", "__pycache__")) and str(Path(parent, name)) != our_cache
        ]
        for name in files:
            if not name.startswith(".") and not name.endswith(_LEFT_ABOUT):
                yield Path(parent, name)


def _stamp(file: Path) -> _Stamp:
    try:
        status = file.stat()
    except OSError:
        return 0, 0, 0
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
