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
    from mancala_agents.printing import say
    from mancala_agents.storage import files, records
    from mancala_env.errors import InputError

    if gif:
        files.checked_output(gif, files.GIF, [file])
    games = records.read(file)
    if not 1 <= game <= len(games):
        raise InputError(f"there is no game {game} in {file}, which holds {len(games)}")
    chosen = games[game - 1]
    say(f"Game {game} of {len(games)}: {chosen.players[0]} (A) against {chosen.players[1]} (B)")
    if gif:
        write_gif(chosen, gif)
        say(f"Wrote {gif}")
    else:
        step_through(chosen)
