"""What an environment's `render` gives in each mode."""

import random
from typing import TypeAlias

import numpy as np
from gymnasium import logger
from numpy.typing import NDArray

from mancala_env.game.state import PLAYER_NAMES, State
from mancala_env.render.text import as_text

Frame: TypeAlias = str | NDArray[np.uint8] | None
FRAMES_PER_SECOND = 2


def render(mode: str | None, state: State, last_bin: int, forfeited: bool) -> Frame:
    note = f"{PLAYER_NAMES[state.player]} forfeits by an illegal move" if forfeited else None
    if mode == "rgb_array":
        from mancala_env.render.picture import draw

        return np.array(draw(state, last_bin, note))
    if mode == "ansi":
        return as_text(state, last_bin, note)
    if mode == "human":
        state_of_random = random.getstate()  # Importing rich draws from the user's generator.
        from rich import get_console
        from rich.text import Text

        random.setstate(state_of_random)
        get_console().print(Text.from_ansi(as_text(state, last_bin, note, colour=True)), "")
    else:
        logger.warn("render() needs a render_mode: 'ansi', 'human' or 'rgb_array'")
    return None
