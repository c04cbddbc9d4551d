"""A folder of one learner's snapshots, as an entrant for each: our checkpoints, or SB3 archives."""

import re
from pathlib import Path
from typing import NamedTuple

from mancala_agents import extras
from mancala_agents.evaluation.entrants import Named
from mancala_agents.players import specs
from mancala_agents.players.spec_text import file_and_options
from mancala_agents.storage.files import user_path

_SB3 = "sb3:"


class _Snapshot(NamedTuple):
    steps: int
    spec: str


def entrants_in(given: Named) -> list[Named]:
    """In order of steps, and all with the folder's options. Any other agent is just itself."""
    spec = given.agent
    built_in = specs.built_in_name(spec)
    if not isinstance(spec, str | Path) or built_in not in (None, "sb3"):
        return [given]
    text = str(spec).strip().removeprefix(_SB3) if built_in else str(spec)
    name = text if isinstance(spec, Path) else file_and_options(text)[0]
    options = text.removeprefix(name)
    folder = user_path(name)
    if not name:
        return [given]
    if built_in:
        names_an_archive = Path(f"{folder}.zip").is_file()  # Its suffix may be left out.
        snapshots = [] if names_an_archive else _archives_in(folder)
    else:
        is_a_run = any(folder.glob("*.safetensors"))
        snapshots = _checkpoints_in(folder) if is_a_run else _archives_in(folder)

    entrants = []
    for snapshot in sorted(snapshots, key=_in_order):
        label = f"{given.name} at {snapshot.steps:,}" if given.name else None
        entrants.append(Named(snapshot.spec + options, label))
    return entrants or [given]


def _checkpoints_in(folder: Path) -> list[_Snapshot]:
    kept = [file for file in folder.glob("*.safetensors") if file.stem.isdecimal()]
    return [_Snapshot(int(file.stem), specs.spec_for(file)) for file in kept]


def _archives_in(folder: Path) -> list[_Snapshot]:
    files = [file for file in folder.glob("*.zip") if not file.name.startswith(".")]
    if not files:
        return []
    extras.require("train")
    from mancala_agents.players.sb3_files import Archive

    snapshots = []
    for file in files:
        steps = Archive(file, trust=False).setting("num_timesteps")
        snapshots.append(_Snapshot(steps if isinstance(steps, int) else 0, f"{_SB3}{file}"))
    return snapshots


def _in_order(snapshot: _Snapshot) -> tuple[int, list[int], str]:
    """SB3 counts from 0 at each call of `learn`, so the numbers in the names settle a tie."""
    numbers = [int(digits) for digits in re.findall(r"\d+", snapshot.spec)]
    return snapshot.steps, numbers, snapshot.spec
