"""The agents of a contest: reading them as users give them, building them, and closing them."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from pathlib import Path
from typing import NamedTuple, TypeAlias, cast

from mancala_agents.arena.games import Entrant
from mancala_agents.players import live_models, specs
from mancala_agents.players.info import AgentInfo, Code
from mancala_agents.players.isolation import isolated, ready
from mancala_agents.players.specs import AgentLike
from mancala_env.agent import Agent, Mover, can_play, has_memory
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules

Agents: TypeAlias = AgentLike | Iterable[AgentLike] | Mapping[str, AgentLike]


class Named(NamedTuple):
    agent: AgentLike
    name: str | None = None  # None to go by its spec or its class.


def named(agents: Agents) -> list[Named]:
    """One agent, a list of them, or a mapping of names to them."""
    is_one = isinstance(agents, str | Path) or can_play(agents) or live_models.is_model(agents)
    if is_one or not isinstance(agents, Iterable):
        return [Named(cast(AgentLike, agents))]
    if isinstance(agents, Mapping):
        return [Named(agent, str(name)) for name, agent in agents.items()]
    return [Named(agent) for agent in agents]


def read_all(agents: Agents) -> list[AgentInfo]:
    return [specs.read(agent, name) for agent, name in named(agents)]


def read_one(agent: Agents) -> AgentInfo:
    given = named(agent)
    if len(given) != 1:
        raise InputError(f"expected one agent, not {len(given)}; `tournament` compares several")
    return specs.read(*given[0])


def entrants_of(
    agents: Iterable[AgentInfo], rules: Rules, apart: Container[int] | None = None
) -> list[Entrant]:
    """Build the agents, and number any that share a name.

    Those whose indices are in `apart` get processes of their own, and are built there on first
    need. Leave `apart` out for any use but matches: a program that plays only whole games is then
    refused.
    """
    entrants: list[Entrant] = []
    namesakes: Counter[str] = Counter()
    for place, info in enumerate(agents):
        namesakes[info.name] += 1
        if namesakes[info.name] > 1:
            info = specs.read(info, f"{info.name} #{namesakes[info.name]}")
        if apart is None:
            agent, _ = specs.agent_and_name(info, rules)
        else:
            agent = _for_a_match(info, rules, is_apart=place in apart)
        if has_memory(agent) and any(agent is each.agent for each in entrants):
            agent = deepcopy(agent)  # An object has one seat at a time.
        entrants.append(Entrant(info.name, agent))
    return entrants


def _for_a_match(info: AgentInfo, rules: Rules, *, is_apart: bool) -> Agent:
    if is_apart or info.code is Code.PROGRAM:
        agent = isolated(info, rules)
        if agent is not None:
            return cast(Agent, agent)
    # A match reports the time for a move, so compiling comes first.
    return ready(info, rules) if info.spec else info.build(rules)


@contextmanager
def closed_after(entrants: Sequence[Entrant], agents: Sequence[AgentInfo] = ()) -> Iterator[None]:
    """Close the players that we made. An object that one of `agents` gave is its owner's."""
    with ExitStack() as stack:
        for name, agent in entrants:
            if not any(agent is each.given for each in agents):
                stack.callback(Mover(agent, name).close)
        yield
