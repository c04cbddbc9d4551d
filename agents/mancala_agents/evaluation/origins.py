"""Where an agent's network came from, for results to name."""

from mancala_agents.evaluation.results import Origin
from mancala_agents.network import pretrained
from mancala_agents.players.info import AgentInfo
from mancala_env.game.rules import Rules


def origin_of(agent: AgentInfo, rules: Rules) -> Origin | None:
    if agent.built_in == "pretrained":
        steps = pretrained.load(rules).steps
        return Origin("pretrained", None, steps, str(rules), None, None, _ways_to_play(agent))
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
    if not any(float(agent.options.get(key, 0)) for key in ("simulations", "temperature")):
        return {}
    return {key: value for key, value in agent.options.items() if key != "network"}


def rule_notes(name: str, agent: AgentInfo, rules: Rules) -> list[str]:
    if agent.rules in (None, rules):
        return []
    return [
        f"{name} was made or trained under other rules, {agent.rules}. Here it plays under {rules}."
    ]
