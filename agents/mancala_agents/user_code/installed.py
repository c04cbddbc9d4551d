"""Telling Python's files, its packages' and ours from those that a user wrote."""

import os
import site
import sysconfig
from functools import cache
from pathlib import Path

import mancala_env

OUR_FOLDERS = Path(mancala_env.__file__).parent, Path(__file__).parent.parent


def is_installed(path: str | Path) -> bool:
    """Whether the file is part of Python, of an installed package, or of this project."""
    return os.path.realpath(path).startswith(_folders())


@cache
def _folders() -> tuple[str, ...]:
    pythons = map(sysconfig.get_path, ("stdlib", "platstdlib", "purelib", "platlib"))
    folders = [
        *pythons,
        *site.getsitepackages(),
        site.getusersitepackages(),
        *map(str, OUR_FOLDERS),
    ]
    return tuple(os.path.realpath(folder) + os.sep for folder in folders)
