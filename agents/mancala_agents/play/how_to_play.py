"""The rules in words, with the pits numbered as the board numbers them."""

import re

from mancala_env.game.rules import Rules, in_words
from mancala_env.game.state import PLAYER_NAMES, bin_number

_NUMBERED_PIT = re.compile(r"(?P<theirs>their |the opponent's )?\bpit (?P<number>\d+)")


def how_to_play(rules: Rules, seat: int) -> list[str]:
    """A game's own sentences count each row from 1. Here they name the bins that `seat` sees."""
    pits = rules.pits

    def as_bin(match: re.Match[str]) -> str:
        owner = 1 - seat if match["theirs"] else seat
        return f"bin {bin_number(pits, owner, int(match['number']) - 1)}"

    def row(owner: int) -> str:
        first = bin_number(pits, owner, 0)
        last = bin_number(pits, owner, pits - 1)
        return f"bin {first}" if pits == 1 else f"bins {first} to {last}"

    # Its first two sentences explain its own numbering, so ours take their place.
    _numbering, _facing, *play = in_words(rules)
    return [
        "Each player has a row of pits, which are numbered as bins, and a store that bears their "
        "letter.",
        f"Say that you are {PLAYER_NAMES[seat]}. Your row is {row(seat)}, and the opponent's is "
        f"{row(1 - seat)}.",
        f"Sowing runs counter-clockwise. Each pit faces the one across the board, so bin 1 faces "
        f"bin {2 * pits}.",
        *(_NUMBERED_PIT.sub(as_bin, sentence) for sentence in play),
    ]
