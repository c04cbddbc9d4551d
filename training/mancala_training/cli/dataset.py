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
    starts: options.MatchStarts = None,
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
        made = stop.result
        stopped = True
    if json:
        output.print_json(asdict(made))
    else:
        wrote = (
            f"Wrote {made.file}: {made.positions:,} positions from {made.games:,} games of "
            f"{made.agent}, under the rules {made.rules}."
        )
        say(f"Stopped. {wrote}" if stopped else wrote)
        if made.solved is not None:
            exact = f"{made.solved:,} have exact values."
            if made.solved == made.positions:
                say(exact)
            elif stopped:
                say(f"{exact} The rest hold NaN.")
            else:
                say(f"{exact} The rest hold NaN; --max-stones reaches further.")
    if stopped:
        raise Exit(130)
