"""For docs/exploits.md: what each method does to a small network's holes."""

import tempfile
import warnings
from pathlib import Path

from mancala_agents import exploit
from mancala_training import train

QUERIES, SEEDS = 200_000, range(3)
COMMON = {"steps": 100_000, "threads": 1, "evaluation": {"games": 2, "against": "random"}}
FIRST = {"rules": "pits=4,stones=3", "network": {"width": 64, "blocks": 1}}


def measured(checkpoint: Path, record: Path | None = None) -> str:
    """Exploitability, with a star if the network wins every game as A."""
    found = exploit(checkpoint, queries=QUERIES, record=record)
    proof = found.seats[1].proof
    bound = "" if found.exact else "≥ "
    star = "*" if proof and proof.result == "win" else ""
    return f"{bound}{found.exploitability:g}{star}"


def methods(seed: int, folder: Path) -> dict[str, str]:
    def last(name: str, **config: object) -> Path:
        config = {"algorithm": "alphazero", "seed": seed} | COMMON | config
        return train(config, folder / name, grade=False, quiet=True).last

    start = last("start", **FIRST)
    holes = folder / "holes.jsonl"
    return {
        "the start": measured(start, holes),
        "training on": measured(last("on", start_from=start)),
        "`starts`": measured(last("starts", start_from=start, starts=holes)),
        "`starts`, `starts_share: 0.2`": measured(
            last("share", start_from=start, starts=holes, starts_share=0.2)
        ),
        "`repair`": measured(last("repair", start_from=start, algorithm="repair")),
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        columns = [methods(seed, Path(scratch, str(seed))) for seed in SEEDS]
    for name in columns[0]:
        print("|", " | ".join([name, *(column[name] for column in columns)]), "|")
