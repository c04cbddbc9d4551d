"""The options that say what a model from other code takes, and what it gives."""

from collections.abc import Callable
from typing import Any, cast

from mancala_agents.network import model_fit
from mancala_agents.network.foreign import ForeignNetwork, Outputs, ValueUnit
from mancala_agents.network.forward import Reward
from mancala_agents.network.model_fit import Fit, ForeignModel
from mancala_agents.network.model_inputs import Observe, UsersObserver
from mancala_agents.players.spec_text import Spec
from mancala_env.errors import InputError, one_of
from mancala_env.game.rules import Rules

OPTIONS = ("encoding", "observe", "reward")


def observer(spec: Spec, function: Callable[..., Any] | None = None) -> Observe | None:
    """The user's, if there is one. Python may give it as a `function`, and not by its name."""
    given = spec.options.get("observe", function)
    if given is None:
        return None
    if "encoding" in spec.options:
        raise InputError("observe gives the model's input, so leave out encoding")
    return UsersObserver(given)


def fit(model: ForeignModel, name: str, spec: Spec, rules: Rules, observe: Observe | None) -> Fit:
    if observe:
        return model_fit.on_observer(model, name, rules, observe)
    encoding = spec.options.get("encoding", "counts")
    one_of("encoding", encoding, "counts", "planes")
    return model_fit.on_encoding(model, name, rules, encoding)


def outputs(spec: Spec, default: Outputs = "logits") -> Outputs:
    given = spec.options.get("outputs", default)
    one_of("outputs", given, "logits", "q", "value")
    return cast(Outputs, given)


def unit(spec: Spec, stated: Reward | None) -> ValueUnit | None:
    """What its values mean. The option wins over what the model's file has `stated`."""
    if "reward" not in spec.options:
        return stated
    one_of("reward", spec.options["reward"], "win", "margin", "probability")
    return cast(ValueUnit, spec.options["reward"])


def network_of(
    model: ForeignModel,
    name: str,
    spec: Spec,
    rules: Rules,
    observe: Observe | None,
    stated_reward: Reward | None = None,
) -> ForeignNetwork:
    how = fit(model, name, spec, rules, observe)
    return ForeignNetwork(model, name, rules, how, outputs(spec), unit(spec, stated_reward))


def hidden_inputs(spec: Spec) -> str:
    """Why the spec and its files may not decide its play, or nothing."""
    for option in ("network", "observe"):
        if option in spec.options:
            return f"the code that {option}= names may read anything"
    return ""
