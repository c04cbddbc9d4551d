"""Makes a repaired network again, in a clone: `python benchmarks/repair_shipped.py NAME`.

NAME is a file of weights, such as pretrained-3-to-6-stones. That file, as it was before its repair,
goes through the config NAME-tutor if there is one, and then through NAME-repair. The proved network
takes its place, in float16.
"""

import sys
from dataclasses import replace
from pathlib import Path

from mancala_agents.network import checkpoint, unrepaired
from mancala_agents.network.checkpoint import Checkpoint
from mancala_training import Run, train
from mancala_training.config.yaml_files import read_config

WEIGHTS = Path("agents/mancala_agents/weights")


def train_from(network: Checkpoint, config: str) -> Run:
    start = Path(read_config(config).start_from)
    start.parent.mkdir(exist_ok=True)
    network.save(start, half=True)  # Rounding after the proof could undo it.
    return train(config)


if __name__ == "__main__":
    (name,) = sys.argv[1:]
    path, config = WEIGHTS / f"{name}.safetensors", f"{name}-repair"
    network = before = unrepaired.load(path) or checkpoint.load(path)
    if Path(f"configs/{name}-tutor.yaml").exists():
        network = checkpoint.load(train_from(before, f"{name}-tutor").last)
    run = train_from(network, config)
    if not run.metrics[-1]["proved"]:
        sys.exit(f"{run.folder} is not proved, so {path} stays as it is")
    replace(checkpoint.load(run.best), config=read_config(config).resolved()).save(path, half=True)
    unrepaired.save(path, before)
