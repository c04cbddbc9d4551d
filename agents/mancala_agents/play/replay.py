"""Watching a recorded game."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from PIL.Image import Image

from mancala_agents.play.story import Story, bin_at, forfeits, tell, why_unfinished
from mancala_agents.storage.files import GIF_COMMENT, atomic_write
from mancala_agents.storage.records import GameRecord
from mancala_agents.terminal.printing import say, show_board
from mancala_env.game.state import PLAYER_NAMES, State
from mancala_env.game.trace import Hand
from mancala_env.render.picture import draw

_MILLISECONDS_A_MOVE, _MILLISECONDS_A_RELAY, _MILLISECONDS_AT_THE_END = 800, 400, 3000
_MOST_RELAYS = 8  # Drawn for one move: its first ones, and its last.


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
        for sentence in forfeits(game):
            say(sentence)
        if not game.result()["finished"]:
            say(why_unfinished(game))


def _pauses(before: State, story: Story) -> list[tuple[State, int, str]]:
    """In a move with relays: the board, the bin and a caption, before each lift and the capture."""
    lifts = sum(each.kind == "lift" for each in story.events)
    hand, name, pauses, lifted = Hand(before.board), PLAYER_NAMES[before.player], [], 0
    for event in story.events if lifts > 1 else ():
        shown = (
            State(before.rules, hand.board, before.player),
            bin_at(before.rules.pits, event.place),
        )
        if event.kind == "lift":
            if lifted < _MOST_RELAYS or lifted == lifts - 1:
                what = f"relays, {lifted} of {lifts - 1}" if lifted else "sows"
                pauses.append((*shown, f"{name} {what}"))
            lifted += 1
        elif event.kind == "capture" and all(each.kind != "capture" for each in hand.events[-1:]):
            pauses.append((*shown, f"{name} captures"))
        hand.act(event)
    return pauses


def write_gif(game: GameRecord, path: Path) -> None:
    stories = list(map(tell, game.states(), game.moves))
    pauses = list(map(_pauses, game.states(), stories))

    at_fault = " and ".join(f"{PLAYER_NAMES[each.seat]} forfeits" for each in game.forfeits)

    def pictures() -> Iterator[Image]:
        state, last_bin = game.start, 0
        for story, within in zip(stories, pauses, strict=True):
            yield draw(state, last_bin)
            yield from (draw(*each, ring_means="at") for each in within)
            state, last_bin = story.after, story.bin
        yield draw(state, last_bin, at_fault or None)

    rest, durations = pictures(), []
    for within in pauses:
        durations += [_MILLISECONDS_A_MOVE, *[_MILLISECONDS_A_RELAY] * len(within)]
    durations.append(_MILLISECONDS_AT_THE_END)
    with atomic_write(path) as file:
        next(rest).save(
            file,
            "GIF",
            save_all=True,
            append_images=rest,
            duration=durations,
            loop=0,
            comment=GIF_COMMENT,
        )
