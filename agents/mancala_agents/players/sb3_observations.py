"""Showing a Stable-Baselines3 policy the board as it saw boards in training, or refusing to."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecNormalize

from mancala_agents.players.sb3_files import Archive, read_statistics
from mancala_env.envs.observations import encode, observation_space
from mancala_env.envs.options import Options
from mancala_env.errors import InputError
from mancala_env.game.rules import MAX_STONES, Rules, total_stones

_MASK = "action_mask"
_BOARD_KEYS = ("observation", "observations")  # PettingZoo's and RLlib's.
_ADVICE = (
    "If a wrapper changed them, write an agent that changes the boards in the same way, and name "
    "it as python:MODULE.FACTORY."
)


def last_observations(archive: Archive) -> tuple[Any, Any]:
    """What the policy saw last, and some observations from before any `VecNormalize`.

    These are private to SB3, and the only trace that wrappers leave in an archive.
    """
    return archive.setting("_last_obs"), archive.setting("_last_original_obs")


def stones_shown(space: Any, pits: int) -> int | None:
    """The stones in a pit at the start, by the bounds of counts or by the number of planes."""
    if not isinstance(part := _board_part(space)[1], spaces.Box):
        return None
    planes = part.high.size / (2 * pits + 2)
    total = float(part.high.max(initial=0)) if planes == 1 else planes - 1
    return int(total) // (2 * pits) if total in _totals(pits) else None


def _totals(pits: int) -> range:
    return range(2 * pits, MAX_STONES + 1, 2 * pits)


def _board_part(space: Any) -> tuple[str | None, Any]:
    keys = set(space.spaces) if isinstance(space, spaces.Dict) else set()
    key = next((key for key in _BOARD_KEYS if keys == {key, _MASK}), None)
    return key, space[key] if key else space


class Observer:
    """Turns boards into one archive's observations."""

    def __init__(
        self, archive: Archive, rules: Rules, statistics: Path | None, check: bool
    ) -> None:
        path, space = archive.path, archive.setting("observation_space")
        self._path, self._rules = path, rules
        self._key, self._space = _board_part(space)
        if not isinstance(self._space, spaces.Box):
            raise InputError(f"{path} observes {space}, unlike our environments. {_ADVICE}")
        self._options = self._encoding()
        self._saw_others = False
        normalised = self._was_normalised(archive) if check else None
        if statistics is None and normalised is not False:
            statistics = statistics_beside(path)
        self._normaliser = statistics and read_statistics(statistics, archive.trust)
        if self._normaliser and (theirs := self._normaliser.observation_space) != space:
            raise InputError(f"{statistics} is for the observations {theirs}")
        if normalised and not self._normaliser:
            raise InputError(
                f"{path} was trained behind VecNormalize, and cannot play without its statistics. "
                f'Save them with env.save("stats.pkl"), and use sb3:{path}:normalize=stats.pkl'
            )
        if self._normaliser and self._normaliser.norm_obs and normalised is False:
            raise InputError(f"{path} was trained on plain observations; leave out normalize=")
        if self._normaliser and not self._normaliser.norm_obs and self._saw_others:
            raise InputError(f"{statistics} leaves observations alone, so {path} had other ones")

    def __getstate__(self) -> dict[str, Any]:
        """A `VecNormalize` with no environment refuses to be pickled, so send its fields."""
        return vars(self) | {"_normaliser": self._normaliser and vars(self._normaliser)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if fields := state["_normaliser"]:
            self._normaliser = VecNormalize.__new__(VecNormalize)
            vars(self._normaliser).update(fields)

    def __call__(self, boards: NDArray[Any]) -> Any:
        encoded = encode(np.asarray(boards, np.float32), self._options)
        seen: Any = encoded.reshape(len(encoded), *self._space.shape)
        if self._key:
            seen = {self._key: seen, _MASK: self._rules.action_masks(boards).astype(np.int8)}
        return self._normaliser.normalize_obs(seen) if self._normaliser else seen

    def _encoding(self) -> Options:
        counts, planes = Options(self._rules, "raise"), Options(self._rules, "raise", "planes")
        grid = observation_space(planes).shape
        if self._space.shape == observation_space(counts).shape:
            return counts
        if self._space.shape in (grid, (int(np.prod(grid)),)):
            return planes
        raise InputError(
            f"{self._path} observes the shape {self._space.shape}, which does not fit "
            f"{self._rules}. Give the rules that it was trained under. {_ADVICE}"
        )

    def _was_normalised(self, archive: Archive) -> bool | None:
        """None if the archive does not tell. Raises if it shows observations of another kind."""
        stones, (seen, original) = self._stones(), last_observations(archive)
        self._saw_others = seen is not None and not self._are_boards(seen, stones)
        before = seen if original is None else original
        if before is not None and not self._are_boards(before, stones):
            raise InputError(
                f"the last observations saved in {self._path} are not boards with {stones} "
                f"stones. {_ADVICE} If it only played from `starts` with fewer stones, add "
                ":check=false"
            )
        if seen is not None:
            return self._saw_others
        # Loading a model forgets what it saw last. Without a replay buffer, only VecNormalize
        # makes it keep the other observations.
        return True if original is not None and not archive.has("buffer_size") else None

    def _stones(self) -> int:
        """How many stones its training had, by the bounds of its observations."""
        low, high = np.unique(self._space.low), np.unique(self._space.high)
        planes, pits = self._options.encoding == "planes", self._rules.pits
        tops = [1] if planes else _totals(pits)
        if low.tolist() != [0] or len(high) > 1 or high[0] not in tops:
            raise InputError(
                f"{self._path} was trained on observations from {low[0]:g} to {high[-1]:g}, "
                f"unlike those of our environments. {_ADVICE}"
            )
        return total_stones(self._rules) if planes else int(high[0])

    def _are_boards(self, observations: Any, stones: int) -> bool:
        counts = np.asarray(observations[self._key] if self._key else observations)
        if self._options.encoding == "planes":
            planes = counts.reshape(len(counts), -1, stones + 1)
            counts = planes.argmax(axis=2)
            if not np.array_equal(planes, np.eye(stones + 1)[counts]):
                return False
        whole = (counts >= 0).all() and (counts % 1 == 0).all()
        return bool(whole and (counts.sum(axis=1) == stones).all())


def statistics_beside(archive: Path) -> Path | None:
    """Where `CheckpointCallback` or RL Zoo would have saved this archive's `VecNormalize`."""
    folder = archive.resolve().parent
    if step := re.fullmatch(r"(.+)_(\d+_steps)", archive.stem):
        saved_with_it = folder / f"{step[1]}_vecnormalize_{step[2]}.pkl"
        if saved_with_it.is_file():
            return saved_with_it
    # The Zoo writes ENV_N/ENV.zip, ENV_N/best_model.zip and ENV_N/ENV/vecnormalize.pkl.
    found = [
        path
        for path in folder.glob("*/vecnormalize.pkl")
        if path.parent.name == archive.stem
        or folder.name.startswith(f"{path.parent.name}_")
        or (archive.stem == "best_model" and (folder / f"{path.parent.name}.zip").is_file())
    ]
    return found[0] if len(found) == 1 else None
