"""Makes a repaired network again, in a clone: `python benchmarks/repair_shipped.py NAME`.

NAME is a file of weights, such as pretrained-3-to-6-stones. The config NAME-repair starts from that
file as it was before its repair, and the proved network takes its place, in float16.
"""

import sys
from dataclasses import replace
from pathlib import Path

from mancala_agents.network import checkpoint, unrepaired
from mancala_training import train
from mancala_training.config.yaml_files import read_config

WEIGHTS = Path("agents/mancala_agents/weights")


def ship(name: str, proved: Path, before: checkpoint.Checkpoint) -> None:
    path, config = WEIGHTS / f"{name}.safetensors", read_config(f"{name}-repair").resolved()
    replace(checkpoint.load(proved), config=config).save(path, half=True)
    unrepaired.save(path, before)


if __name__ == "__main__":
    (name,) = sys.argv[1:]
    path, start = WEIGHTS / f"{name}.safetensors", Path(read_config(f"{name}-repair").start_from)
    before = unrepaired.load(path) or checkpoint.load(path)
    start.parent.mkdir(exist_ok=True)
    before.save(start)
    run = train(f"{name}-repair")
    if not run.metrics[-1]["proved"]:
        sys.exit(f"{run.folder} is not proved, so {path} stays as it is")
    ship(name, run.best, before)
