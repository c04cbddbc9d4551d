"""The opening book: exact values for the first moves of the standard game."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from mancala_agents.solver.bounds import Prover
from mancala_env.compiled.sides import NARROW, Side, pack_sides
from mancala_env.game.rules import Rules, packed

RULES = Rules()
FILE = Path(__file__).with_name("book.json")
"""For each position, the mover's pits and the opponent's, then the margin still to be won."""

Book = Mapping[tuple[Side, Side], int]


@cache
def for_rules(rules: Rules) -> Book:
    """By both sides. It is empty for all other games."""
    if (rules.game, packed(rules)) != (RULES.game, packed(RULES)):
        return {}
    rows = json.loads(FILE.read_bytes())
    return {pack_sides(own + other, NARROW): value for own, other, value in rows}


def ask(book: Book, prove: Prover, own: Side, other: Side, goal: int) -> int:
    """With its first two arguments given, a `Prover` that looks in the book first."""
    return book[own, other] if (own, other) in book else prove(own, other, goal)
