"""`check_game`: holding a game to all that the rest of the package assumes of it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product
from typing import Any

import numpy as np

from mancala_env.compiled.sides import MAX_STONES
from mancala_env.contract.environments import check_environments
from mancala_env.contract.faults import ContractError as ContractError
from mancala_env.contract.moves import check_cycles, check_moves
from mancala_env.game.rules import Rules, RulesLike, as_rules, game_of

_MOST_VARIANTS = 64


def check_game(rules: RulesLike) -> None:
    """Test a registered game, and raise a `ValueError` that names any broken part of the contract.

    The parts are kernels, legality, stones conserved, endings, trace, can_cycle, words and
    environments. It tries seeded random positions and games under each choice of the options, on
    the board that `rules` gives and on others. So it can miss a fault in a rare position.
    """
    given = as_rules(rules)
    rng = np.random.default_rng(0)
    variants = list(_variants(given))
    games_each = max(16 // len(variants), 1)
    for variant in variants:
        for board in _boards(variant):
            check_moves(board, games_each, rng)
        check_cycles(variant, rng)
    for variant in dict.fromkeys([given, *_boards(variants[-1])]):
        check_environments(variant, rng)


def _variants(rules: Rules) -> Iterator[Rules]:
    """The given rules, each option changed alone, and then combinations."""
    options = game_of(rules).options
    alone = [{name: choice} for name, choices in options.items() for choice in choices]
    together = (dict(zip(options, each, strict=True)) for each in product(*options.values()))
    changes: list[dict[str, Any]] = [{}, *alone, *islice(together, _MOST_VARIANTS)]
    return iter(dict.fromkeys(replace(rules, **each) for each in changes))


def _boards(rules: Rules) -> list[Rules]:
    """The given board, a small one where endings come often, and one where sowing makes laps."""
    laps = min(2 * rules.pits + 3, MAX_STONES // (2 * rules.pits))
    return [rules, replace(rules, pits=min(rules.pits, 3), stones=2), replace(rules, stones=laps)]
