"""The options that say how a network plays: alone, by sampling, or inside a search."""

from typing import cast

from mancala_agents.network.estimator import Estimator
from mancala_agents.network.estimator_network import EstimatorNetwork
from mancala_agents.network.foreign import ForeignNetwork
from mancala_agents.network.forward import Predictor
from mancala_agents.network.one_move_ahead import OneMoveAhead
from mancala_agents.players.estimator_search import MOST_NODES, TimedSearchAgent, with_fixed_nodes
from mancala_agents.players.network_agent import NetworkAgent
from mancala_agents.players.seated_agent import SeatedAgent
from mancala_agents.players.spec_text import Spec
from mancala_agents.search.graph_search import MAX_SIMULATIONS
from mancala_agents.storage.positions import Pits
from mancala_env.agent import Agent
from mancala_env.errors import InputError, one_of
from mancala_env.game.rules import Rules

FOR_ANY_NETWORK = ("simulations", "temperature", "endgames", "outputs")
OPTIONS = (*FOR_ANY_NETWORK, "nodes", "seconds")


def agent_for(
    network: Predictor, spec: Spec, rules: Rules, seen: frozenset[Pits] = frozenset()
) -> Agent:
    if "nodes" in spec.options or "seconds" in spec.options:
        return _searching(estimator_in(network, spec), spec, rules, seen)
    outputs = spec.options.get("outputs", "logits")
    simulations = spec.whole("simulations", default=0, low=0, high=MAX_SIMULATIONS)
    if not isinstance(network, ForeignNetwork):
        one_of("outputs", outputs, "logits", "value")
    elif simulations:
        _check_for_a_search(network)
    takes_seats = isinstance(network, ForeignNetwork) and network.takes_seats
    if outputs == "value" and not isinstance(network, EstimatorNetwork):
        network = OneMoveAhead(network, rules)
    agent = NetworkAgent(
        network,
        rules,
        simulations=simulations,
        temperature=spec.number("temperature", default=0),
        endgames=spec.flag("endgames"),
        seen=seen,
    )
    return cast(Agent, SeatedAgent(agent)) if takes_seats else agent


def _check_for_a_search(network: ForeignNetwork) -> None:
    if not network.has_value:
        raise InputError(
            f"{network.name} gives logits but no value, so it cannot guide a search. "
            "If they are the values of the moves, add outputs=q to its options"
        )
    _ = network.reward  # This raises if the user must state it: now, and not at the first move.


def _searching(estimator: Estimator, spec: Spec, rules: Rules, seen: frozenset[Pits]) -> Agent:
    given = [name for name in OPTIONS if name in spec.options]
    if len(given) > 1:
        raise InputError(f"{spec.text!r} has both {given[0]} and {given[1]}; give only one of them")
    if "nodes" in spec.options:
        nodes = spec.whole("nodes", default=1, low=1, high=MOST_NODES)
        return with_fixed_nodes(rules, estimator, nodes, seen)
    seconds = spec.seconds()
    assert seconds
    return TimedSearchAgent(rules, estimator, seconds, seen)


def estimator_in(network: Predictor, spec: Spec) -> Estimator:
    if not isinstance(network, EstimatorNetwork):
        raise InputError(
            f"{spec.text!r} asks for master's search, which needs an estimator, and that network "
            "is of another kind. Search with simulations=N, or use the agent master"
        )
    return network.estimator
