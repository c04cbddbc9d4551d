"""Watching a recorded game."""

import sys
from contextlib import suppress
from pathlib import Path

from mancala_agents.play.story import tell, why_unfinished
from mancala_agents.storage.files import GIF_COMMENT, atomic_write
from mancala_agents.storage.records import GameRecord
from mancala_agents.terminal.printing import say, show_board
from mancala_env.render.picture import draw

_MILLISECONDS_A_MOVE, _MILLISECONDS_AT_THE_END = 800, 3000


def step_through(game: GameRecord) -> None:
    """Wait for a key at each move, if somebody is there to press one."""
    stories = list(map(tell, game.states(), game.moves))
    shown = 0
    say(f"Rules: {game.start.rules}.")
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            if shown:
                story = stories[shown - 1]
                say(f"Move {shown} of {len(stories)}: {' '.join(story.sentences())}")
                show_board(story.after, story.bin)
            else:
                show_board(game.start)
            if shown == len(stories):
                break
            key = input("Enter: next, b: back, q: quit ").strip() if sys.stdin.isatty() else ""
            if key == "q":
                return
            shown = max(shown - 1, 0) if key == "b" else shown + 1
        if not game.result()["finished"]:
            say(why_unfinished(game))


def write_gif(game: GameRecord, path: Path) -> None:
    first = draw(game.start)
    rest = (draw(story.after, story.bin) for story in map(tell, game.states(), game.moves))
    durations = [_MILLISECONDS_A_MOVE] * len(game.moves) + [_MILLISECONDS_AT_THE_END]
    with atomic_write(path) as file:
        first.save(
            file,
            "GIF",
            save_all=True,
            append_images=rest,
            duration=durations,
            loop=0,
            comment=GIF_COMMENT,
        )
