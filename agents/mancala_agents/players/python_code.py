"""A user's own Python as a player: `FILE.py`, or `python:MODULE.FACTORY`."""

from collections.abc import Callable
from contextlib import suppress

from mancala_agents.imports import user_code
from mancala_agents.players.info import Contents
from mancala_agents.players.spec_text import Spec
from mancala_agents.players.text_agent import TextAgent
from mancala_env.agent import Agent, can_play
from mancala_env.errors import AgentError, InputError
from mancala_env.game.rules import Rules
from mancala_env.pairs import parse_pairs


def factory_and_arguments(text: str) -> tuple[str, dict[str, str]]:
    target, _, arguments = text.partition(":")
    return target.strip(), parse_pairs(arguments)


def from_module(spec: Spec, rules: Rules) -> Agent:
    return _made_by(user_code.find(spec.target), spec, rules)


def read_file(spec: Spec) -> Contents:
    """None of it is run."""
    if not spec.path.is_file():
        raise InputError(f"there is no file {spec.path}")
    return Contents((spec.path,))


def from_file(spec: Spec, rules: Rules) -> Agent:
    module = user_code.run_file(spec.path)
    if hasattr(module, "make"):
        return _made_by(module.make, spec, rules)
    classes = {each for each in vars(module).values() if isinstance(each, type) and can_play(each)}
    classes = {each for each in classes if each.__module__ == module.__name__} or classes
    if len(classes) != 1:
        found = ", ".join(sorted(each.__name__ for each in classes)) or "none"
        raise AgentError(
            f"{spec.path} needs a function make(rules), or just one class with act or choose; "
            f"it has {found}"
        )
    (only,) = classes
    takes_rules = only.__init__ is not object.__init__  # type: ignore[misc]
    return _made_by(only if takes_rules else lambda _: only(), spec, rules)


def _made_by(factory: Callable[..., Agent], spec: Spec, rules: Rules) -> Agent:
    with user_code.blamed(f"agent {spec.text!r}"):
        agent = factory(rules, **spec.arguments())
    if not can_play(agent):
        raise AgentError(f"agent {spec.text!r} has neither act(boards, rng) nor choose(turn)")
    if isinstance(agent, TextAgent):
        return agent.under(rules)
    if not hasattr(agent, "rules"):
        with suppress(AttributeError):  # It may be frozen.
            agent.rules = rules  # type: ignore[attr-defined]
    return agent
