"""A Stable-Baselines3 model or a torch module in the user's hands, with no file in between.

What plays is a copy, made when the agent is built. So playing changes nothing in the model, and
further training changes nothing in the agent.
"""

import inspect
import re
import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from mancala_agents.players import foreign_options, network_options
from mancala_agents.players.info import AgentInfo, Code
from mancala_agents.players.spec_text import Spec
from mancala_env.agent import Agent, has_memory
from mancala_env.errors import AgentError, InputError
from mancala_env.game.rules import Rules

_MODULE_OPTIONS = (*network_options.FOR_ANY_NETWORK, *foreign_options.OPTIONS)
SB3_OPTIONS = (*network_options.FOR_ANY_NETWORK, "observe", "reward", "key", "normalize", "check")
# The second parameter of an `act(state, epsilon)`, or of an activation function.
_NO_GENERATOR = re.compile("eps|mask|legal|determin|greedy|explor|inplace|slope|alpha")


def is_model(thing: object) -> bool:
    return _is_sb3(thing) or _is_instance(thing, "torch.nn", "Module")


def plays_by_itself(model: Any) -> bool:
    """Whether it has our `act` or `choose`. Many modules have an `act` with another meaning."""
    if has_memory(model):
        return True
    act = getattr(model, "act", None)
    if act is None or is_model(act):  # Such as nn.ReLU().
        return False
    try:
        _, second = inspect.signature(act).bind("boards", "rng").arguments
    except (TypeError, ValueError):
        return False
    return not _NO_GENERATOR.search(second)


def read(model: Any, options: Mapping[str, Any]) -> AgentInfo:
    name = type(model).__name__
    observe = options.get("observe") if callable(options.get("observe")) else None
    as_text = {
        option: str(value)
        for option, value in options.items()
        if value is not None and value is not observe
    }
    spec = Spec(name, target="", options=as_text)
    if _is_sb3(model):
        from mancala_agents.players import sb3

        spec.check_options(SB3_OPTIONS)
        rules = sb3.rules_of_live_model(model, observed=options.get("observe") is not None)
        build = sb3.from_live_model
    else:
        spec.check_options(_MODULE_OPTIONS)
        own_rules = getattr(model, "rules", None)
        rules = own_rules if isinstance(own_rules, Rules) else None
        build = _from_module
    return AgentInfo(
        name=name,
        given=model,
        code=Code.MODEL,
        build=partial(_with_advice, partial(build, model, spec, observe)),
        rules=rules,
        hidden_inputs="it is an object, and not a spec",
    )


def _from_module(model: Any, spec: Spec, observe: Callable[..., Any] | None, rules: Rules) -> Agent:
    from mancala_agents.network.torch_model import TorchModel, snapshot

    copy = TorchModel(snapshot(model))
    observer = foreign_options.observer(spec, observe)
    network = foreign_options.network_of(copy, spec.text, spec, rules, observer)
    return network_options.agent_for(network, spec, rules)


def _with_advice(build: Callable[[Rules], Agent], rules: Rules) -> Agent:
    """The messages name options as a spec has them, and here there is no spec."""
    try:
        return build(rules)
    except AgentError:
        raise
    except InputError as error:
        raise InputError(
            f"{str(error).rstrip('.')}. A model's options are keywords of make_agent(model, rules)"
        ) from error.__cause__


def _is_sb3(thing: object) -> bool:
    is_an_algorithm = _is_instance(thing, "stable_baselines3.common.base_class", "BaseAlgorithm")
    return is_an_algorithm or _is_instance(thing, "stable_baselines3.common.policies", "BasePolicy")


def _is_instance(thing: object, module: str, class_name: str) -> bool:
    """Without importing the library: whoever has such an object has imported it already."""
    return module in sys.modules and isinstance(thing, getattr(sys.modules[module], class_name))
