"""Reading the sweep folders of earlier releases."""

import re
from pathlib import Path
from typing import Any

from mancala_agents.reports.history import no_gain
from mancala_env.game.starts import as_starts
from mancala_training.config import digests
from mancala_training.config.digests import Digests
from mancala_training.config.schema import Config
from mancala_training.run import folder as run_folder


def result_to_newest(result: dict[str, Any]) -> dict[str, Any]:
    """Version 1 kept only the means, so its runs cannot be compared in pairs."""
    if result["version"] == 1:
        # That claim came from two overlapping intervals, which can hide a real gain.
        result["notes"] = [each for each in result["notes"] if each != no_gain([result["agent"]])]
        if (result.get("origin") or {}).get("algorithm") == "estimator":
            result["notes"].append(
                f"{result['agent']} looks one move ahead. It is from release 0.2, whose learner "
                "had another optimiser than today's."
            )
        if result["grade"]:
            result["grade"]["regrets"] = None
        for match in result["matches"]:
            match["opening_scores"] = None
    return result


def digests_of_first_release(folder: Path, config: Config) -> Digests:
    """It noted none, but kept the starts."""
    if not (folder / run_folder.STARTS).exists():
        return {}
    return digests.of_starts(config, as_starts(folder / run_folder.STARTS, config.rules))


def settings_of_first_release(combination: Path) -> dict[str, str]:
    """It kept no index. The settings only label the results, and the folder is named after them."""
    return dict(re.findall(r"([\w.]+)=(.*?)(?=,[\w.]+=|$)", combination.name))
