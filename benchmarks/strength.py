"""The table of docs/strength.md: each shipped network, playing alone."""

from mancala_agents import evaluate, exploit
from mancala_agents.network import pretrained
from mancala_agents.storage import positions

EXPLOIT_QUERIES, PROOF_QUERIES = 100_000, 5_000_000
PROVED = {"win": "wins", "draw": "never loses"}

if __name__ == "__main__":
    for rules, name in pretrained.RESIDUAL.items():
        ships_a_set = positions.shipped(rules, "test") is not None
        result = evaluate("pretrained", ["alphabeta:depth=8"], rules=rules, grade=ships_a_set)
        grade = result.grade and result.grade.overall
        grades = (
            [f"{grade.outcome_kept.value:.3f}", f"{grade.regret.value:.2f}"] if grade else ["", ""]
        )
        seats = exploit("pretrained", rules=rules, queries=EXPLOIT_QUERIES).seats
        if any(seat.margin <= 0 and not seat.proof for seat in seats):
            seats = exploit("pretrained", rules=rules, queries=PROOF_QUERIES).seats
        proofs = [seat.proof for seat in seats[::-1] if seat.proof]
        proved = [f"{PROVED[each.result]} as {'AB'[each.seat]}" for each in proofs]
        cells = [f"`{rules}`", f"`{name}`", *grades, f"{result.matches[0].score.value:.2f}"]
        cells += [*(f"{seat.margin:+d}" for seat in seats), ", ".join(proved)]
        print("|", " | ".join(cells), "|", flush=True)
