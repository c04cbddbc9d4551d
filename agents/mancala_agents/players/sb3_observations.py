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
    _, board_space = _board_part(space)
    if not isinstance(board_space, spaces.Box):
        return None
    planes = board_space.high.size / (2 * pits + 2)
    # Counts go up to the total of the stones, and there is a plane for each count from 0.
    total = float(board_space.high.max(initial=0)) if planes == 1 else planes - 1
    return int(total) // (2 * pits) if total in _possible_totals(pits) else None


def _possible_totals(pits: int) -> range:
    return range(2 * pits, MAX_STONES + 1, 2 * pits)


def _board_part(space: Any) -> tuple[str | None, Any]:
    """The board's key, if the space is a dictionary of a board and a mask; and its own space."""
    if isinstance(space, spaces.Dict):
        for key in _BOARD_KEYS:
            if set(space.spaces) == {key, _MASK}:
                return key, space[key]
    return None, space


class Observer:
    """Turns boards into one archive's observations."""

    def __init__(
        self, archive: Archive, rules: Rules, statistics: Path | None, check: bool
    ) -> None:
        """`statistics` is a saved `VecNormalize`. `check` tests the archive's last observations."""
        self._path = archive.path
        self._rules = rules
        space = archive.setting("observation_space")
        self._key, self._space = _board_part(space)
        if not isinstance(self._space, spaces.Box):
            raise InputError(f"{self._path} observes {space}, unlike our environments. {_ADVICE}")
        self._options = self._encoding()
        self._saw_altered_boards = False
        was_normalised = self._was_normalised(archive) if check else None
        if statistics is None and was_normalised is not False:
            statistics = statistics_beside(self._path)
        self._normaliser: VecNormalize | None = None
        if statistics:
            self._normaliser = read_statistics(statistics, archive.trust)
            self._check_normaliser(self._normaliser, statistics, space, was_normalised)
        elif was_normalised:
            raise InputError(
                f"{self._path} was trained behind VecNormalize, and cannot play without its "
                'statistics. Save them with env.save("stats.pkl"), and use '
                f"sb3:{self._path}:normalize=stats.pkl"
            )

    def _check_normaliser(
        self, normaliser: VecNormalize, file: Path, space: Any, was_normalised: bool | None
    ) -> None:
        if normaliser.observation_space != space:
            raise InputError(f"{file} is for the observations {normaliser.observation_space}")
        if normaliser.norm_obs and was_normalised is False:
            raise InputError(
                f"{self._path} was trained on plain observations; leave out normalize="
            )
        if not normaliser.norm_obs and self._saw_altered_boards:
            raise InputError(f"{file} leaves observations alone, so {self._path} had other ones")

    def __getstate__(self) -> dict[str, Any]:
        """A `VecNormalize` with no environment refuses to be pickled, so send its fields."""
        fields = vars(self._normaliser) if self._normaliser else None
        return vars(self) | {"_normaliser": fields}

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
        counts = Options(self._rules, "raise")
        planes = Options(self._rules, "raise", "planes")
        planes_shape = observation_space(planes).shape
        flattened_shape = (int(np.prod(planes_shape)),)
        if self._space.shape == observation_space(counts).shape:
            return counts
        if self._space.shape in (planes_shape, flattened_shape):
            return planes
        raise InputError(
            f"{self._path} observes the shape {self._space.shape}, which does not fit "
            f"{self._rules}. Give the rules that it was trained under. {_ADVICE}"
        )

    def _was_normalised(self, archive: Archive) -> bool | None:
        """None if the archive does not tell. Raises if it shows observations of another kind."""
        stones = self._stones()
        seen, original = last_observations(archive)
        self._saw_altered_boards = seen is not None and not self._are_boards(seen, stones)
        unnormalised = seen if original is None else original
        if unnormalised is not None and not self._are_boards(unnormalised, stones):
            raise InputError(
                f"the last observations saved in {self._path} are not boards with {stones} "
                f"stones. {_ADVICE} If it only played from `starts` with fewer stones, add "
                ":check=false"
            )
        if seen is not None:
            return self._saw_altered_boards
        # Loading a model forgets what it saw last. Without a replay buffer, only VecNormalize
        # makes it keep the other observations.
        if original is not None and not archive.has("buffer_size"):
            return True
        return None

    def _stones(self) -> int:
        """How many stones its training had, by the bounds of its observations."""
        low, high = np.unique(self._space.low), np.unique(self._space.high)
        planes = self._options.encoding == "planes"
        possible_highs = [1] if planes else _possible_totals(self._rules.pits)
        if low.tolist() != [0] or len(high) > 1 or high[0] not in possible_highs:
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
    found = []
    for path in folder.glob("*/vecnormalize.pkl"):
        env = path.parent.name
        is_best_model = archive.stem == "best_model" and (folder / f"{env}.zip").is_file()
        if archive.stem == env or folder.name.startswith(f"{env}_") or is_best_model:
            found.append(path)
    return found[0] if len(found) == 1 else None
