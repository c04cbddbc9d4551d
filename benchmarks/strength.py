"""The table of docs/strength.md: each shipped network, playing alone."""

from timing import row

from mancala_agents import evaluate, exploit
from mancala_agents.network import pretrained
from mancala_agents.storage import positions
from mancala_env import Rules

EXPLOIT_QUERIES, PROOF_QUERIES = 100_000, 5_000_000
WITH_AN_ESTIMATOR = [
    "stones=6",
    "free_turns=false",
    "sow_store=false",
    "pits=7,stones=7",
    "oware",
    "awari",
    "congkak",
    "avalanche",
    "toguz",
    "bestemshe",
]
PROVED = {"win": "wins", "draw": "never loses"}


def strength(rules):
    """Outcome kept and regret, where a test set ships, and the score against depth 8."""
    ships_a_set = positions.shipped(rules, "test") is not None
    result = evaluate("pretrained", ["alphabeta:depth=8"], rules=rules, grade=ships_a_set)
    score = f"{result.matches[0].score.value:.2f}"
    if not result.grade:
        return ["", "", score]
    grade = result.grade.overall
    return [f"{grade.outcome_kept.value:.3f}", f"{grade.regret.value:.2f}", score]


def exploits(rules):
    """The margin of the best response from each seat, and what is proved."""
    seats = exploit("pretrained", rules=rules, queries=EXPLOIT_QUERIES).seats
    if any(seat.margin <= 0 and not seat.proof for seat in seats):
        seats = exploit("pretrained", rules=rules, queries=PROOF_QUERIES).seats
    proofs = [seat.proof for seat in reversed(seats) if seat.proof]
    proved = [f"{PROVED[each.result]} as {'AB'[each.seat]}" for each in proofs]
    return [*(f"{seat.margin:+d}" for seat in seats), ", ".join(proved)]


if __name__ == "__main__":
    for rules in [*pretrained.RESIDUAL, *map(Rules.parse, WITH_AN_ESTIMATOR)]:
        name = pretrained.file_for(rules).stem
        row(f"`{rules}`", f"`{name}`", *strength(rules), *exploits(rules))
