from dataclasses import replace

import pytest

from mancala_env import Rules, check_game, register_game
from mancala_env.contract import ContractError
from mancala_env.envs import batch_env
from mancala_env.game.kalah import KALAH
from mancala_env.game.oware import AWARI
from mancala_env.kit import added, occupied, stones_at, stones_on

kalah_move = KALAH.move


@pytest.mark.slow
@pytest.mark.parametrize(
    "game", ["kalah", "oware", "awari", "congkak", "avalanche", "toguz", "bestemshe"]
)
def test_our_games_keep_the_contract(game):
    check_game(game)


def loses_a_stone(rules, own, other, action):
    own, other, gained, given, again = kalah_move(rules, own, other, action)
    return own, other, gained - (gained > 3), given, again


def forgets_the_sweep(rules, own, other, action):
    mine, theirs, gained, given, again = kalah_move(rules, own, other, action)
    return (0, given, gained, 0, again) if given else (mine, theirs, gained, given, again)


def ends_too_soon(rules, own, other, action):
    mine, theirs, gained, given, again = kalah_move(rules, own, other, action)
    if stones_on(mine) == 1 and not again:
        return 0, 0, gained + stones_on(theirs), 1, False
    return mine, theirs, gained, given, again


def misplaces_a_stone(rules, own, other, action):
    own, other, gained, given, again = kalah_move(rules, own, other, action)
    if stones_at(own, 0) == 7:
        own = added(added(own, 0, -1), 1, 1)
    return own, other, gained, given, again


def allows_an_empty_pit(rules, own, other):
    return occupied(own) | 1 if own and other else 0


def does_not_compile(rules, own, other):
    return sorted({own: other})


@pytest.mark.parametrize(
    ("part", "game", "slip"),
    [
        ("stones conserved", KALAH, {"move": loses_a_stone}),
        ("endings", KALAH, {"move": forgets_the_sweep}),
        ("endings", KALAH, {"move": ends_too_soon}),
        ("endings", KALAH, {"leftovers": lambda rules, own, other: (0, stones_on(own | other))}),
        ("legality", KALAH, {"legal": allows_an_empty_pit}),
        ("kernels", KALAH, {"legal": does_not_compile}),
        ("trace", KALAH, {"move": misplaces_a_stone}),
        ("trace", KALAH, {"trace": lambda *given: KALAH.trace(*given)[:-1]}),
        ("trace", KALAH, {"trace": AWARI.trace}),
        ("can_cycle", AWARI, {"can_cycle": lambda rules: False}),
        ("words", KALAH, {"words": lambda rules: "Sow."}),
    ],
)
def test_a_slip_fails_by_name(part, game, slip):
    register_game(
        replace(game, name="slip", **{"outlook": lambda rules, own, other, again: 0.0} | slip)
    )
    with pytest.raises(ContractError, match=f"^{part}: "):
        check_game("slip")


def test_an_environment_that_disagrees_with_state_fails(monkeypatch):
    step = batch_env.BatchEnv.step

    def overpaying(env, actions):
        return (out := step(env, actions))._replace(rewards=2 * out.rewards + 1)

    monkeypatch.setattr(batch_env.BatchEnv, "step", overpaying)
    with pytest.raises(ContractError, match=r"^environments: BatchEnv gives A the margin"):
        check_game(Rules(3, 2, game="congkak"))
