from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def replay(
    file: Annotated[Path, Argument(help="Games saved with --record, or a FILE.ogn.")],
    game: Annotated[int, Option(metavar="N", help="Which game of the file, from 1.")] = 1,
    gif: Annotated[Path | None, Option(metavar="FILE", help="Draw the game instead.")] = None,
    ogn: Annotated[
        Path | None, Option(metavar="FILE.ogn", help="Save an Oware game for Aualé instead.")
    ] = None,
) -> None:
    """Step through a saved game, draw it as a GIF, or save it as OGN."""
    from mancala_agents.play.replay import step_through, write_gif
    from mancala_agents.storage import files, ogn_files, records
    from mancala_agents.terminal.printing import say
    from mancala_env.game.ogn import is_ogn

    if gif:
        gif = files.checked_output(gif, files.GIF, [file, ogn])
    read_one = ogn_files.read_one if is_ogn(file) else records.read_one
    chosen, total = read_one(files.user_path(file), game)
    say(f"Game {game} of {total}: {chosen.players[0]} (A) against {chosen.players[1]} (B)")
    if ogn:
        ogn_files.write(ogn, chosen, file)
        say(f"Wrote {ogn}")
    if gif:
        write_gif(chosen, gif)
        say(f"Wrote {gif}")
    if not (gif or ogn):
        step_through(chosen)
