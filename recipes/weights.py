"""Makes a shipped file of weights again, in a clone: `python recipes/weights.py NAME`.

NAME is the file's name, such as estimator-oware. Its recipe is NAME-repair.yaml if there is one,
and otherwise NAME.yaml. Where a recipe starts from the result of another, that one runs first.
"""

import sys
from dataclasses import replace
from pathlib import Path

from mancala_agents.network import checkpoint
from mancala_training import train
from mancala_training.config_files.yaml_files import read_config

RECIPES = Path("recipes")
WEIGHTS = Path("agents/mancala_agents/weights")


def make(recipe: Path, result: Path) -> None:
    config = read_config(recipe)
    if config.start_from is not None and not Path(config.start_from).exists():
        start = Path(config.start_from)
        make(RECIPES / f"{start.stem}.yaml", start)

    run = train(recipe)
    trained = run.last
    if config.algorithm == "repair":
        if not run.metrics[-1]["proved"]:
            sys.exit(f"{run.folder} is not proved, so {result} stays as it is")
        trained = run.best

    # The run's own config names files on this machine, so the file gets the recipe's.
    shipped = replace(checkpoint.load(trained), config=config.resolved())
    result.parent.mkdir(parents=True, exist_ok=True)
    shipped.save(result, half=True)


if __name__ == "__main__":
    (name,) = sys.argv[1:]
    recipe = RECIPES / f"{name}-repair.yaml"
    if not recipe.exists():
        recipe = RECIPES / f"{name}.yaml"
    make(recipe, WEIGHTS / f"{name}.safetensors")
