"""The learners, by the name that `algorithm` takes. A new one is a folder, and a line here."""

from pkgutil import resolve_name

from mancala_training.config.sections import LearnerConfig

_ENTRIES = {
    "ppo": "ppo.config:PPOConfig",
    "alphazero": "alphazero.config:AlphaZeroConfig",
    "tutored": "tutored.config:TutoredConfig",
    "lookahead": "lookahead.config:LookaheadConfig",
    "repair": "repair.config:RepairConfig",
    "estimator": "estimator.config:EstimatorConfig",
}
LEARNERS: dict[str, type[LearnerConfig]] = {
    name: resolve_name(f"mancala_training.learners.{entry}") for name, entry in _ENTRIES.items()
}
"""Each is the config's section of that name."""
