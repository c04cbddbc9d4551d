"""What Gymnasium's registry calls: the environments, with opponents named by spec."""

from typing import Any

from gymnasium.vector import AutoresetMode

from mancala_agents.players.specs import AgentLike, agent_and_name, rules_for
from mancala_env.envs.gym_env import METADATA, MancalaEnv
from mancala_env.envs.opponents import ChosenOpponents
from mancala_env.envs.options import Options, Seat
from mancala_env.envs.vector_env import MancalaVectorEnv


def read_options(opponent: AgentLike, options: dict[str, Any]) -> Options:
    """With no `rules`, an opponent that knows its own supplies them."""
    rules = rules_for([opponent], options.get("rules"))
    return Options.read(options | {"rules": rules}, on_illegal="forfeit")


def make_env(opponent: AgentLike = "random", seat: Seat = "random", **options: Any) -> MancalaEnv:
    checked = read_options(opponent, options)
    return MancalaEnv(ChosenOpponents(1, opponent, checked.rules, agent_and_name), seat, checked)


# `gymnasium.make` looks here for the render modes.
make_env.metadata = METADATA  # type: ignore[attr-defined]


def make_vector_env(
    num_envs: int = 1,
    opponent: AgentLike = "random",
    seat: Seat = "random",
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    max_episode_steps: int | None = None,
    **options: Any,
) -> MancalaVectorEnv:
    checked = read_options(opponent, options)
    opponents = ChosenOpponents(num_envs, opponent, checked.rules, agent_and_name)
    return MancalaVectorEnv(num_envs, opponents, seat, checked, autoreset_mode, max_episode_steps)
