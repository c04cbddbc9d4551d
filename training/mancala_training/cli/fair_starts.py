from itertools import islice
from typing import Annotated

from typer import Option

from mancala_training.cli import options


def fair_starts(
    count: Annotated[
        int | None, Option(min=1, max=10**9, metavar="N", help="Stop after N. Default: find all.")
    ] = None,
    memory_mb: options.Memory = 2048,
    rules: options.RulesText = None,
) -> None:
    """Print starts that are draws under perfect play, as a file for --starts.

    Each is the usual start with one or two stones moved.
    """
    from mancala_agents.tasks.fair_starts import fair_starts as find
    from mancala_env.game.rules import as_rules

    chosen = as_rules(rules)
    found = find(chosen, memory_mb)
    print(f"# Draws under perfect play, with the rules {chosen}")
    for state in islice(found, count):
        print(state, flush=True)
