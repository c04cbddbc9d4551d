"""Options that mean the same in every command that has them."""

import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Option

SPECS = (
    "random, greedy, heuristic, alphabeta:depth=6, mcts:simulations=1000, perfect, "
    "master:seconds=1, pretrained, a checkpoint, run folder or FILE.onnx (add :simulations=200 "
    "for search, :nodes=10000 for an estimator's, or :temperature=0.5 to sample), "
    "sb3:FILE, FILE.py, "
    "python:MODULE.FACTORY[:a=1,b=x], uci:COMMAND or manchester:COMMAND"
)
_SEED = Option("--seed", min=0, max=2**32 - 1, metavar="N", help="Seeds all that is random.")

RulesText = Annotated[
    str | None,
    Option("--rules", metavar="RULES", help="For example oware, or stones=3,free_turns=false."),
]
Seed = Annotated[int, _SEED]
OptionalSeed = Annotated[int | None, _SEED]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Override a config key, such as ppo.epochs=4."),
]
OpeningMoves = Annotated[
    int | None,
    Option(metavar="N", help="Random moves that start each game. Default: 3, or 0 with --starts."),
]
Starts = Annotated[
    Path | None,
    Option(metavar="FILE", help="Start the games from these positions, each from both seats."),
]
MatchStarts = Annotated[
    Path | None,
    Option(metavar="FILE|balanced", help="Start from these positions, or from near-even openings."),
]
MoveSeconds = Annotated[
    float | None, Option(metavar="S", help="The time for a move. A late one forfeits its game.")
]
Report = Annotated[Path | None, Option(metavar="FILE.html", help="Also write a one-page report.")]
Record = Annotated[Path | None, Option(metavar="FILE.jsonl", help="Append the games to this file.")]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run the jobs on this existing Dask scheduler.")
]
Memory = Annotated[
    int, Option(min=1, max=1 << 20, metavar="MB", help="Cap on the solver's tables.")
]


def say_written(json: bool, **files: Path | None) -> None:
    """Name the files that were written. With --json, standard output holds nothing else."""
    from mancala_agents.terminal.printing import printable

    lines = [printable(f"{kind}: {path}") for kind, path in files.items() if path]
    if lines:
        print("", *lines, sep="\n", file=sys.stderr if json else sys.stdout)


def with_home_expanded(command: Callable[..., None]) -> Callable[..., None]:
    """The command, with `~` expanded in each of its paths."""

    def expanded(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(expanded, value))
        if not isinstance(value, Path):
            return value
        from mancala_agents.storage.files import user_path  # Too slow for `engine`'s handshake.

        return user_path(value)

    @wraps(command)
    def run(**given: Any) -> None:
        command(**{name: expanded(value) for name, value in given.items()})

    return run
