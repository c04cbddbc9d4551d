"""The validation that a run's config asks for."""

import warnings

from mancala_agents.storage.positions import Pits, PositionSet
from mancala_agents.tasks.validation import Validation
from mancala_training.config import digests
from mancala_training.config.inputs import Inputs
from mancala_training.config.schema import Config


def validation_for(config: Config, inputs: Inputs) -> Validation:
    opponents = [
        digest for name, digest in inputs.digests.items() if name.startswith("evaluation.against")
    ]
    return Validation(
        config.rules,
        _not_trained_on(inputs.validation, inputs.trained_on),
        inputs.benchmarks,
        games=config.evaluation.games,
        seed=config.seed,
        estimated=_not_trained_on(inputs.estimated_validation, inputs.trained_on),
        exploit_queries=config.evaluation.exploit or config.settings.EXPLOIT_QUERIES,
        opponents_digest=digests.of_text(" ".join(sorted(opponents)))[:8] if opponents else "",
    )


def _not_trained_on(solved: PositionSet | None, trained_on: frozenset[Pits]) -> PositionSet | None:
    if solved is None:
        return None
    kept = solved.without(trained_on)
    if left_out := len(solved.positions) - len(kept.positions):
        which = "estimated positions" if solved.estimated_by else "positions"
        message = (
            f"validation leaves out {left_out:,} of its {len(solved.positions):,} {which}, since "
            "training games begin from them"
        )
        if not kept.positions and not solved.estimated_by:
            message += ". Games pick the best checkpoint"
        warnings.warn(message, stacklevel=1)
    return kept if kept.positions else None
