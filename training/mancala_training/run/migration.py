"""Reading the run folders of earlier releases."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mancala_agents.network.checkpoint_migration import without_spare_variants
from mancala_agents.reports.tables import SCORE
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


def to_newest(snapshot: Snapshot, version: int) -> Snapshot:
    steps = _from_version_1, _from_version_2, _from_version_3, _from_version_4
    for step in steps[version - 1 :]:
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
    learner = snapshot["learner"]
    snapshot["best_row"] = best_of_first_release(snapshot["rows"])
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
    learner = snapshot["learner"]
    if "muon" in learner:  # `lookahead` had its own model and optimisers.
        pits = learner["games"]["boards"].shape[1] // 2 - 1
        learner |= {name: _unstacked(learner[name], pits) for name in ("model", "average")}
        # The new optimiser warms up, while the average keeps its length.
        learner |= {"optimiser": {}, "updates": 0, "head_start": learner["steps"]}


def _from_version_4(snapshot: Snapshot) -> None:
    """It did not keep its first network, so validation goes on without that opponent."""
    snapshot["start"] = None
    config = snapshot.get("config", {})
    if config.get("algorithm") == "estimator":
        variants = 1 + len(config["estimator"]["variants"])
        snapshot["best"] = without_spare_variants(snapshot["best"], variants)
        snapshot["learner"] = _estimator_without_torch(snapshot["learner"], variants)


def _estimator_without_torch(old: Snapshot, variants: int) -> Snapshot:
    """Each weight was a sum of its own part and a shared one. The new optimiser warms up."""
    parts = old["weights"]
    weights = {name[len("own.") :]: parts[name] for name in parts if name.startswith("own.")}
    risen = parts["rises"].cumsum(axis=1)
    weights["rows"] = weights["rows"] + (risen - risen[:, 2:3]) / 2
    weights["variants"] = weights["variants"][:variants] + parts["bias"]
    for layer in range(3):
        weights[f"weights.{layer}"] = weights[f"weights.{layer}"] + parts[f"bases.{layer}"]
    return {
        "optimiser": {"weights": weights, "average": weights, "moments": {}, "updates": 0},
        "rng": np.random.default_rng(old["steps"]).bit_generator.state,
        "steps": old["steps"],
        "head_start": 0,
    }


def _unstacked(old: Snapshot, pits: int) -> Snapshot:
    """The blocks' layers were one array, and the heads another."""
    new: Snapshot = {}
    for part, layers in (("weight", old["matrices"]), ("bias", old["biases"])):
        heads = np.split(old[f"head.{part}"], [pits, pits + 1, 2 * pits + 1])[:3]
        named = dict(zip(("policy", "value", "action_values"), heads, strict=True))
        for block in range(len(layers) // 2):
            named[f"inner.{block}"] = layers[2 * block]
            named[f"outer.{block}"] = layers[2 * block + 1]
        named["input"] = old[f"input.{part}"]
        new |= {f"{name}.{part}": array for name, array in named.items()}
    return new


def _named_fields(raw: NDArray[np.uint8]) -> dict[str, NDArray[Any]]:
    games = raw.view(_GAME_1)
    return {name: games[name] for name in _GAME_1.names or ()}
