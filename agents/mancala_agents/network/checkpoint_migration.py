"""Reading the checkpoints of earlier releases."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from mancala_agents.network.tensor_files import Arrays
from mancala_agents.storage import positions
from mancala_agents.storage.files import user_path
from mancala_agents.storage.positions import Pits
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules, as_rules, rule_values
from mancala_env.game.starts import as_starts
from mancala_env.pairs import parse_pairs

ESTIMATOR_FACTORY = "mancala_training.learners.estimator.model.Model"
"""Before version 4, an estimator was saved as a user's network with this factory."""


def newest_metadata(metadata: dict[str, str]) -> dict[str, str]:
    if metadata.get("factory") != ESTIMATOR_FACTORY:
        return metadata
    rules = rule_values(as_rules(metadata["rules"]))
    changes = json.loads(metadata["config"]).get("estimator", {}).get("variants", [])
    variants = [as_rules(rules | parse_pairs(each)) for each in ["", *changes]]
    return metadata | {"kind": "estimator", "variants": json.dumps(list(map(str, variants)))}


def without_spare_variants(weights: Arrays, variants: int) -> Arrays:
    """Before version 4, every estimator had room for eight."""
    return weights | {"variants": weights["variants"][:variants]}


def seen_before_version_3(
    config: dict[str, Any], rules: Rules, copy_of_starts: Path | None
) -> tuple[frozenset[Pits], frozenset[Pits]]:
    """What it was trained on and chosen by, as far as the files that it names still tell."""
    trained_on = chosen_by = frozenset[Pits]()
    starts = config.get("starts")
    if isinstance(starts, str) and copy_of_starts and copy_of_starts.is_file():
        starts = copy_of_starts
    with suppress(InputError, OSError):
        if starts and (isinstance(starts, list) or user_path(starts).is_file()):
            trained_on = positions.arrangements(as_starts(starts, rules))
    named = dict(config.get("evaluation", {})).get("positions")
    with suppress(InputError, OSError):
        if named and user_path(named).is_file():
            chosen_by = frozenset(positions.read(user_path(named), rules).arrangements)
    return trained_on, chosen_by
