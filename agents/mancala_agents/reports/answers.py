"""Who is better than whom, in a sentence that claims no more than the games show."""

from collections.abc import Sequence

from mancala_agents.evaluation.match import MatchResult
from mancala_agents.evaluation.results import Tournament
from mancala_agents.evaluation.stats.paired import beyond_noise


def of_matches(matches: Sequence[MatchResult]) -> str:
    claims = {
        1: "It beats {}, beyond noise.",
        0: "Against {}, the games cannot tell who is better.",
        -1: "It loses to {}, beyond noise.",
    }
    return " ".join(
        claim.format(listed(names))
        for sign, claim in claims.items()
        if (names := [each.opponent for each in matches if beyond_noise(each.score, 0.5) == sign])
    )


def of_tournament(result: Tournament) -> str:
    """An entrant is clearly the best only if `evaluate` would say that it beats all the rest."""
    if len(result.standings) < 2:
        return ""
    first, second = result.standings[:2]
    assert first.lead
    sides = {}
    for each in result.standings[1:]:
        score = result.score(first.agent, each.agent)
        sides[each.agent] = beyond_noise(score, 0.5) if score else 0
    noise = "beyond noise" if beyond_noise(first.lead) > 0 else "which is within noise"
    lead = f"leads {second.agent} by {first.lead.show('+.0f')} Elo, {noise}"
    if all(side > 0 for side in sides.values()):
        return f"{first.agent} is the best: it beats every other entrant. It {lead}."

    text = f"No agent is clearly the best. {first.agent} {lead}."
    if level := [name for name, side in sides.items() if side == 0 and name != second.agent]:
        text += f" Against {listed(level)}, its games cannot tell who is better."
    if stronger := [name for name, side in sides.items() if side < 0]:
        text += f" In their own games, {first.agent} loses to {listed(stronger)}."
    return text


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
