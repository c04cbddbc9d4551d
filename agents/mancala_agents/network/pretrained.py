"""The networks that ship in the package."""

from pathlib import Path

from mancala_agents.network import checkpoint
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules

_FOLDER = Path(__file__).parent.parent / "weights"
_NAMES = {
    Rules(stones=4): "pretrained",
    Rules(stones=3): "pretrained-other-stones",
    Rules(stones=5): "pretrained-other-stones",
    Rules(stones=6): "pretrained-other-stones",
    Rules(empty_capture=False): "pretrained-no-empty-capture",
}


def exists(rules: Rules) -> bool:
    return rules in _NAMES


def load(rules: Rules) -> checkpoint.Checkpoint:
    if not exists(rules):
        raise InputError(
            f"there is no pretrained network for {rules}. There is one for each of: "
            f"{'; '.join(sorted(map(str, _NAMES)))}. "
            f"Train your own with `mancala train alphazero --rules {rules}`."
        )
    return checkpoint.load(_FOLDER / f"{_NAMES[rules]}.safetensors")


def nearest(rules: Rules) -> checkpoint.Checkpoint:
    """A network to start training from: the one for these rules, or else the standard one."""
    return load(rules if exists(rules) else Rules())
