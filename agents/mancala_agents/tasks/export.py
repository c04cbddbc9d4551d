"""An agent's network as an ONNX file."""

import warnings
from pathlib import Path

import numpy as np

from mancala_agents import extras
from mancala_agents.arena.games import Entrant, self_play
from mancala_agents.network import checkpoint
from mancala_agents.network.export import as_onnx
from mancala_agents.network.foreign import ForeignNetwork
from mancala_agents.players import specs
from mancala_agents.players.info import rules_for
from mancala_agents.players.network_agent import NetworkAgent
from mancala_agents.players.scripted import RandomAgent
from mancala_agents.storage import files
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules, RulesLike
from mancala_env.game.state import State

_SAMPLE_GAMES = 8


def export(agent: str, out: files.PathLike, rules: RulesLike = None) -> tuple[Path, Rules]:
    """Returns the file, and the rules in its metadata."""
    extras.require("onnx")
    info = specs.read(agent)
    rules = rules_for([info], rules)
    path = files.checked_output(out, files.ONNX, info.files)
    if path.suffix.lower() != ".onnx":
        raise InputError(f"the file's name must end in .onnx, unlike {path}")
    player = info.build(rules)
    if not isinstance(player, NetworkAgent) or isinstance(player.network, ForeignNetwork):
        raise InputError(
            f"{agent} has no network to export; name a checkpoint, a run folder or pretrained"
        )
    unused = sorted(info.options.keys() - {"network"})
    if unused:
        warnings.warn(f"only the network is exported, without {unused[0]}=", stacklevel=2)
    # The exported model is checked against the network on these boards.
    starts = [State.initial(rules)] * _SAMPLE_GAMES
    samples = self_play([Entrant("random", RandomAgent(rules))], starts, np.random.default_rng(0))
    data = as_onnx(player.network, rules, samples.boards, checkpoint.packed(player.seen))
    with files.atomic_write(path) as file:
        file.write(data)
    return path, rules
