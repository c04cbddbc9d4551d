"""The networks that ship in the package."""

from functools import cache
from pathlib import Path

from mancala_agents.network import checkpoint
from mancala_agents.network.checkpoint import Checkpoint
from mancala_agents.network.estimator import NO_WEIGHTS, Estimator
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules, as_rules, packed, rule_values

_FOLDER = Path(__file__).parent.parent / "weights"
RESIDUAL = {
    Rules(stones=3): "pretrained-3-to-6-stones",
    Rules(stones=4): "pretrained-3-to-6-stones",
    Rules(stones=5): "pretrained-3-to-6-stones",
    Rules(empty_capture=False): "pretrained-no-empty-capture",
    Rules(stones=3, capturer_stays=True): "pretrained-capturer-stays",
    Rules(stones=4, capturer_stays=True): "pretrained-capturer-stays",
    Rules(stones=3, leftovers="finisher"): "pretrained-finisher",
    Rules(stones=4, leftovers="finisher"): "pretrained-finisher",
}
"""The rules for which `pretrained` is a residual network. For all others it is an estimator."""


def file_for(rules: Rules) -> Path | None:
    if rules in RESIDUAL:
        return _FOLDER / f"{RESIDUAL[rules]}.safetensors"
    return estimator_file_for(rules)


def exists(rules: Rules) -> bool:
    return file_for(rules) is not None


def load(rules: Rules) -> Checkpoint:
    """The network of the agent `pretrained`."""
    file = file_for(rules)
    if file is None:
        raise InputError(
            f"there is no pretrained network for {rules}; docs/strength.md lists those that ship. "
            f"Use the agent master, or train one in half a minute: mancala train --rules {rules}"
        )
    return checkpoint.playing(checkpoint.load(file), rules)


@cache
def estimator_file_for(rules: Rules) -> Path | None:
    """An estimator serves any number of stones.

    It serves either value of `ends` too. That changes only the last moves, which it sees itself.
    """
    for path, variants in _estimator_variants().items():
        if _moves_of(rules) in map(_moves_of, variants):
            return path
    return None


def _moves_of(rules: Rules) -> object:
    """Equal for rules whose moves are the same, apart from how the game ends."""
    values = {name: value for name, value in rule_values(rules).items() if name != "ends"}
    return rules.game, packed(as_rules(values))


@cache
def _estimator_variants() -> dict[Path, tuple[Rules, ...]]:
    paths = sorted(_FOLDER.glob("estimator-*.safetensors"))
    return {path: checkpoint.header(path).variants for path in paths}


@cache
def estimator_for(rules: Rules) -> Estimator:
    """The one in `master`'s search and in the solver."""
    file = estimator_file_for(rules)
    if file is None:
        return NO_WEIGHTS
    estimator: Estimator = checkpoint.load(file).network.under(rules).estimator
    return estimator
