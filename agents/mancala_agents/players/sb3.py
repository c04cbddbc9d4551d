"""A user's own Stable-Baselines3 archive as an agent."""

import warnings
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy.typing import NDArray

from mancala_agents.players.info import Contents
from mancala_agents.players.sb3_files import POLICY_SETTINGS, Archive, brief
from mancala_agents.players.sb3_observations import Observer, statistics_beside, stones_shown
from mancala_agents.players.spec_text import Spec
from mancala_agents.storage.files import user_path
from mancala_env.agent import Turn
from mancala_env.arrays import Integers
from mancala_env.errors import InputError
from mancala_env.game.boards import pack
from mancala_env.game.rules import MAX_PITS, Rules
from mancala_env.game.state import State, mover_view


def read(spec: Spec) -> Contents:
    archive = Archive(spec.path, spec.flag("trust"))
    statistics = named_statistics(spec) or statistics_beside(archive.path)
    return Contents(
        files=(archive.path, statistics) if statistics else (archive.path,),
        rules=stated_rules(archive),
        hidden_inputs="with trust=true it may run any code" if archive.trust else "",
    )


def named_statistics(spec: Spec) -> Path | None:
    return user_path(spec.options["normalize"]) if "normalize" in spec.options else None


def stated_rules(archive: Archive) -> Rules | None:
    """The rules that an archive was trained under, as far as it tells.

    One whose action space is not ours, or is from release 0.1, shows only the size of its board.
    The usual size then tells nothing.
    """
    actions = archive.setting("action_space")
    if not isinstance(actions, spaces.Discrete) or not 1 <= actions.n <= MAX_PITS:
        return None
    if carried := _carried_rules(archive):
        return carried
    shown = _with_stones_shown(archive, Rules(pits=int(actions.n)))
    return None if shown == Rules() else shown


class SB3Agent:
    """Plays the policy's favourite among the legal moves, whether or not it learned with masks."""

    def __init__(
        self,
        path: Path,
        rules: Rules,
        statistics: Path | None = None,
        *,
        check: bool = True,
        trust: bool = False,
    ) -> None:
        archive = Archive(path, trust)
        path = archive.path  # With `.zip`, if that was left out.
        trained_for = _carried_rules(archive)
        if trained_for and (trained_for.game, trained_for.pits) != (rules.game, rules.pits):
            raise InputError(f"{path} was trained for {trained_for}, which does not fit {rules}")
        _check_actions(path, archive.setting("action_space"), rules)
        self.rules = rules
        self._observe = Observer(archive, rules, statistics, check)
        if trained_for is None:
            trained_for = _with_stones_shown(archive, rules)
        if trained_for != rules:
            warnings.warn(f"{path} was trained for {trained_for}, not for {rules}", stacklevel=2)
        settings = {name: archive.setting(name) for name in POLICY_SETTINGS}
        weights = archive.weights()
        try:
            self._policy = _policy(settings, weights)
            self._preferences(np.array([State.initial(rules).board]), None)
        except Exception as error:
            raise InputError(
                f"cannot use the policy in {path}: {type(error).__name__}: {brief(error)}"
            ) from error

    @property
    def is_recurrent(self) -> bool:
        return hasattr(self._policy, "lstm_actor")

    def act(self, boards: NDArray[Any], rng: np.random.Generator) -> Integers:
        positions = pack(boards, self.rules)  # Refuses finished games.
        if len(positions) == 0:
            return np.empty(0, np.int64)
        actions, _ = self.step(boards, memory=None)
        return actions

    def step(self, boards: NDArray[Any], memory: Any) -> tuple[Integers, Any]:
        """The actions, and a recurrent policy's memory after these boards. None is a blank one."""
        masks = self.rules.action_masks(boards)
        preferences, memory = self._preferences(boards, memory)
        return np.asarray(np.where(masks, preferences, -np.inf).argmax(axis=1)), memory

    def _preferences(self, boards: NDArray[Any], memory: Any) -> tuple[NDArray[Any], Any]:
        """`(N, pits)`: logits or action values, whichever the algorithm learns."""
        policy = self._policy
        observations, _ = policy.obs_to_tensor(self._observe(boards))
        with torch.no_grad():
            if self.is_recurrent:
                if memory is None:
                    layers, _, width = policy.lstm_hidden_state_shape
                    blank = torch.zeros(layers, len(boards), width)
                    memory = blank, blank  # The LSTM's hidden state and cell state.
                episode_starts = torch.zeros(len(boards))
                distribution, memory = policy.get_distribution(observations, memory, episode_starts)
                preferences = distribution.distribution.logits
            elif hasattr(policy, "get_distribution"):
                preferences = policy.get_distribution(observations).distribution.logits
            elif hasattr(policy, "quantile_net"):
                preferences = policy.quantile_net(observations).mean(dim=1)
            elif hasattr(policy, "q_net"):
                preferences = policy.q_net(observations)
            else:  # ARS
                features = policy.extract_features(observations, policy.features_extractor)
                preferences = policy.action_net(features)
        if preferences.isnan().any():
            raise InputError("the policy gives NaN, so its training diverged")
        return np.asarray(preferences.numpy()), memory


class RecurrentAgent:
    """As in training, the policy sees the board at each of its own turns."""

    def __init__(self, policy: SB3Agent) -> None:
        self.rules = policy.rules
        self._policy = policy

    def begin(self, start: State, seat: int) -> None:
        self._memory: Any = None
        self._states_seen = 0

    def choose(self, turn: Turn) -> int:
        """After an undo the game begins again, and its earlier turns are seen once more."""
        states = list(accumulate(turn.moves, State.play, initial=turn.start))
        for state in states[self._states_seen :]:
            if state.player == turn.state.player:
                board = np.array([mover_view(state)])
                actions, self._memory = self._policy.step(board, self._memory)
        self._states_seen = len(states)
        return int(actions[0])


def _carried_rules(archive: Archive) -> Rules | None:
    """Our environments put their rules on their action space, which SB3 saves."""
    text = getattr(archive.setting("action_space"), "rules", None)
    try:
        return Rules.parse(text) if isinstance(text, str) else None
    except InputError as error:
        raise InputError(f"cannot read the rules in {archive.path}: {brief(error)}") from None


def _with_stones_shown(archive: Archive, rules: Rules) -> Rules:
    stones = stones_shown(archive.setting("observation_space"), rules.pits)
    return replace(rules, stones=stones or rules.stones)


def _check_actions(path: Path, space: Any, rules: Rules) -> None:
    if isinstance(space, spaces.Box):
        raise InputError(f"{path} has continuous actions, {space}, and a move is one of the pits")
    if not isinstance(space, spaces.Discrete) or (space.start, space.n) != (0, rules.pits):
        raise InputError(f"{path} has the actions {space}, which does not fit {rules}")


def _policy(settings: dict[str, Any], weights: Any) -> Any:
    """Build the policy alone: an algorithm's `load` would reseed the global generators."""
    build = settings["policy_class"]
    arguments = [settings["observation_space"], settings["action_space"]]
    if not any(each.__name__ == "ARSPolicy" for each in build.__mro__):  # It has no optimiser.
        arguments.append(lambda _: 0.0)  # The learning rate's schedule.
    with torch.random.fork_rng(devices=[]):
        policy = build(*arguments, **settings["policy_kwargs"])
    policy.load_state_dict(weights)
    policy.set_training_mode(False)
    return policy
