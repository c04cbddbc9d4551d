"""A game in the terminal."""

import signal
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

import numpy as np

from mancala_agents.play.menu import HINT_SECONDS, PERSON
from mancala_agents.play.story import refusals, tell, why_unfinished
from mancala_agents.search.analysis import Analyst
from mancala_agents.storage import ogn_files, records
from mancala_agents.terminal.printing import say, show_board
from mancala_env.agent import Mover
from mancala_env.envs.options import MAX_MOVES
from mancala_env.errors import InputError
from mancala_env.game.ogn import is_ogn
from mancala_env.game.state import PLAYER_NAMES, State, bin_number

_COLOURS = ("red", "blue")
_ENDING_SIGNALS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]


def play_game(
    start: State, seats: Sequence[Mover | None], rng: np.random.Generator, record: Path | None
) -> None:
    """A seat of None is a person's. An unfinished game is recorded too."""
    game = _TerminalGame(start, seats, rng)
    names = [seat.name if seat else PERSON for seat in seats]
    say(f"A (red): {names[0]}. B (blue): {names[1]}. Rules: {start.rules}.")
    say("Type a bin's number to sow from it, or hint, undo, redo or quit.")
    with ExitStack() as ending:
        is_playing = True

        def leave(*_: object) -> None:
            nonlocal is_playing
            if is_playing:  # A closing terminal may signal twice, and must not stop the saving.
                is_playing = False
                raise KeyboardInterrupt

        for number in _ENDING_SIGNALS:
            ending.callback(signal.signal, number, signal.signal(number, leave))
        try:
            with suppress(EOFError, KeyboardInterrupt):
                game.run()
        finally:
            is_playing = False
            _finish(records.GameRecord(start, (names[0], names[1]), tuple(game.moves)), record)


def _finish(game: records.GameRecord, record: Path | None) -> None:
    try:
        if not game.result()["finished"]:
            say()
            say(why_unfinished(game))
    finally:  # The terminal may be gone.
        if record and game.moves:
            _save(game, record)


def _save(game: records.GameRecord, path: Path) -> None:
    try:
        if is_ogn(path):
            ogn_files.append(path, game)
        else:
            records.append(path, [game])
    except (OSError, InputError):
        say(f"The game could not be saved to {path}. To keep it, put this line in a .jsonl file:")
        say(game.as_line().strip())
        raise
    say(f"Saved to {path}")


class _TerminalGame:
    def __init__(self, start: State, seats: Sequence[Mover | None], rng: np.random.Generator):
        self.states = [start]
        self.moves: list[int] = []
        self._undone: list[list[int]] = []  # The moves that each undo took back.
        self._seats = seats
        self._rng = rng

    @cached_property
    def _analyst(self) -> Analyst:
        return Analyst(self.states[0].rules)

    def run(self) -> None:
        self._show()
        while not self.states[-1].is_over and len(self.moves) < MAX_MOVES:
            state = self.states[-1]
            agent = self._seats[state.player]
            if agent:
                self._play(agent.choose(self.states[0], self.moves, self._rng))
                continue
            bins = {str(_bin(state, action)): action for action in state.legal_actions()}
            typed = input(f"{PLAYER_NAMES[state.player]}, your move ({' '.join(bins)}): ")
            word = typed.strip().lower().removeprefix("bin").strip()
            if word in bins:
                self._play(bins[word])
            elif word in ("q", "quit", "exit"):
                return
            elif word in ("u", "undo"):
                self._undo()
            elif word in ("r", "redo"):
                self._redo()
            elif word in ("h", "hint"):
                self._hint(state)
            else:
                causes = {str(_bin(state, action)): why for action, why in refusals(state).items()}
                cause = causes.get(word, f"{typed!r} is not a bin of yours.")
                say(f"{cause} Type one of {', '.join(bins)}, or hint, undo, redo or quit.")

    def _show(self) -> None:
        last_bin = _bin(self.states[-2], self.moves[-1]) if self.moves else 0
        show_board(self.states[-1], last_bin)

    def _play(self, action: int) -> None:
        state = self.states[-1]
        story = tell(state, action)
        self.states.append(story.after)
        self.moves.append(action)
        self._undone.clear()
        say(" ".join(story.sentences()), _COLOURS[state.player])
        self._show()

    def _undo(self) -> None:
        """Take back a person's last move, and the replies to it."""
        movers = [self._seats[state.player] for state in self.states[:-1]]
        by_people = [index for index, agent in enumerate(movers) if agent is None]
        if not by_people:
            say("There is no move of yours to undo.")
            return
        kept = by_people[-1]
        self._undone.append(self.moves[kept:])
        del self.moves[kept:]
        del self.states[kept + 1 :]
        say("Undone.")
        self._show()

    def _redo(self) -> None:
        if not self._undone:
            say("There is nothing to redo.")
            return
        for action in self._undone.pop():
            self.states.append(self.states[-1].play(action))
            self.moves.append(action)
        say("Redone.")
        self._show()

    def _hint(self, state: State) -> None:
        found = self._analyst.analyse(state, HINT_SECONDS, every_move=True)
        margins = [f"bin {_bin(state, action)}: {value}" for action, value in found.moves.items()]
        say(f"Hint: play bin {_bin(state, found.choice)}. Final margins: {', '.join(margins)}.")


def _bin(state: State, action: int) -> int:
    return bin_number(state.rules.pits, state.player, action)
