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
    sentences = []
    for side, claim in claims.items():
        names = [each.opponent for each in matches if beyond_noise(each.score, even=0.5) == side]
        if names:
            sentences.append(claim.format(listed(names)))
    return " ".join(sentences)


def of_tournament(result: Tournament) -> str:
    """An entrant is clearly the best only if `evaluate` would say that it beats all the rest."""
    if len(result.standings) < 2:
        return ""
    first, *others = result.standings
    assert first.lead
    sides = {}  # By opponent: 1 if the first beats it beyond noise, -1 if it loses, and else 0.
    for each in others:
        score = result.score(first.agent, each.agent)
        sides[each.agent] = beyond_noise(score, even=0.5) if score else 0
    tied = [each.agent for each in others if round(first.elo.value - each.elo.value) == 0]
    if tied:
        lead = f"ties with {listed(tied)} in Elo"
    else:
        noise = "beyond noise" if beyond_noise(first.lead) > 0 else "which is within noise"
        lead = f"leads {others[0].agent} by {first.lead.show('+.0f')} Elo, {noise}"
    if all(side > 0 for side in sides.values()):
        return f"{first.agent} is the best: it beats every other entrant. It {lead}."

    text = f"No agent is clearly the best. {first.agent} {lead}."
    named_already = tied or [others[0].agent]
    level = [name for name, side in sides.items() if side == 0 and name not in named_already]
    if level:
        text += f" Against {listed(level)}, its games cannot tell who is better."
    stronger = [name for name, side in sides.items() if side < 0]
    if stronger:
        text += f" In their own games, {first.agent} loses to {listed(stronger)}."
    return text


def listed(names: Sequence[str]) -> str:
    """Like "a, b and c"."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last
