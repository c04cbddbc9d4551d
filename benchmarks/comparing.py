"""How many games `mancala compare` needs, and how often it errs, in seeded simulated matches.

Games are independent, and a tenth of them are drawn. The fixed sample is that of a two-sided z test
at 5% with a power of 90%, planned by someone who knows the true score.
"""

from statistics import NormalDist

import numpy as np
from timing import row

from mancala_agents.evaluation.stats.sequential import PAIR_SCORES, is_above, rounds

MATCHES = 10_000
MOST_PAIRS = 500_000  # As many as may be asked for.
DRAWS = 0.1
POWER = 0.9


def pair_chances(score):
    wins = score - DRAWS / 2
    game = [1 - wins - DRAWS, DRAWS, wins]
    return np.convolve(game, game)


def simulate(score, within):
    """Each match's verdict, and its number of games."""
    rng = np.random.default_rng(0)
    counts = np.zeros((MATCHES, len(PAIR_SCORES)))
    verdicts = np.full(MATCHES, "undecided")
    games = np.zeros(MATCHES)
    for pairs in rounds(MOST_PAIRS):
        playing = np.flatnonzero(verdicts == "undecided")
        counts[playing] += rng.multinomial(len(pairs), pair_chances(score), len(playing))
        games[playing] = 2 * pairs.stop
        own, opponents = counts[playing], counts[playing, ::-1]
        is_equal = is_above(own, 0.5 - within) & is_above(opponents, 0.5 - within)
        verdicts[playing[is_equal]] = "equal"
        verdicts[playing[is_above(own, 0.5)]] = "better"
        verdicts[playing[is_above(opponents, 0.5)]] = "worse"
    return verdicts, games


def fixed_sample(score):
    variance = pair_chances(score) @ (PAIR_SCORES - score) ** 2
    z = NormalDist().inv_cdf(0.975) + NormalDist().inv_cdf(POWER)
    return 2 * np.ceil(variance * (z / (score - 0.5)) ** 2)


if __name__ == "__main__":
    row("true score", "verdict", "mean games", "90% have it within", "fixed sample")
    for score in (0.5, 0.52, 0.55, 0.6, 0.7):
        verdicts, games = simulate(score, within=0.02)
        right = "equal" if score == 0.5 else "better"
        enough = np.quantile(np.where(verdicts == right, games, np.inf), POWER, method="higher")
        fixed = "" if score == 0.5 else f"{fixed_sample(score):,.0f}"
        share = f"{right}, {np.mean(verdicts == right):.1%}"
        row(str(score), share, f"{games.mean():,.0f}", f"{enough:,.0f}", fixed)
    verdicts, _ = simulate(0.5, within=0)
    wrong = np.mean(verdicts != "undecided")
    print(f"With --within 0 and a million games, equal players are called unequal: {wrong:.1%}")
