import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Exit, Option

from mancala_training.cli import options

if TYPE_CHECKING:
    from mancala_agents.storage.positions import Use


def positions(
    out: Annotated[Path, Option(metavar="FILE", help="Written as it goes; run again to resume.")],
    count: Annotated[int, Option(metavar="N")] = 2000,
    max_stones: Annotated[
        int | None,
        Option(metavar="N", help="At most N stones in play. Default: what is quick for the rules."),
    ] = None,
    part: Annotated[
        str | None,
        Option(metavar="test|validation", help="Sets of the two parts never share a position."),
    ] = None,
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
    from mancala_agents.tasks.positions import make_positions
    from mancala_agents.terminal.printing import say
    from mancala_env.game.rules import as_rules
    from mancala_training.cli import output
    from mancala_training.cluster import connected

    try:
        with connected(cluster) as executor:
            made = make_positions(
                out,
                as_rules(rules),
                count,
                seed,
                max_stones=max_stones,
                part=cast("Use | None", part),
                exclude=exclude or (),
                memory_mb=memory_mb,
                executor=executor,
            )
    except KeyboardInterrupt:
        print("Stopped. Run the same command again to continue.", file=sys.stderr)
        raise Exit(130) from None
    total = len(made.positions)
    if json:
        found = {"file": str(out), "rules": str(made.rules), "positions": total}
        output.print_json(found | {"max_stones": made.max_stones})
    else:
        say(
            f"{out} holds {total:,} solved positions for {made.rules}, "
            f"with up to {made.max_stones} stones in play."
        )
