import sys
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from mancala_cli import options


def positions(
    out: Annotated[Path, Option(metavar="FILE", help="Written as it goes; run again to resume.")],
    count: Annotated[int, Option(metavar="N")] = 2000,
    exclude: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Leave out the positions in this set.")
    ] = None,
    memory_mb: options.Memory = 2048,
    cluster: options.Cluster = None,
    rules: options.RulesText = None,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Make a set of solved positions, for grading."""
    from mancala_agents.evaluation.sampling import make_positions
    from mancala_agents.printing import say
    from mancala_agents.storage.files import check_writable
    from mancala_cli import output
    from mancala_env.game.rules import as_rules
    from mancala_training.cluster import connected

    check_writable(out)
    try:
        with connected(cluster) as executor:
            made = make_positions(
                out,
                as_rules(rules),
                count,
                seed,
                exclude=exclude or (),
                memory_mb=memory_mb,
                executor=executor,
            )
    except KeyboardInterrupt:
        print("Stopped. Run the same command again to continue.", file=sys.stderr)
        raise Exit(130) from None
    total = len(made.positions)
    if json:
        output.print_json({"file": str(out), "rules": str(made.rules), "positions": total})
    else:
        say(f"{out} holds {total:,} solved positions for {made.rules}.")
