"""Reading the run folders of earlier releases."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_agents.network import pretrained
from mancala_agents.network.checkpoint import Checkpoint
from mancala_agents.reports.tables import SCORE
from mancala_env.game.rules import Rules
from mancala_training.config.schema import Config
from mancala_training.learners.interface import Snapshot

# Version 1 stored each game as the bytes of this record.
_GAME_1 = np.dtype(
    [
        *((name, "<i8") for name in ("own", "other", "stream")),
        ("moves", "<i4"),
        *((name, "<i2") for name in ("paid", "own_store", "other_store")),
        *((name, "i1") for name in ("player", "status", "last_bin")),
    ],
    align=True,
)

# How the digests begin of the networks that `pretrained` stood for before runs kept a copy.
_STAGED, _UNSTAGED = "acc732104d6e", "d618215c410d"
_VARIANTS = {
    "55b21aabab5d": ["capturer_stays=true", "capturer_stays=true,stones=3"],
    "086bb883d746": ["leftovers=finisher", "leftovers=finisher,stones=3"],
    "98ac3d0f3876": ["free_turns=false", "free_turns=false,stones=3"],
    "0fb37f47cc79": ["sow_store=false", "sow_store=false,stones=3"],
    "e29ec7482303": ["empty_capture=false"],
    "496cd5cc611c": ["pits=7,stones=7"],
    "3bb0503ada9b": ["pits=7,stones=7,empty_capture=false"],
    "62e6591e5c93": ["oware"],
    "a17f819b1263": ["awari"],
}


def released_pretrained(saved: Config) -> Checkpoint | None:
    """The start of a run that kept no copy of it, if that network still ships."""
    by_rules = {Rules.parse(text): digest for digest, texts in _VARIANTS.items() for text in texts}
    standard = _STAGED if saved.network.stages else _UNSTAGED
    return pretrained.with_digest(by_rules.get(saved.rules, standard))


def to_newest(snapshot: Snapshot, version: int) -> Snapshot:
    for step in (_from_version_1, _from_version_2, _from_version_3, _from_version_4)[version - 1 :]:
        step(snapshot)
    return snapshot


def best_of_first_release(rows: Sequence[dict[str, float]]) -> dict[str, float]:
    """Its best checkpoint was the latest with the least regret, or else the highest total score."""

    def merit(row: dict[str, float]) -> float:
        if "regret" in row:
            return -row["regret"]
        return sum(value for key, value in row.items() if key.startswith(SCORE))

    return max(reversed(rows), key=merit)


def _from_version_1(snapshot: Snapshot) -> None:
    learner = snapshot["learner"]
    if "env" in learner:  # PPO.
        learner["env"]["games"] = _named_fields(learner["env"]["games"])
    else:
        learner["games"] = {key: _named_fields(raw) for key, raw in learner["games"].items()}


def _from_version_2(snapshot: Snapshot) -> None:
    """The generators move from PPO to the run, and the replay buffer gets its empty stores."""
    learner, rows = snapshot["learner"], snapshot["rows"]
    snapshot["best_row"] = best_of_first_release(rows)
    snapshot["generators"] = {}
    learner["head_start"] = 0
    if "env" in learner:  # PPO.
        snapshot["generators"] = {name: learner.pop(f"{name}_rng") for name in ("torch", "numpy")}
        snapshot["steps"] = learner["steps"]
    else:
        replay = learner["replay"]
        pits = replay["counts"].shape[1] // 2
        replay["boards"] = np.insert(replay.pop("counts"), [pits, 2 * pits], 0, axis=1)
        snapshot["steps"] = replay["added"]


def _from_version_3(snapshot: Snapshot) -> None:
    """It noted nothing of its inputs. They are noted from now on."""
    snapshot |= {"digests": {}, "seen": np.empty(0, np.uint8), "trained_on": np.empty(0, np.uint8)}
    if "muon" in (learner := snapshot["learner"]):  # `lookahead` had its own model and optimisers.
        pits = learner["games"]["boards"].shape[1] // 2 - 1
        learner |= {name: _unstacked(learner[name], pits) for name in ("model", "average")}
        # The new optimiser warms up, while the average keeps its length.
        learner |= {"optimiser": {}, "updates": 0, "head_start": learner["steps"]}


def _from_version_4(snapshot: Snapshot) -> None:
    """It did not keep its first network, so validation goes on without that opponent."""
    snapshot["start"] = None


def _unstacked(old: Snapshot, pits: int) -> Snapshot:
    """The blocks' layers were one array, and the heads another."""
    new: Snapshot = {}
    for part, layers in (("weight", old["matrices"]), ("bias", old["biases"])):
        heads = np.split(old[f"head.{part}"], [pits, pits + 1, 2 * pits + 1])[:3]
        named = dict(zip(("policy", "value", "action_values"), heads, strict=True))
        named |= {f"{('inner', 'outer')[n % 2]}.{n // 2}": each for n, each in enumerate(layers)}
        named["input"] = old[f"input.{part}"]
        new |= {f"{name}.{part}": array for name, array in named.items()}
    return new


def _named_fields(raw: NDArray[np.uint8]) -> dict[str, NDArray[Any]]:
    games = raw.view(_GAME_1)
    return {name: games[name] for name in _GAME_1.names or ()}
