import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch

import reference
from mancala_env import BatchEnv, Rules, State, functional
from mancala_env.functional.array_rules import array_rules
from mancala_env.game.state import mover_view

GAMES = ["kalah", "oware", "awari"]
SIZES = [(2, 2), (6, 4), (8, 15), (3, 42)]


def any_legal(masks, rng):
    return (rng.random(masks.shape) + np.asarray(masks)).argmax(axis=1)


def assert_plays_as_batch_env(rules, game, step, as_array, steps, slips=0.0, **options):
    """Returns how many games ended. BatchEnv also ends games on a repeated position."""
    count, rng, ends = 32, np.random.default_rng(0), 0
    env = BatchEnv(count, rules=rules, on_illegal="forfeit", **options)
    expected, state = env.reset(seed=0), game.init(count)
    layout = [(field.shape, field.dtype) for field in state]
    seen = [set() for _ in range(count)]
    for _ in range(steps):
        for name in ("observation", "action_mask", "player"):
            np.testing.assert_array_equal(getattr(state, name), getattr(expected, name))
        for row, board in enumerate(expected.observation):
            seen[row].add((*board, expected.player[row]))
        slip = rng.random(count) < slips
        actions = np.where(slip, 0, any_legal(expected.action_mask, rng))
        expected, state = env.step(actions), step(state, as_array(actions))
        assert [(field.shape, field.dtype) for field in state] == layout
        got, repeated = functional.ArrayState(*map(np.asarray, state)), np.zeros(count, bool)
        for row in np.flatnonzero(expected.terminated | expected.truncated):
            board, player = got.observation[row], got.player[row]
            came_back = (*board, player) in seen[row] and not got.illegal_move[row]
            repeated[row] = came_back and rules.game != "kalah"
            if not repeated[row]:
                ends += 1
                from_a = np.roll(board, player * (rules.pits + 1))
                np.testing.assert_array_equal(from_a, expected.final_board[row])
            seen[row].clear()
        for name in ("rewards", "terminated", "truncated", "illegal_move"):
            ours, theirs = getattr(got, name), getattr(expected, name)
            np.testing.assert_array_equal(ours[~repeated], theirs[~repeated])
        state = game.restart(state._replace(truncated=state.truncated | as_array(repeated)))
    return ends


@pytest.mark.parametrize(
    "variant", [*reference.VARIANTS, {"game": "oware"}, {"game": "awari"}], ids=str
)
def test_every_move_on_any_board_equals_the_kernels(variant):
    rng = np.random.default_rng(0)
    for pits in (1, 2, 3, 6, 8):
        rules = Rules(pits, 1, **variant)
        count = 12 if rules.game == "kalah" else 120
        shares = rng.dirichlet(np.full(2 * pits + 2, 0.4), count)
        boards = rng.multinomial(rng.choice([4, 9, 20, 255], count), shares).astype(np.int16)
        arrays = array_rules(rules, np)
        legal = arrays.legal(boards)
        np.testing.assert_array_equal(legal, rules.action_masks(boards))
        moved = arrays.move(boards[:, None], np.arange(pits))
        assert moved.boards.min() >= 0
        assert (moved.boards.sum(axis=2) == boards.sum(axis=1)[:, None]).all()
        for row, action in zip(*np.nonzero(legal), strict=True):
            board = boards[row].tolist()
            after = State(rules, board).play(action)
            gain = after.scores[0] - after.scores[1] - board[pits] + board[-1]
            expected = [list(mover_view(after)), gain, 1 - 2 * after.player, after.is_over]
            assert [field[row, action].tolist() for field in moved] == expected


@pytest.mark.parametrize("name", GAMES)
@pytest.mark.parametrize("reward", ["win", "margin"])
def test_games_equal_batch_envs_with_forfeits_and_truncation(name, reward):
    for pits, stones in SIZES:
        rules, options = Rules(pits, stones, game=name), {"reward": reward, "max_moves": 45}
        game = functional.make(rules, **options)
        ends = assert_plays_as_batch_env(rules, game, game.step, np.array, 60, 0.03, **options)
        assert ends >= 10


@pytest.mark.parametrize("name", GAMES)
def test_under_jax_jit(name):
    rules = Rules(3, 3, game=name)
    game = functional.make(rules, jnp, reward="margin")
    game.restart = jax.jit(game.restart)
    ends = assert_plays_as_batch_env(
        rules, game, jax.jit(game.step), jnp.asarray, 50, reward="margin"
    )
    assert ends >= 5


@pytest.mark.parametrize(
    ("name", "backend"),
    [
        *((name, "eager") for name in GAMES),
        pytest.param("kalah", "inductor", marks=pytest.mark.slow),
    ],
)
def test_under_torch_compile_with_no_graph_break(name, backend):
    torch.compiler.reset()
    rules = Rules(3, 3, game=name)
    game = functional.make(rules, torch)
    game.restart = torch.compile(game.restart, fullgraph=True, backend=backend)
    step = torch.compile(game.step, fullgraph=True, backend=backend)
    assert assert_plays_as_batch_env(rules, game, step, torch.from_numpy, 50) >= 5


@pytest.mark.parametrize("name", GAMES)
def test_nothing_leaves_the_device(name):
    game = functional.make(name, torch, device="meta")  # Its tensors have no values to read.
    state = game.restart(game.step(game.init(3), np.zeros(3, int)))
    assert {field.device.type for field in state} == {"meta"}


def test_a_scan_pays_each_game_once_and_leaves_it_at_its_last_board():
    game = functional.make("stones=30,pits=4", jnp, reward="margin")

    def advance(state, noise):
        state = game.step(state, (noise + state.action_mask).argmax(axis=1))
        return state, state.rewards

    noise = np.random.default_rng(0).random((400, 50, 4), np.float32)
    last, rewards = jax.device_get(jax.lax.scan(advance, game.init(50), noise))
    stores = last.observation[:, [4, 9]]
    assert last.terminated.all()
    assert last.action_mask.all()
    assert (stores.sum(axis=1) == 240).all()
    assert stores.max() > 127
    paid = rewards.sum(axis=0)[np.arange(50), last.player]
    np.testing.assert_array_equal(paid, stores[:, 0] - stores[:, 1])


def test_a_step_changes_nothing_that_it_is_given_and_any_stray_action_forfeits():
    game = functional.make()
    state = game.init(4)
    after = game.step(state, [-1, 6, 2**32 + 1, 1])
    assert after.illegal_move.tolist() == [True, True, True, False]
    assert after.rewards.tolist() == [[-1, 1]] * 3 + [[0, 0]]
    np.testing.assert_equal(state, game.init(4))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: functional.make(reward="score"), "reward"),
        (lambda: functional.make(max_moves=0), "max_moves"),
        (lambda: functional.make(xp=jax), "jax.numpy"),
        (lambda: functional.make().from_boards(np.ones((2, 12))), "14"),
        (lambda: (game := functional.make()).step(game.init(2), np.zeros((2, 1), int)), "shape"),
        (lambda: (game := functional.make()).step(game.init(2), np.zeros(2)), "integer"),
    ],
)
def test_mistakes_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
