"""Writing files so that neither a kill, a full disk nor a slip of the hand loses any."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeAlias

from mancala_env.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]


class Kind(NamedTuple):
    """A kind of output, and how a file of that kind begins."""

    name: str
    beginning: bytes  # A regular expression.


_TEXT = rb"(\xef\xbb\xbf)?\s*"
PAGE = Kind("an HTML page", rb"(?i)" + _TEXT + rb"<(!doctype html|html)")
GAMES = Kind("a file of games", _TEXT + rb'\{[^\n]*"mancala-game"')
POSITIONS = Kind("a position set", _TEXT + rb'\{[^\n]*("mancala-positions"|"board".*"values")')
GIF = Kind("a GIF", rb"GIF8[79]a")
DATA_SET = Kind("a data set", rb"(?s)PK\x03\x04.{26}mancala_dataset\.npy")
ONNX = Kind("an ONNX model", rb"\x08[\x03-\x1f]\x12")  # Its IR version, then its producer.
_BEGINNING_BYTES = 1 << 16


def user_path(given: PathLike) -> Path:
    """Shells leave the `~` of `--out=~/x` alone, and so does Python."""
    return Path(os.path.expanduser(given))  # noqa: PTH111  (Path's raises for an unknown user)


def checked_output(given: PathLike, kind: Kind, inputs: Iterable[PathLike | None] = ()) -> Path:
    """Fail before the work if writing here cannot succeed, or would destroy something else.

    `inputs` are the other files that the same command reads or writes.
    """
    path = user_path(given)
    _check_writable(path)
    written = path, _unfinished(path.resolve())
    for other in (user_path(each) for each in inputs if each is not None):
        if any(_same_file(each, other) for each in written):
            raise InputError(
                f"cannot write {path}: this command also uses {other}; choose another name"
            )
    for each in written:
        if each.exists() and not _is_blank_or(kind, each):
            raise InputError(
                f"cannot write {path}: {'it' if each is path else each} exists and is not "
                f"{kind.name}; choose another name, or delete it"
            )
    return path


def _check_writable(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"cannot write {path}: permission denied")


def _same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()


def _is_blank_or(kind: Kind, path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        beginning = file.read(_BEGINNING_BYTES)
    return bool(re.fullmatch(_TEXT, beginning) or re.match(kind.beginning, beginning))


def _unfinished(path: Path) -> Path:
    return path.with_name(path.name + ".tmp")


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """For one writer at a time. The next write replaces whatever a killed one left behind."""
    path = path.resolve()  # A link stays a link.
    unfinished = _unfinished(path)
    try:
        with unfinished.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text.encode())


def append_lines(path: Path, text: str) -> None:
    """Add all of the text, or leave the file as it was."""
    with path.open("a+b", buffering=0) as file:
        file.seek(max(file.tell() - 1, 0))
        ended = file.read(1) in (b"", b"\n")  # An editor may have dropped the last line's end.
        data, written = memoryview((text if ended else "\n" + text).encode()), 0
        try:
            while written < len(data):
                written += file.write(data[written:])
            os.fsync(file.fileno())
        except BaseException as error:
            if written:
                file.truncate(file.tell() - written)
            if isinstance(error, OSError):
                cause = f"{error.strerror}; nothing was added to"
                raise OSError(error.errno, cause, str(path)) from None
            raise
