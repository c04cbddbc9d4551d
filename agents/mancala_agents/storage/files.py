"""Writing files so that neither a kill, a full disk nor a slip of the hand loses any."""

import os
import re
import stat
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeAlias, TypeVar

from mancala_agents.storage import scratch
from mancala_env.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]
_Result = TypeVar("_Result")

# Windows cannot replace a file that another program has open. A virus scanner soon lets go...
_WAITS_SECONDS = (0.01, 0.04, 0.15, 0.3, 0.5, 1.0)
# ...and a spreadsheet does not, so the new contents take a spare name. That may be opened too.
_SPARE_MARKS = (".mancala-new", ".mancala-new-2", ".mancala-new-3")


class Kind(NamedTuple):
    """A kind of output, and how one that we wrote begins. No other file is written over."""

    name: str
    beginning: bytes  # A regular expression.


_BLANK = rb"(\xef\xbb\xbf)?\s*"  # A byte-order mark and white space, as an editor may add.
PAGE = Kind(
    "a report that mancala wrote",
    _BLANK + rb'<!doctype html>\s*<html lang="en">\s*<head>\s*(<meta [^>]*>\s*)*'
    rb'<meta http-equiv="Content-Security-Policy"[^>]*>\s*<title>[^<]* - Mancala report</title>',
)
GAMES = Kind(
    "a file of games",  # Its first line may have been cut, even within the format's name.
    _BLANK + rb'\{([^\n]*"format"\s*:\s*"mancala-game"|"format":"m[a-z-]*(\r?\n|\Z))',
)
POSITIONS = Kind(
    "a position set that mancala wrote", _BLANK + rb'\{[^\n]*"format"\s*:\s*"mancala-positions"'
)
GIF_COMMENT = b"mancala-env"
GIF = Kind(  # Its header and its palette, and then our comment.
    "a GIF that mancala drew", rb"(?s)GIF89a.{,820}!\xfe\x0b" + GIF_COMMENT + rb"\0"
)
MOVES = Kind("a table of moves that mancala wrote", _BLANK + rb"position,action,legal,value,")
DATA_SET = Kind("a data set that mancala wrote", rb"(?s)PK\x03\x04.{26}mancala_dataset\.npy")
ONNX = Kind(  # Its IR version, then its producer.
    "an ONNX model that mancala exported", rb"\x08[\x03-\x1f]\x12\x0bmancala-env"
)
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
    written = [path, _unfinished(path.resolve())]
    others = [user_path(each) for each in inputs if each is not None]
    for other in others:
        if any(_same_file(each, other) for each in written):
            raise InputError(
                f"cannot write {path}: this command also uses {other}; choose another name"
            )
    for each in written:
        if not _is_replaceable(kind, each):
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


def _is_replaceable(kind: Kind, path: Path) -> bool:
    """Whether the file is missing, empty, or one of this kind."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            return False
        with path.open("rb") as file:
            beginning = file.read(_BEGINNING_BYTES)
    except FileNotFoundError:
        return True
    return bool(re.fullmatch(_BLANK, beginning) or re.match(kind.beginning, beginning))


def _unfinished(path: Path) -> Path:
    return path.with_name(path.name + ".tmp")


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Write to a temporary file, which takes the place of `path` only once it is whole.

    Writers of one file take turns. Each replaces whatever a killed one left behind.

    If another program keeps the file open, the contents go beside it, with a warning. `newest`
    finds them there, and the next write that succeeds removes them.
    """
    path = path.resolve()  # A link stays a link.
    unfinished = _unfinished(path)
    with scratch.held(unfinished, wait=True) as file:
        with suppress(OSError):  # A private file stays private.
            unfinished.chmod(stat.S_IMODE(path.stat().st_mode) | stat.S_IWUSR)
        yield file
        file.flush()
        os.fsync(file.fileno())
        file.close()
        _put_in_place(unfinished, path)


def _put_in_place(finished: Path, path: Path) -> None:
    try:
        if newest(path) == path:
            _with_retries(lambda: finished.replace(path))
        else:  # It was held at the last write too, and a run must not wait at every save.
            finished.replace(path)
        written = path
    except PermissionError:
        written = _put_beside(finished, path)
        warnings.warn(
            f"cannot replace {path}; is it open in another program? Its new contents are in "
            f"{written.name}, beside it",
            stacklevel=1,
        )
    for spare in _spares(path):
        if spare != written:
            with suppress(OSError):
                spare.unlink()


def _put_beside(finished: Path, path: Path) -> Path:
    *spares, last = _spares(path)
    for spare in spares:
        with suppress(PermissionError):
            return finished.replace(spare)
    return finished.replace(last)


def _spares(path: Path) -> list[Path]:
    return [path.with_name(path.stem + mark + path.suffix) for mark in _SPARE_MARKS]


def newest(path: Path) -> Path:
    """The file with what was last written to `path`: itself, unless that was held open."""
    # `Path.exists` would raise for a spare's name that is too long.
    spares = [each for each in _spares(path) if os.path.exists(each)]  # noqa: PTH110
    if not spares:
        return path
    candidates = [*spares, path] if path.exists() else spares
    return max(candidates, key=lambda each: each.stat().st_mtime_ns)


def _with_retries(attempt: Callable[[], _Result]) -> _Result:
    for seconds in _WAITS_SECONDS:
        with suppress(PermissionError):
            return attempt()
        time.sleep(seconds)
    return attempt()


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Hold this over the work that makes a file, so that a second command is refused at once."""
    real = path.resolve()
    with ExitStack() as stack:
        try:
            stack.enter_context(scratch.held(real.with_name(f".{real.name}.lock"), wait=False))
        except scratch.BusyError:
            raise InputError(
                f"another command is writing {path}; wait for it, or choose another name"
            ) from None
        yield


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text.encode())


def append_lines(path: Path, text: str) -> None:
    """Add all of the text, or leave the file as it was."""
    with _with_retries(lambda: path.open("a+b", buffering=0)) as file:
        file.seek(max(file.tell() - 1, 0))
        last_byte = file.read(1)
        if last_byte not in (b"", b"\n"):  # An editor may have dropped the last line's end.
            text = "\n" + text
        data = memoryview(text.encode())
        written = 0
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
