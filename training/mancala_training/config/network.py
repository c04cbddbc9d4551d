"""The section `network` of a config."""

from typing import Annotated, Any, Self, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field

from mancala_agents.network.estimator_network import EstimatorArchitecture
from mancala_agents.network.forward import Architecture, Reward, checked_stages
from mancala_agents.network.integer_pass import MOST_GATES
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules, has_wide_sides, total_stones
from mancala_training.config.sections import NetworkKind, Section, Whole, Wholes, lower_case

AnyArchitecture: TypeAlias = Architecture | EstimatorArchitecture

_ESTIMATOR_WIDTH, _ESTIMATOR_HIDDEN = 256, 32
_ESTIMATOR_STAGES = (0.3, 0.42, 0.54, 0.67, 0.8)  # As shares of all the stones.


def _stages(limits: list[int]) -> list[int]:
    return list(checked_stages(limits))


class NetworkConfig(Section):
    kind: Annotated[NetworkKind, BeforeValidator(lower_case)] = "residual"
    width: Whole = Field(default=256, ge=4, le=4096)
    blocks: Whole = Field(default=3, ge=0, le=32)
    stages: Annotated[Wholes, AfterValidator(_stages)] = Field(default=[])
    factory: str | None = None

    def with_defaults(self, usual_kind: NetworkKind, rules: Rules) -> Self:
        """With the defaults that follow the learner and the board. They count as not given."""
        defaults: dict[str, Any] = {"kind": usual_kind}
        given = self.model_dump(exclude_unset=True)
        if given.get("kind", usual_kind) == "estimator":
            limits = {round(share * total_stones(rules)) for share in _ESTIMATOR_STAGES}
            defaults["stages"] = sorted(limit for limit in limits if limit >= 2)
            defaults["width"] = _ESTIMATOR_WIDTH
        return self.model_construct(self.model_fields_set, **(defaults | given))

    def check(self, reward: Reward) -> None:
        if self.kind != "estimator" or self.factory:
            return
        if reward == "win":
            raise InputError(
                "an estimator does not see the stores, so it learns only the margin. For "
                "`reward: win`, train a residual network, as `mancala train alphazero` does"
            )
        if self.width > MOST_GATES:
            raise InputError(f"an estimator's network.width may be at most {MOST_GATES}")

    def architecture(self, rules: Rules, reward: Reward, variants: int) -> AnyArchitecture:
        stages = tuple(self.stages)
        if self.kind == "estimator":
            return EstimatorArchitecture(
                rules.pits, self.width, _ESTIMATOR_HIDDEN, stages, variants, has_wide_sides(rules)
            )
        return Architecture(rules.pits, self.width, self.blocks, reward, stages)
