import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch

import reference
from mancala_env import BatchEnv, Rules, State, functional
from mancala_env.functional.array_rules import array_rules
from mancala_env.game.state import mover_view

RELAYS = ["congkak", "avalanche"]
GAMES = ["kalah", "oware", "awari", *RELAYS]
OTHERS = [{"game": name} for name in GAMES[1:]]
OTHERS += [{"ends": "mover"}, {"game": "congkak", "ends": "either", "empty_capture": False}]
SIZES = [(2, 2), (6, 4), (8, 15), (3, 42)]


def any_legal(masks, rng):
    return (rng.random(masks.shape) + np.asarray(masks)).argmax(axis=1)


def fixed_moves(step):
    """A player that never varies, and so often brings a position back."""
    weights = np.random.default_rng(1).random(
        (step.observation.shape[1], step.action_mask.shape[1])
    )
    return (step.observation @ weights % 1 + step.action_mask).argmax(axis=1)


def assert_same_move(state, expected, rows=slice(None)):
    state = functional.ArrayState(*map(np.asarray, state))
    for name in ("rewards", "terminated", "truncated", "illegal_move"):
        np.testing.assert_array_equal(getattr(state, name)[rows], getattr(expected, name)[rows])
    turned = np.roll(state.observation, state.observation.shape[1] // 2, axis=1)
    last = np.where(state.player[:, None], turned, state.observation)
    last *= (state.terminated | state.truncated)[:, None]
    np.testing.assert_array_equal(last[rows], expected.final_board[rows])


def assert_plays_as_batch_env(rules, game, step, as_array, steps, slips=0.0, **options):
    """Returns how many games ended."""
    count, rng, ends = 32, np.random.default_rng(0), 0
    env = BatchEnv(count, rules=rules, on_illegal="forfeit", **options)
    expected, state = env.reset(seed=0), game.init(count)
    layout = [(field.shape, field.dtype) for field in state]
    for _ in range(steps):
        for name in ("observation", "action_mask", "player"):
            np.testing.assert_array_equal(getattr(state, name), getattr(expected, name))
        slip = rng.random(count) < slips
        actions = np.where(slip, 0, any_legal(expected.action_mask, rng))
        expected, state = env.step(actions), step(state, as_array(actions))
        assert [(field.shape, field.dtype) for field in state] == layout
        assert_same_move(state, expected)
        ends += (expected.terminated | expected.truncated).sum()
        state = game.restart(state)
    return ends


@pytest.mark.parametrize("variant", [*reference.VARIANTS, *OTHERS], ids=str)
def test_every_move_on_any_board_equals_the_kernels(variant):
    rng = np.random.default_rng(0)
    for pits in (1, 2, 3, 6, 8) if variant in reference.VARIANTS else (1, 2, 3, 6, 8, 10):
        rules = Rules(pits, 1, **variant)
        count = 12 if variant in reference.VARIANTS else 120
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


@pytest.mark.parametrize("rules", ["toguz", "oware,pits=12,stones=1"])
def test_wide_games_equal_batch_envs(rules):
    game = functional.make(rules, reward="margin")
    ends = assert_plays_as_batch_env(rules, game, game.step, np.array, 200, 0.002, reward="margin")
    assert ends >= 10


@pytest.mark.parametrize("name", [*GAMES, "toguz"])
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


@pytest.mark.parametrize("name", [name for name in GAMES if name not in RELAYS])
def test_nothing_leaves_the_device(name):
    game = functional.make(name, torch, device="meta")  # Its tensors have no values to read.
    state = game.restart(game.step(game.init(3), np.zeros(3, int)))
    assert {field.device.type for field in state} == {"meta"}


@pytest.mark.parametrize("name", ["oware", "awari"])
@pytest.mark.parametrize(("xp", "reward"), [(np, "win"), (torch, "margin"), (jnp, "margin")])
def test_players_that_never_vary_end_games_as_in_batch_env(name, xp, reward):
    rules, rng = Rules(game=name), np.random.default_rng(0)
    boards = rng.multinomial(rng.integers(2, [13, 49], (60, 2)).ravel(), ([1 / 12] * 6 + [0]) * 2)
    boards = boards[rules.action_masks(boards).any(axis=1)]
    options = {"reward": reward, "max_moves": 150}
    env = BatchEnv(len(boards), rules=rules, starts=[State(rules, b) for b in boards], **options)
    game, expected = functional.make(rules, xp, **options), env.reset(seed=0)
    step = jax.jit(game.step) if xp is jnp else game.step
    state, playing = game.from_boards(expected.observation), np.ones(len(boards), bool)
    repeats = 0
    while playing.any():
        actions, arrays = fixed_moves(expected), array_rules(rules, np)
        goes_on = ~arrays.move(expected.observation.astype(int), actions).over
        expected, state = env.step(actions), step(state, actions)
        assert_same_move(state, expected, playing)
        repeats += (playing & goes_on & expected.terminated).sum()
        playing &= ~(expected.terminated | expected.truncated)
    assert repeats >= 5


@pytest.mark.parametrize(("name", "last"), [("oware", [0] * 6 + [1]), ("awari", [1] + [0] * 6)])
@pytest.mark.parametrize("max_moves", [11, 12, 1000])
def test_a_start_is_its_own_first_occurrence_even_at_the_last_move(name, last, max_moves):
    """Two seeds chase each other round the board, and are back after 12 moves."""
    game = functional.make(name, jnp, max_moves=max_moves)

    def advance(state, _):
        return game.step(state, state.action_mask.argmax(axis=1)), None

    start = game.from_boards([[1, 0, 0, 0, 0, 0, 0] * 2])
    state, _ = jax.lax.scan(advance, start, length=20)
    assert state.moves.tolist() == [min(12, max_moves)]
    assert state.terminated.tolist() == [max_moves >= 12]
    assert state.truncated.tolist() == [max_moves < 12]
    assert max_moves < 12 or state.observation.tolist() == [last * 2]
    again = game.restart(state)._replace(history=None)
    np.testing.assert_equal(*jax.device_get([again, game.init(1)._replace(history=None)]))


@pytest.mark.parametrize(("name", "xp"), [("oware", np), ("awari", np), ("oware", jnp)])
def test_a_position_is_remembered_through_hundreds_of_moves_without_a_capture(name, xp):
    start = State(name, [1, 1, 1, 0, 0, 0, 0, 1, 1, 1, 0, 0, 0, 0])
    line, places = [], {start: 0}

    def extend(state):
        """Depth first, to a position that was last seen over 300 moves before."""
        for action in state.legal_actions():
            after = State(name, state.board, state.player).play(action)
            line.append(action)
            if after.scores == (0, 0) and len(line) - places.get(after, len(line)) > 300:
                return True
            if after.scores == (0, 0) and after not in places and len(line) < 800:
                places[after] = len(line)
                if extend(after):
                    return True
                places[after] = np.inf
            line.pop()
        return False

    assert extend(start)
    env, game = (
        BatchEnv(1, rules=name, starts=[start]),
        functional.make(name, xp, max_moves=len(line)),
    )
    step = jax.jit(game.step) if xp is jnp else game.step
    state = game.from_boards(env.reset().observation)
    for _ in range(2):  # The second game finds the first one's positions in its history.
        for action in line:
            assert not state.terminated.any()
            state = step(state, np.array([action]))
            assert_same_move(state, env.step([action]))
        assert state.terminated.all()
        stale = game.restart(state).history
        state = game.from_boards(env.reset().observation)._replace(history=stale)


def test_oware_steps_under_vmap_as_in_a_batch():
    game = functional.make("oware", jnp, max_moves=40)
    state = game.from_boards([[1, 0, 0, 0, 0, 0, 0] * 2, [4, 4, 4, 4, 4, 4, 0] * 2])
    together, each = jax.jit(game.step), jax.jit(jax.vmap(game.step))
    for _ in range(13):
        actions = np.argmax(np.asarray(state.action_mask), axis=1)
        expected, state = together(state, actions), each(state, actions)
        np.testing.assert_equal(*jax.device_get([state, expected]))
    assert state.terminated.tolist() == [True, False]


def test_kalah_holds_no_history():
    assert functional.make(max_moves=10**9).init(5).history.size == 0


@pytest.mark.parametrize("device", [None, "meta"])
def test_torch_takes_numpy_boards_and_lists_to_its_device(device):
    boards = np.array([[0, 4, 4, 4, 4, 4, 4] * 2, [0, 1, 0, 2, 0, 3, 4] * 2], np.uint8)[:, ::-1]
    game = functional.make("oware", torch, device=device)
    for given in (boards, boards * 1.0, list(boards), boards.tolist(), torch.tensor(boards * 1)):
        state = game.from_boards(given)
        assert {field.device.type for field in state} == {device or "cpu"}
        assert device or state.observation.tolist() == boards.tolist()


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
        (lambda: functional.make("oware", max_moves=10**9), "at most 100,000"),
        (lambda: functional.make(xp=jax), "jax.numpy"),
        (lambda: functional.make().from_boards(np.ones((2, 12))), "14"),
        (lambda: (game := functional.make()).step(game.init(2), np.zeros((2, 1), int)), "shape"),
        (lambda: (game := functional.make()).step(game.init(2), np.zeros(2)), "integer"),
    ],
)
def test_mistakes_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
