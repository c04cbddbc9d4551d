"""What the solver takes on, and what it refuses."""

from mancala_agents.solver import endgame
from mancala_env.compiled.sides import NARROW_PITS
from mancala_env.errors import InputError
from mancala_env.game.rules import Rules, can_cycle, game_of, has_wide_sides

DEFAULT_MEMORY_MB = 2048


def require_solvable(rules: Rules) -> None:
    reason = unsolvable(rules)
    if reason:
        raise InputError(f"the rules {rules} cannot be solved. {reason}")


def unsolvable(rules: Rules) -> str | None:
    """Why the solver refuses these rules, if it does."""
    reason = game_of(rules).unsolvable
    if not reason and has_wide_sides(rules):
        return f"The solver takes at most {NARROW_PITS} pits a side, and no game that closes pits."
    return reason


def check_seconds(seconds: float | None) -> None:
    if seconds is not None and not 0 < seconds < 1e9:
        raise InputError(f"seconds must be above 0 and below 1e9, not {seconds!r}")


def most_cycling_stones(rules: Rules, memory_mb: int) -> int:
    """How far the endgame table may reach where play can cycle, and it is the only large table."""
    return endgame.stones_within(rules.pits, (memory_mb << 20) // 4)


def require_table(rules: Rules, stones: int, memory_mb: int) -> None:
    """Refuse work that needs more of a cycling game's table than fits."""
    if not can_cycle(rules):
        return
    most = most_cycling_stones(rules, memory_mb)
    if stones > most:
        word = game_of(rules).stone
        raise InputError(
            f"play can go round for ever under the rules {rules}, so perfect play needs the "
            f"endgame table. In {memory_mb:,} MB that reaches {most} {word}s in play, not {stones}"
        )
