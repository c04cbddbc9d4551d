"""The table of docs/strength.md: each shipped network, playing alone."""

from mancala_agents import evaluate, exploit
from mancala_agents.network import pretrained
from mancala_agents.storage import positions

EXPLOIT_SECONDS = 2

if __name__ == "__main__":
    for rules, name in pretrained.NAMES.items():
        ships_a_set = positions.shipped(rules, "test") is not None
        result = evaluate("pretrained", ["alphabeta:depth=8"], rules=rules, grade=ships_a_set)
        grade = result.grade and result.grade.overall
        grades = (
            [f"{grade.outcome_kept.value:.3f}", f"{grade.regret.value:.2f}"] if grade else ["", ""]
        )
        seats = exploit("pretrained", rules=rules, seconds=EXPLOIT_SECONDS).seats
        cells = [f"`{rules}`", f"`{name}`", *grades, f"{result.matches[0].score.value:.2f}"]
        print("|", " | ".join([*cells, *(f"{seat.margin:+d}" for seat in seats)]), "|", flush=True)
