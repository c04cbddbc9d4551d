"""The networks that ship in the package."""

from pathlib import Path

from mancala_agents.network import checkpoint, tensor_files, unrepaired
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules

_FOLDER = Path(__file__).parent.parent / "weights"
_VARIATIONS = {
    "capturer_stays=true": "pretrained-capturer-stays",
    "leftovers=finisher": "pretrained-finisher",
    "free_turns=false": "pretrained-no-free-turns",
    "sow_store=false": "pretrained-no-sown-store",
}
NAMES = {
    **{Rules(stones=stones): "pretrained-3-to-6-stones" for stones in (4, 3, 5, 6)},
    Rules(empty_capture=False): "pretrained-no-empty-capture",
    **{
        Rules.parse(f"stones={stones},{option}"): name
        for option, name in _VARIATIONS.items()
        for stones in (4, 3)
    },
    Rules(7, 7): "pretrained-7x7",
    Rules(7, 7, empty_capture=False): "pretrained-7x7-no-empty-capture",
    **{
        Rules.parse(game): f"pretrained-{game}"
        for game in ("oware", "awari", "congkak", "avalanche")
    },
}
"""Each is the name of a file of weights, and of the config that made it.

The file `pretrained` plays no game itself. Most of those configs start from it.
"""


def exists(rules: Rules) -> bool:
    return rules in NAMES


def load(rules: Rules) -> checkpoint.Checkpoint:
    if not exists(rules):
        raise InputError(
            f"there is no pretrained network for {rules}; docs/strength.md lists those that ship. "
            f"Use the agent master, or train one with `mancala train alphazero --rules {rules}`."
        )
    return checkpoint.load(_FOLDER / f"{NAMES[rules]}.safetensors")


def with_digest(beginning: str) -> checkpoint.Checkpoint | None:
    """The shipped network whose weights have such a digest, or had it before their repair."""
    for path in sorted(_FOLDER.glob("pretrained*.safetensors")):
        found = unrepaired.load(path) or checkpoint.load(path)
        if tensor_files.digest(found.network.weights).startswith(beginning):
            return found
    return None


def nearest(rules: Rules) -> checkpoint.Checkpoint:
    """A network to start training from: the one for these rules, or else the standard one."""
    return load(rules if exists(rules) else Rules())
