"""`python -m mancala_agents.solver.make_book` solves the opening book again, and rewrites it."""

import json

from mancala_agents.solver import book
from mancala_agents.solver.bounds import Bounds
from mancala_agents.solver.engine import Engine
from mancala_agents.storage.files import write_text
from mancala_env.compiled.sides import Side, unpack_side
from mancala_env.game.rules import Rules, packed
from mancala_env.game.state import State, sides

MOVES = 4


def solved(rules: Rules, moves: int) -> book.Book:
    """Every position within so many moves of the start. Only the last ones need the solver."""
    levels = [[sides(State.initial(rules))]]
    for _ in range(moves):
        following = [
            (after.own, after.other) for position in levels[-1] for after in _moves(rules, position)
        ]
        levels.append(list(dict.fromkeys(following)))

    deepest = levels.pop()
    bounds = [Bounds.of(own, other, lead=0) for own, other in deepest]
    engine = Engine(rules, use_book=False)
    margins = engine.each(bounds, lambda index, prove: bounds[index].solve(prove))
    values = dict(zip(deepest, margins, strict=True))

    for level in reversed(levels):
        for position in level:
            margins = [
                after.lead + after.sign * values[after.own, after.other]
                for after in _moves(rules, position)
            ]
            values[position] = max(margins, default=0)
    return values


def _moves(rules: Rules, position: tuple[Side, Side]) -> list[Bounds]:
    return list(Bounds.by_action(packed(rules), *position, lead=0).values())


def main() -> None:
    pits = book.RULES.pits
    rows = sorted(
        (unpack_side(own, pits), unpack_side(other, pits), value)
        for (own, other), value in solved(book.RULES, MOVES).items()
    )
    lines = (json.dumps(row, separators=(",", ":")) for row in rows)
    write_text(book.FILE, "[\n" + ",\n".join(lines) + "\n]\n")


if __name__ == "__main__":
    main()
