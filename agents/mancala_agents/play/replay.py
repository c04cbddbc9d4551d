"""Watching a recorded game."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from PIL.Image import Image

from mancala_agents.play.places import bin_at
from mancala_agents.play.story import Story, forfeits, tell, why_unfinished
from mancala_agents.storage.files import GIF_COMMENT, atomic_write
from mancala_agents.storage.records import GameRecord
from mancala_agents.terminal.printing import say, show_board
from mancala_env.game.state import PLAYER_NAMES, State
from mancala_env.game.trace import Hand
from mancala_env.render.picture import draw

_MILLISECONDS_A_MOVE = 800
_MILLISECONDS_A_RELAY = 400
_MILLISECONDS_AT_THE_END = 3000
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


class _RelayFrame(NamedTuple):
    """A picture from the middle of a move."""

    state: State
    bin: int
    caption: str


def _relay_frames(before: State, story: Story) -> list[_RelayFrame]:
    """The board before each lift, and before the capture. A move with no relay has none."""
    relays = sum(event.kind == "lift" for event in story.events) - 1
    if relays < 1:
        return []
    name = PLAYER_NAMES[before.player]
    hand = Hand(before.board)
    frames = []
    lifts = 0
    previous_kind = None
    for event in story.events:
        caption = None
        if event.kind == "lift":
            if lifts == 0:
                caption = f"{name} sows"
            elif lifts < _MOST_RELAYS or lifts == relays:
                caption = f"{name} relays, {lifts} of {relays}"
            lifts += 1
        elif event.kind == "capture" and previous_kind != "capture":
            caption = f"{name} captures"
        if caption:
            state = State(before.rules, hand.board, before.player)
            frames.append(_RelayFrame(state, bin_at(before.rules.pits, event.place), caption))
        hand.act(event)
        previous_kind = event.kind
    return frames


def write_gif(game: GameRecord, path: Path) -> None:
    stories = list(map(tell, game.states(), game.moves))
    frames_of_moves = list(map(_relay_frames, game.states(), stories))
    at_fault = " and ".join(f"{PLAYER_NAMES[each.seat]} forfeits" for each in game.forfeits)

    def draw_all() -> Iterator[Image]:
        state = game.start
        last_bin = 0
        for story, frames in zip(stories, frames_of_moves, strict=True):
            yield draw(state, last_bin)
            for frame in frames:
                yield draw(frame.state, frame.bin, frame.caption, ring_means="at")
            state = story.after
            last_bin = story.bin
        yield draw(state, last_bin, at_fault or None)

    durations = []
    for frames in frames_of_moves:
        durations.append(_MILLISECONDS_A_MOVE)
        durations += [_MILLISECONDS_A_RELAY] * len(frames)
    durations.append(_MILLISECONDS_AT_THE_END)
    pictures = draw_all()
    with atomic_write(path) as file:
        next(pictures).save(
            file,
            "GIF",
            save_all=True,
            append_images=pictures,
            duration=durations,
            loop=0,
            comment=GIF_COMMENT,
        )
