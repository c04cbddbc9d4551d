"""`python -m mancala_agents.solver.make_book` solves the opening book again, and rewrites it."""

import json

from mancala_agents.solver import book
from mancala_agents.solver.bounds import Bounds
from mancala_agents.solver.engine import Engine
from mancala_agents.storage.files import write_text
from mancala_env.compiled.sides import unpack_side
from mancala_env.game.rules import Rules, packed
from mancala_env.game.state import State, sides

MOVES = 4


def solved(rules: Rules, moves: int) -> book.Book:
    """Every position within so many moves of the start. Only the last ones need the solver."""
    levels = [[sides(State.initial(rules))]]
    for _ in range(moves):
        after = (Bounds.by_action(packed(rules), *each, 0).values() for each in levels[-1])
        levels.append(list(dict.fromkeys((it.own, it.other) for each in after for it in each)))
    last = [Bounds.of(*each, 0) for each in levels[-1]]
    found = Engine(rules, use_book=False).each(last, lambda index, prove: last[index].solve(prove))
    values = dict(zip(levels.pop(), found, strict=True))
    for position in (each for level in reversed(levels) for each in level):
        options = Bounds.by_action(packed(rules), *position, 0).values()
        margins = (each.lead + each.sign * values[each.own, each.other] for each in options)
        values[position] = max(margins, default=0)
    return values


def main() -> None:
    pits, values = book.RULES.pits, solved(book.RULES, MOVES).items()
    rows = sorted(
        (unpack_side(own, pits), unpack_side(other, pits), value) for (own, other), value in values
    )
    lines = (json.dumps(row, separators=(",", ":")) for row in rows)
    write_text(book.FILE, "[\n" + ",\n".join(lines) + "\n]\n")


if __name__ == "__main__":
    main()
