from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def replay(
    file: Annotated[Path, Argument(help="Games saved with --record.")],
    game: Annotated[int, Option(metavar="N", help="Which game of the file, from 1.")] = 1,
    gif: Annotated[Path | None, Option(metavar="FILE", help="Draw the game instead.")] = None,
) -> None:
    """Step through a saved game, or draw it as a GIF."""
    from mancala_agents.play.replay import step_through, write_gif
    from mancala_agents.storage import files, records
    from mancala_agents.terminal.printing import say

    if gif:
        gif = files.checked_output(gif, files.GIF, [file])
    chosen, total = records.read_one(files.user_path(file), game)
    say(f"Game {game} of {total}: {chosen.players[0]} (A) against {chosen.players[1]} (B)")
    if gif:
        write_gif(chosen, gif)
        say(f"Wrote {gif}")
    else:
        step_through(chosen)
