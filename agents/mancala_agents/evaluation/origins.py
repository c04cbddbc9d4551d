"""Where an agent's network came from, for results to name."""

from mancala_agents.evaluation.results import Origin
from mancala_agents.network import checkpoint, pretrained
from mancala_agents.players.info import AgentInfo
from mancala_env.game.rules import Rules


def origin_of(agent: AgentInfo, rules: Rules) -> Origin | None:
    if agent.built_in == "pretrained":
        shipped = pretrained.file_for(rules)
        assert shipped  # The agent has been built, which refuses rules that have no network.
        return Origin(
            file="pretrained",
            run=None,
            steps=checkpoint.header(shipped).steps,
            rules=str(rules),
            algorithm=None,
            seed=None,
            options=_ways_to_play(agent),
        )
    if agent.checkpoint is None:
        return None
    file, run, header = agent.checkpoint
    return Origin(
        file=str(file),
        run=str(run) if run else None,
        steps=header.steps,
        rules=str(header.rules),
        algorithm=header.config.get("algorithm"),
        seed=header.config.get("seed"),
        options=_ways_to_play(agent),
    )


def _ways_to_play(agent: AgentInfo) -> dict[str, str]:
    """The options by which a network plays other moves than its favourites."""
    samples = float(agent.options.get("temperature", 0)) > 0
    if not (samples or _searches(agent) or _by_value(agent)):
        return {}
    return {key: value for key, value in agent.options.items() if key != "network"}


def agent_notes(name: str, agent: AgentInfo, rules: Rules) -> list[str]:
    """What a reader of its figures must know about the agent."""
    return _rule_notes(name, agent, rules) + _look_ahead_notes(name, agent, rules)


def _searches(agent: AgentInfo) -> bool:
    budgets = (agent.options.get(key, 0) for key in ("simulations", "nodes", "seconds"))
    return agent.built_in == "master" or any(map(float, budgets))


def _by_value(agent: AgentInfo) -> bool:
    return agent.options.get("outputs") == "value"


def _look_ahead_notes(name: str, agent: AgentInfo, rules: Rules) -> list[str]:
    """Such a network has an advantage over a bare policy, which its spec does not show."""
    if agent.built_in == "pretrained":
        looks_ahead = rules not in pretrained.RESIDUAL or _by_value(agent)
    else:
        looks_ahead = agent.looks_ahead
    if not looks_ahead or _searches(agent):
        return []
    return [f"{name} looks one move ahead: its network values the position after each legal move."]


def _rule_notes(name: str, agent: AgentInfo, rules: Rules) -> list[str]:
    if agent.rules in (None, rules):
        return []
    if agent.checkpoint and agent.checkpoint.header.trained_for(rules):
        return []
    return [
        f"{name} was made or trained under other rules, {agent.rules}. Here it plays under {rules}."
    ]
