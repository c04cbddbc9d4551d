from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from mancala_training.cli import options


def dataset(
    out: Annotated[Path, Option(metavar="FILE.npz", help="The file to write.")],
    agent: Annotated[str, Option(metavar="SPEC", help="Plays both seats.")] = "alphabeta:depth=6",
    games: Annotated[int, Option(metavar="N", help="Distinct games.")] = 1000,
    solve: Annotated[
        bool, Option("--solve", help="Add each move's exact value, where the solver reaches.")
    ] = False,
    max_stones: Annotated[
        int | None,
        Option(metavar="N", help="Solve all with up to N stones in play, however long it takes."),
    ] = None,
    opening_moves: Annotated[
        int | None,
        Option(metavar="N", help="Random moves before each game. Default: 4, or 0 with --starts."),
    ] = None,
    starts: Annotated[
        Path | None, Option(metavar="FILE", help="Start the games from these positions.")
    ] = None,
    memory_mb: options.Memory = 2048,
    rules: options.RulesText = None,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Save an agent's games against itself as arrays, for learning from."""
    from mancala_agents.evaluation.results import Unfinished
    from mancala_agents.tasks.dataset import dataset
    from mancala_agents.terminal.printing import say
    from mancala_training.cli import output

    stopped = False
    try:
        with output.kept_clear():
            made = dataset(
                out,
                agent,
                games,
                rules=rules,
                seed=seed,
                opening_moves=opening_moves,
                starts=starts,
                solve=solve,
                max_stones=max_stones,
                memory_mb=memory_mb,
            )
    except Unfinished as stop:
        made, stopped = stop.result, True
    if json:
        output.print_json(asdict(made))
    else:
        say(
            f"{'Stopped. ' * stopped}Wrote {made.file}: {made.positions:,} positions from "
            f"{made.games:,} games of {made.agent}, under the rules {made.rules}."
        )
        if made.solved is not None:
            rest = " The rest hold NaN" + ("." if stopped else "; --max-stones reaches further.")
            say(f"{made.solved:,} have exact values.{rest * (made.solved < made.positions)}")
    if stopped:
        raise Exit(130)
