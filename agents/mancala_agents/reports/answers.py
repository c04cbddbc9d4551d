"""Who is better than whom, in a sentence that claims no more than the games show."""

from collections.abc import Sequence

from mancala_agents.evaluation.match import MatchResult
from mancala_agents.evaluation.paired import beyond_noise
from mancala_agents.evaluation.results import Tournament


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
    if len(result.standings) < 2:
        return ""
    first, second = result.standings[:2]
    assert first.lead
    lead = f"{first.lead.show('+.0f')} Elo"
    if beyond_noise(first.lead, 0) > 0:
        text = f"{first.agent} is rated highest. It leads {second.agent} by {lead}, beyond noise."
    else:
        text = (
            f"No agent is clearly the best. {first.agent} leads {second.agent} by {lead}, "
            "which is within noise."
        )
    scores = {name: result.score(first.agent, name) for name in result.entrants}
    if stronger := [
        name for name, score in scores.items() if score and beyond_noise(score, 0.5) < 0
    ]:
        text += f" Yet in their own games, {first.agent} loses to {listed(stronger)}."
    return text


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))
