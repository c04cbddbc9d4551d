"""What Gymnasium's registry calls: the environments, with opponents named by spec.

Stored environment specs, such as Minari's, name this module, so it stays where it is.
"""

from typing import Any

from gymnasium.vector import AutoresetMode

from mancala_agents.evaluation.regret import Regret
from mancala_agents.players import live_models
from mancala_agents.players.info import rules_for
from mancala_agents.players.specs import AgentLike, agent_and_name, read
from mancala_env.envs.gym_env import METADATA, MancalaEnv
from mancala_env.envs.one_seat import Cost
from mancala_env.envs.opponents import ChosenOpponents
from mancala_env.envs.options import Options, Seat
from mancala_env.envs.text_env import MancalaTextEnv
from mancala_env.envs.vector_env import MancalaVectorEnv
from mancala_env.errors import InputError, one_of
from mancala_env.game.state import State


def read_options(opponent: AgentLike, options: dict[str, Any]) -> tuple[Options, Cost | None]:
    """With no `rules`, an opponent that knows its own supplies them."""
    given = options | {"rules": rules_for([read(opponent)], options.get("rules"))}
    one_of("reward", given.get("reward", "win"), "win", "margin", "regret")
    if given.get("reward") != "regret":
        return Options.read(given, on_illegal="forfeit"), None
    # The environments know nothing of the solver. To them, regret is a cost of each move.
    checked = Options.read(given | {"reward": "margin"}, on_illegal="forfeit")
    starts = checked.starts or [State.initial(checked.rules)]
    return checked, Regret(checked.rules, starts)


def make_env(opponent: AgentLike = "random", seat: Seat = "random", **options: Any) -> MancalaEnv:
    checked, cost = read_options(opponent, options)
    if live_models.is_model(opponent):  # Gymnasium copies its arguments, and a model may refuse.
        opponent, _ = agent_and_name(opponent, checked.rules)
    return MancalaEnv(
        ChosenOpponents(1, opponent, checked.rules, agent_and_name), seat, checked, cost
    )


def make_text_env(
    opponent: AgentLike = "random", seat: Seat = "random", **options: Any
) -> MancalaTextEnv:
    if "encoding" in options:
        raise InputError("the text environment has no encoding: its observations are prompts")
    return MancalaTextEnv(make_env(opponent, seat, **options))


# `gymnasium.make` looks here for the render modes.
make_env.metadata = make_text_env.metadata = METADATA  # type: ignore[attr-defined]


def make_vector_env(
    num_envs: int = 1,
    opponent: AgentLike = "random",
    seat: Seat = "random",
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    max_episode_steps: int | None = None,
    **options: Any,
) -> MancalaVectorEnv:
    checked, cost = read_options(opponent, options)
    opponents = ChosenOpponents(num_envs, opponent, checked.rules, agent_and_name)
    return MancalaVectorEnv(
        num_envs, opponents, seat, checked, autoreset_mode, max_episode_steps, cost
    )
