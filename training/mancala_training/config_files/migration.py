"""Reading the configs that earlier releases stored in run folders and checkpoints."""

from typing import Any

from mancala_agents.network.checkpoint_migration import ESTIMATOR_FACTORY

_ESTIMATOR_NETWORK = {"kind": "estimator", "width": 128, "stages": [18, 25, 32, 40, 50]}
_ESTIMATOR_DEFAULTS = {
    "endgames": True,
    "depth": 2.25,
    "random_moves": 0.15,
    "return_share": 0.7,
    "batch_size": 3072,
    "reuse": 1.5,
    "learning_rate": 5e-3,
    "decay_steps": 20_000_000,
}
_EVALUATION_DEFAULTS = {"every": 500_000}


def to_newest(settings: dict[str, Any]) -> dict[str, Any]:
    """In 0.2, a factory named the estimator. It had one width, and its learner had its stages."""
    network = settings.get("network")
    if not isinstance(network, dict) or network.get("factory") != ESTIMATOR_FACTORY:
        return settings
    learner = settings.get("estimator") or {}
    evaluation = settings.get("evaluation") or {}
    if not (isinstance(learner, dict) and isinstance(evaluation, dict)):
        return settings  # Validation will say what is wrong with them.

    network = dict(_ESTIMATOR_NETWORK)
    learner = _ESTIMATOR_DEFAULTS | learner
    if "stages" in learner:
        network["stages"] = learner.pop("stages")
    evaluation = _EVALUATION_DEFAULTS | evaluation
    return settings | {"network": network, "estimator": learner, "evaluation": evaluation}
