"""The shipped networks as they were before their repair, from the bits that have changed.

Work that was stored with 0.1.0 may begin from them, and so does each repair when it is made again.
"""

import json
from pathlib import Path

import numpy as np

from mancala_agents.network import checkpoint
from mancala_agents.network.checkpoint import Checkpoint
from mancala_agents.network.forward import Network

_SUFFIX = ".unrepaired.npz"


def load(repaired: Path) -> Checkpoint | None:
    """None if that file was never repaired."""
    if not (path := repaired.with_suffix(_SUFFIX)).exists():
        return None
    now = checkpoint.load(repaired)
    with np.load(path) as stored:
        weights = {
            name: array.view("<u4") ^ stored[name].T.copy().view("<u4").reshape(array.shape)
            for name, array in now.network.weights.items()
        }
        config, steps = json.loads(stored["about"].tobytes())
    floats = {name: bits.view("<f4") for name, bits in weights.items()}
    return Checkpoint(Network(now.network.architecture, floats), now.rules, config, steps)


def save(repaired: Path, before: Checkpoint) -> None:
    """Each weight's changed bits, with their first bytes together and so on, which compresses."""
    changes = {
        name: (array.view("<u4") ^ before.network.weights[name].view("<u4")).view("u1")
        for name, array in checkpoint.load(repaired).network.weights.items()
    }
    planes = {name: bits.reshape(-1, 4).T.copy() for name, bits in changes.items()}
    about = np.frombuffer(json.dumps([before.config, before.steps]).encode(), np.uint8)
    np.savez_compressed(repaired.with_suffix(_SUFFIX), about=about, **planes)
