"""Thirty entrants that answer at once, in files of their own, with 20 games a pairing."""

import math
import tempfile
from pathlib import Path

from timing import timed

from mancala_agents import tournament

PLAYER = """
class Player:
    def choose(self, turn):
        return turn.rng.choice(turn.state.legal_actions())
"""

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"entrant_{number}.py") for number in range(30)]
        for file in files:
            file.write_text(PLAYER)
        seconds = timed(lambda: tournament(files, games=20, move_seconds=0.5))
    pairings = math.comb(len(files) + 1, 2)  # `random` joins them.
    print(f"{20 * pairings:,} games in {seconds:.0f} seconds")
