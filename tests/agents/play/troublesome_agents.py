import os
import time
from pathlib import Path


class Slow:
    """Thinks for ever about the start, and says which process it does that in."""

    def __init__(self, rules, note=None):
        self._rules, self._note = rules, note

    def act(self, boards, rng):
        if self._note:
            Path(self._note).write_text(str(os.getpid()))
        if self._note or boards[0, 0] == self._rules.stones:
            time.sleep(3600)
        return self._rules.action_masks(boards).argmax(axis=1)


class Broken:
    def __init__(self, rules):
        pass

    def act(self, boards, rng):
        os._exit(1)


class Diarist:
    """Writes down what it is told."""

    def __init__(self, rules, diary):
        self._diary = Path(diary)

    def _write(self, *words):
        with self._diary.open("a") as file:
            print(*words, file=file)

    def begin(self, start, seat):
        self._seat = seat
        self._write("begin", seat)

    def choose(self, turn):
        assert turn.state.player == self._seat
        self._write("choose", *turn.moves)
        return turn.state.legal_actions()[0]

    def close(self):
        self._write("close")
