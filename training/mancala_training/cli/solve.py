from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from mancala_training.cli import options

if TYPE_CHECKING:
    from mancala_agents.solver.bounds import Bounds
    from mancala_agents.solver.solution import Solution

_BEYOND_THE_TABLE = "Play can go round for ever, and this position is beyond the endgame table"


def solve(
    position: Annotated[
        str | None, Argument(help="Like 4,4,4,4,4,4,0/4,4,4,4,4,4,0/A. Default: the start.")
    ] = None,
    seconds: Annotated[
        float | None, Option(metavar="S", help="Stop then, and report the bounds proved so far.")
    ] = None,
    memory_mb: options.Memory = 2048,
    rules: options.RulesText = None,
    json: options.Json = False,
) -> None:
    """Give the exact value of each move, and a perfect line."""
    from mancala_agents.solver.engine import Engine
    from mancala_agents.solver.limits import check_seconds
    from mancala_agents.solver.solution import Solution
    from mancala_env import State
    from mancala_training.cli import output

    state = State.initial(rules) if position is None else State.parse(position, rules)
    check_seconds(seconds)
    engine = Engine(state.rules, memory_mb)
    solution = Solution.of(state)
    interrupted = False
    why_unfinished = _BEYOND_THE_TABLE if seconds is None else "Out of time"
    try:
        engine.solve(solution, seconds, line=True)
    except KeyboardInterrupt:
        interrupted = True
    found = _as_data(solution)
    if json:
        output.print_json(found)
    else:
        _print(solution, found, "Interrupted" if interrupted else why_unfinished)
    if interrupted:
        raise Exit(130)


def _as_data(solution: "Solution") -> dict[str, Any]:
    from mancala_env.game.state import bin_number

    def proved(bounds: "Bounds") -> dict[str, int | None]:
        return {
            "value": bounds.low if bounds.exact else None,
            "low": bounds.low,
            "high": bounds.high,
        }

    start = end = solution.state
    pits = start.rules.pits
    line = []
    seen = set()
    for action in solution.line:
        seen.add(end)
        line.append(bin_number(pits, end.player, action))
        end = end.play(action)
    return {
        "rules": str(start.rules),
        "position": str(start),
        "exact": all(each.exact for each in (solution.value, *solution.actions.values())),
        **proved(solution.value),
        "moves": [
            {"bin": bin_number(pits, start.player, action), "action": action, **proved(bounds)}
            for action, bounds in solution.actions.items()
        ],
        "line": line,
        "line_complete": end.is_over or end in seen,
        "line_repeats": end in seen,
    }


def _print(solution: "Solution", found: dict[str, Any], why_unfinished: str) -> None:
    from itertools import groupby

    from mancala_agents.terminal.printing import say, show_board
    from mancala_env.game.state import PLAYER_NAMES
    from mancala_training.cli import output

    def margin(proved: dict[str, Any]) -> str:
        if proved["value"] is None:
            return f"between {proved['low']:+d} and {proved['high']:+d}"
        return f"{proved['value']:+d}"

    state = solution.state
    show_board(state)
    if state.is_over:
        return
    if found["exact"] and not found["line"] and why_unfinished == _BEYOND_THE_TABLE:
        say(f"{why_unfinished}. Search proved the values, but gives no line.", "yellow")
    elif not (found["exact"] and found["line_complete"]):
        say(f"{why_unfinished}. This is what has been proved so far.", "yellow")
    say(
        f"Final margin for {PLAYER_NAMES[state.player]} under perfect play: {margin(found)}", "bold"
    )
    best = found["value"]
    rows = [
        (move["bin"], margin(move), "best" if best is not None and move["value"] == best else "")
        for move in found["moves"]
    ]
    output.print_table("After each move", ("bin", "final margin", ""), rows)
    if found["line"]:
        # B's bins are numbered after A's.
        turns = groupby(found["line"], key=lambda number: int(number > state.rules.pits))
        text = ", ".join(f"{PLAYER_NAMES[seat]} {' '.join(map(str, bins))}" for seat, bins in turns)
        say()
        say(f"A perfect line, in bins: {text}{'' if found['line_complete'] else ', ...'}")
        if found["line_repeats"]:
            say("It ends in a position that it has been in before. Nobody can score more.")
