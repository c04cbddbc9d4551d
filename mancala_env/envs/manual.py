"""The part of `help()` that every environment shares."""

from inspect import cleandoc
from typing import TypeVar

_Documented = TypeVar("_Documented")

_SHARED = """
The game
    Two players sow stones around a board, and whoever stores more of them wins. In Kalah a player
    can earn several moves in a row, so turns do not alternate. `rules` chooses Kalah, Oware, Awari,
    Congkak, Avalanche, Toguz Kumalak or Bestemshe, the board's size and the variant.

Observation space
    The board from the observer's side: own pits in sowing order, own store, the opponent's pits,
    the opponent's store. As "counts" it is float32 (2 * pits + 2,). As "planes" each count is a
    one-hot row, in (2 * pits + 2, all the stones + 1). A tuzdyk reads -1, or as one more plane.

Action space
    Discrete(pits). Action i sows the mover's pit i. The action mask marks the legal actions.

Rewards
    "win" pays +1, 0 or -1 at the end, and 0 if the game is truncated. "margin" pays each change in
    the difference between the stores. A forfeit brings a game's total to the worst there is.

Options, with the default first
    rules           Kalah with 6 pits and 4 stones; a Rules, a mapping, or text like "oware"
    encoding        "counts" or "planes"
    reward          "win" or "margin"
    on_illegal      "forfeit", which loses the game, or "raise" (raw_env's and BatchEnv's default)
    first_player    0, 1 or "random"
    starts          None, a list of positions or a file of them; each new game draws one
    random_opening  0, or how many random moves begin each game
    max_moves       1000 moves by both players, after which a game is truncated
    render_mode     None, "ansi", "human" or "rgb_array"

    reset(options={"position": "4,4,4,4,4,4,0/4,4,4,4,4,4,0/A"}) begins one game from a position.
"""


def with_manual(thing: _Documented) -> _Documented:
    thing.__doc__ = f"{cleandoc(thing.__doc__ or '')}\n{_SHARED}"
    return thing
