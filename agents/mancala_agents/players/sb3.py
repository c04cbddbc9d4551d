"""A user's own Stable-Baselines3 model as an agent: from its archive, or from memory."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any, cast

import numpy as np
from gymnasium import spaces

from mancala_agents.network import model_fit
from mancala_agents.network.foreign import ForeignNetwork
from mancala_agents.network.forward import Reward
from mancala_agents.network.model_inputs import Observe
from mancala_agents.players import foreign_options, network_options
from mancala_agents.players.info import Contents
from mancala_agents.players.sb3_files import Archive, brief
from mancala_agents.players.sb3_models import LiveModel, SB3Model
from mancala_agents.players.sb3_observations import Observer, statistics_beside, stones_shown
from mancala_agents.players.sb3_policy import SB3Policy
from mancala_agents.players.spec_text import Spec
from mancala_agents.storage.files import user_path
from mancala_env.agent import Agent, Turn
from mancala_env.errors import InputError
from mancala_env.game.rules import MAX_PITS, Rules
from mancala_env.game.state import State, mover_view


def read(spec: Spec) -> Contents:
    archive = Archive(spec.path, spec.flag("trust"))
    statistics = _named_statistics(spec) or statistics_beside(archive.path)
    hidden = "with trust=true it may run any code" if archive.trust else ""
    return Contents(
        files=(archive.path, statistics) if statistics else (archive.path,),
        rules=_stated_rules(archive, observed="observe" in spec.options),
        looks_ahead=spec.options.get("outputs") == "value",
        hidden_inputs=hidden or foreign_options.hidden_inputs(spec),
    )


def rules_of_live_model(model: Any, *, observed: bool) -> Rules | None:
    return _stated_rules(LiveModel(model), observed=observed)


def from_archive(spec: Spec, rules: Rules) -> Agent:
    archive = Archive(spec.path, spec.flag("trust"))
    return _agent(archive, spec, rules, foreign_options.observer(spec))


def from_live_model(
    model: Any, spec: Spec, observe: Callable[..., Any] | None, rules: Rules
) -> Agent:
    return _agent(LiveModel(model), spec, rules, foreign_options.observer(spec, observe))


def _agent(model: SB3Model, spec: Spec, rules: Rules, observe: Observe | None) -> Agent:
    """It plays among the legal moves, whether or not it learned with masks."""
    name = model.name
    trained_for = _carried_rules(model)
    if trained_for and (trained_for.game, trained_for.pits) != (rules.game, rules.pits):
        raise InputError(f"{name} was trained for {trained_for}, which does not fit {rules}")
    _check_actions(name, model.setting("action_space"), rules)
    check = spec.flag("check", default=True)
    observer = Observer(model, rules, observe, _named_statistics(spec), check=check)
    if trained_for is None and observe is None:
        trained_for = _with_stones_shown(model, rules)
    if trained_for not in (None, rules):
        warnings.warn(f"{name} was trained for {trained_for}, not for {rules}", stacklevel=2)

    reward_scale = observer.reward_scale
    policy = SB3Policy(model.policy(), name, spec.options.get("key"), reward_scale or 1.0)
    fit = model_fit.on_observer(policy, name, rules, observer)
    outputs = foreign_options.outputs(spec, default="q" if policy.gives_q else "logits")
    if outputs == "value" and policy.gives_q:  # A position is then worth its best move.
        outputs = "q"
    unit = foreign_options.unit(spec, stated=_carried_reward(model) if reward_scale else None)
    network = ForeignNetwork(policy, name, rules, fit, outputs, unit)
    if not policy.is_recurrent:
        return network_options.agent_for(network, spec, rules)
    if "simulations" in spec.options:
        raise InputError(f"{name} is recurrent: it needs a whole game, and cannot guide a search")
    temperature = spec.number("temperature", default=0)
    return cast(Agent, RecurrentAgent(policy, observer, rules, temperature))


class RecurrentAgent:
    """As in training, the policy sees the board at each of its own turns."""

    def __init__(
        self, policy: SB3Policy, observe: Observe, rules: Rules, temperature: float
    ) -> None:
        if not 0 <= temperature < np.inf:
            raise InputError(f"temperature must be a number from 0 up, not {temperature!r}")
        self.rules = rules
        self._policy = policy
        self._observe = observe
        self._temperature = temperature

    def begin(self, start: State, seat: int) -> None:
        self._memory: Any = None
        self._states_seen = 0

    def choose(self, turn: Turn) -> int:
        """After an undo the game begins again, and its earlier turns are seen once more."""
        states = list(accumulate(turn.moves, State.play, initial=turn.start))
        seats = np.array([turn.state.player])
        for state in states[self._states_seen :]:
            if state.player == turn.state.player:
                boards = np.array([mover_view(state)])
                logits, self._memory = self._policy.step(self._observe(boards, seats), self._memory)
        self._states_seen = len(states)
        if self._temperature:
            logits = logits + self._temperature * turn.rng.gumbel(size=logits.shape)
        return int(np.where(self.rules.action_masks(boards), logits, -np.inf).argmax())


def _named_statistics(spec: Spec) -> Path | None:
    return user_path(spec.options["normalize"]) if "normalize" in spec.options else None


def _stated_rules(model: SB3Model, *, observed: bool) -> Rules | None:
    """The rules that a model was trained under, as far as it tells.

    One whose action space is not ours, or is from release 0.1, shows only the size of its board.
    The usual size then tells nothing, and nor do observations that the user's function makes.
    """
    actions = model.setting("action_space")
    if not isinstance(actions, spaces.Discrete) or not 1 <= actions.n <= MAX_PITS:
        return None
    carried = _carried_rules(model)
    if carried or observed:
        return carried
    shown = _with_stones_shown(model, Rules(pits=int(actions.n)))
    return None if shown == Rules() else shown


def _carried_rules(model: SB3Model) -> Rules | None:
    """Our environments put their rules on their action space, which SB3 saves."""
    text = getattr(model.setting("action_space"), "rules", None)
    try:
        return Rules.parse(text) if isinstance(text, str) else None
    except InputError as error:
        raise InputError(f"cannot read the rules in {model.name}: {brief(error)}") from None


def _carried_reward(model: SB3Model) -> Reward | None:
    """They put their reward there too."""
    reward = getattr(model.setting("action_space"), "reward", None)
    return reward if reward in ("win", "margin") else None


def _with_stones_shown(model: SB3Model, rules: Rules) -> Rules:
    stones = stones_shown(model.setting("observation_space"), rules.pits)
    return replace(rules, stones=stones or rules.stones)


def _check_actions(name: str, space: Any, rules: Rules) -> None:
    if isinstance(space, spaces.Box):
        raise InputError(f"{name} has continuous actions, {space}, and a move is one of the pits")
    if not isinstance(space, spaces.Discrete) or (space.start, space.n) != (0, rules.pits):
        raise InputError(f"{name} has the actions {space}, which does not fit {rules}")
