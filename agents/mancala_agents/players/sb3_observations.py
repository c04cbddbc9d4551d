"""Showing a Stable-Baselines3 policy the board as it saw boards in training, or refusing to."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecNormalize

from mancala_agents.network.model_inputs import Inputs, Observe
from mancala_agents.players.sb3_files import read_statistics
from mancala_agents.players.sb3_models import LiveModel, SB3Model
from mancala_env.arrays import CLOSED, Integers, stones_only
from mancala_env.envs.observations import encode, observation_space
from mancala_env.envs.options import Options
from mancala_env.errors import InputError
from mancala_env.game.rules import MAX_STONES, Rules, closed_pits_of, plane_count, total_stones

_MASK = "action_mask"
_BOARD_KEYS = ("observation", "observations")  # PettingZoo's and RLlib's.
_ADVICE = (
    "If a wrapper or another environment made them, add observe=MODULE.FUNCTION: "
    "function(boards, seats) gives the same observations."
)


def last_observations(model: SB3Model) -> tuple[Any, Any]:
    """What the policy saw last, and some observations from before any `VecNormalize`.

    These are private to SB3, and the only trace that wrappers leave in an archive.
    """
    return model.setting("_last_obs"), model.setting("_last_original_obs")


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
    """Turns boards into one model's observations, through its `VecNormalize` if it had one."""

    def __init__(
        self,
        model: SB3Model,
        rules: Rules,
        observe: Observe | None,
        statistics: Path | None,
        *,
        check: bool,
    ) -> None:
        """`statistics` is a saved `VecNormalize`. `check` tests the model's last observations."""
        was_normalised = None  # If it does not tell.
        if observe is None:
            observe = ours = _OurObservations(model, rules)
            if check:
                was_normalised = ours.was_normalised(model)
        elif check and _shows_vec_normalize(model):
            was_normalised = True
        self._observe = observe
        self._normaliser = _normaliser_of(model, statistics, was_normalised)

        self.reward_scale: float | None = 1.0  # What the rewards were divided by, if that is known.
        if self._normaliser:
            self.reward_scale = float(self._normaliser.unnormalize_reward(np.ones(())))
        elif check and _shows_vec_normalize(model):
            self.reward_scale = None

    def __getstate__(self) -> dict[str, Any]:
        """A `VecNormalize` with no environment refuses to be pickled, so send its fields."""
        fields = vars(self._normaliser) if self._normaliser else None
        return vars(self) | {"_normaliser": fields}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if fields := state["_normaliser"]:
            self._normaliser = VecNormalize.__new__(VecNormalize)
            vars(self._normaliser).update(fields)

    def __call__(self, boards: Integers, seats: Integers) -> Any:
        seen: Any = self._observe(boards, seats)
        return self._normaliser.normalize_obs(seen) if self._normaliser else seen


def _normaliser_of(
    model: SB3Model, statistics: Path | None, was_normalised: bool | None
) -> VecNormalize | None:
    if statistics:
        return _checked_statistics(model, statistics, was_normalised)
    if isinstance(model, LiveModel):
        normaliser = model.normaliser()
        if normaliser:
            return normaliser
    elif was_normalised is not False and (beside := statistics_beside(model.path)):
        return _checked_statistics(model, beside, was_normalised)
    if was_normalised:
        option = "normalize=stats.pkl"
        usage = option if isinstance(model, LiveModel) else f"sb3:{model.name}:{option}"
        raise InputError(
            f"{model.name} was trained behind VecNormalize, and cannot play without its "
            f'statistics. Save them with env.save("stats.pkl"), and use {usage}. If that '
            "normalised only the rewards, add check=false"
        )
    return None


def _checked_statistics(model: SB3Model, file: Path, was_normalised: bool | None) -> VecNormalize:
    normaliser = read_statistics(file, model.trust)
    if normaliser.observation_space != model.setting("observation_space"):
        raise InputError(f"{file} is for the observations {normaliser.observation_space}")
    if normaliser.norm_obs and was_normalised is False:
        raise InputError(f"{model.name} was trained on plain observations; leave out normalize=")
    if not normaliser.norm_obs and was_normalised and _saw_outside_its_space(model):
        raise InputError(f"{file} leaves observations alone, so {model.name} had other ones")
    return normaliser


def _shows_vec_normalize(model: SB3Model) -> bool:
    """Without knowing what its observations should look like."""
    _, original = last_observations(model)
    if original is None:
        return False
    # Without a replay buffer, only VecNormalize makes a model keep those observations.
    return not model.has("buffer_size") or _saw_outside_its_space(model)


def _saw_outside_its_space(model: SB3Model) -> bool:
    seen, _ = last_observations(model)
    if seen is None:
        return False
    space = model.setting("observation_space")
    parts = [(space[key], seen[key]) for key in seen] if isinstance(seen, dict) else [(space, seen)]
    return any(
        isinstance(box, spaces.Box) and ((rows < box.low) | (rows > box.high)).any()
        for box, rows in parts
    )


class _OurObservations:
    """Those of our environments, in the form that the model's observation space shows."""

    def __init__(self, model: SB3Model, rules: Rules) -> None:
        self._name = model.name
        self._rules = rules
        space = model.setting("observation_space")
        self._key, self._space = _board_part(space)
        if not isinstance(self._space, spaces.Box):
            raise InputError(f"{self._name} observes {space}, unlike our environments. {_ADVICE}")
        self._options = self._encoding()

    def __call__(self, boards: Integers, seats: Integers) -> Inputs:
        encoded = encode(np.asarray(boards, np.float32), self._options)
        seen = encoded.reshape(len(encoded), *self._space.shape)
        if self._key:
            return {self._key: seen, _MASK: self._rules.action_masks(boards).astype(np.int8)}
        return seen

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
            f"{self._name} observes the shape {self._space.shape}, which does not fit "
            f"{self._rules}. Give the rules that it was trained under. {_ADVICE}"
        )

    def was_normalised(self, model: SB3Model) -> bool | None:
        """None if the model does not tell. Raises if it shows observations of another kind."""
        stones = self._stones()
        seen, original = last_observations(model)
        unnormalised = seen if original is None else original
        if unnormalised is not None and not self._are_boards(unnormalised, stones):
            raise InputError(
                f"the last observations of {self._name} are not boards with {stones} "
                f"stones. {_ADVICE} If it only played from `starts` with fewer stones, add "
                "check=false"
            )
        if seen is not None:
            return not self._are_boards(seen, stones)
        # Loading a model forgets what it saw last.
        return True if _shows_vec_normalize(model) else None

    def _stones(self) -> int:
        """How many stones its training had, by the bounds of its observations."""
        low, high = np.unique(self._space.low), np.unique(self._space.high)
        planes = self._options.encoding == "planes"
        possible_highs = [1] if planes else _possible_totals(self._rules.pits)
        lowest = observation_space(self._options).low.min()
        if low.tolist() != [lowest] or len(high) > 1 or high[0] not in possible_highs:
            raise InputError(
                f"{self._name} was trained on observations from {low[0]:g} to {high[-1]:g}, "
                f"unlike those of our environments. {_ADVICE}"
            )
        return total_stones(self._rules) if planes else int(high[0])

    def _are_boards(self, observations: Any, stones: int) -> bool:
        counts = np.asarray(observations[self._key] if self._key else observations)
        if self._options.encoding == "planes":
            size = plane_count(self._rules)
            planes = counts.reshape(len(counts), -1, size)
            counts = planes.argmax(axis=2)
            if not np.array_equal(planes, np.eye(size)[counts]):
                return False
            counts[counts > stones] = CLOSED
        lowest = CLOSED if closed_pits_of(self._rules) else 0
        whole = (counts >= lowest).all() and (counts % 1 == 0).all()
        return bool(whole and (stones_only(counts).sum(axis=1) == stones).all())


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
