import copy

import numpy as np
import pytest

import reference
from mancala_env import BatchEnv, Rules, State
from mancala_env.compiled import threads
from mancala_env.functional import make


def any_legal(step, rng):
    return (rng.random(step.action_mask.shape) + step.action_mask).argmax(axis=1)


@pytest.mark.parametrize("variant", reference.VARIANTS, ids=reference.variant_id)
@pytest.mark.parametrize(("pits", "stones"), [(2, 2), (8, 3)])
def test_steps_match_the_reference(variant, pits, stones):
    rules, rng = Rules(pits, stones, **variant), np.random.default_rng(0)
    env, start = BatchEnv(4, rules=rules, reward="margin"), State.initial(rules).board
    step, games = env.reset(seed=0), [(start, 0)] * 4
    for _ in range(70):
        actions = any_legal(step, rng)
        step = env.step(actions)
        for row, (before, mover) in enumerate(games):
            board, player = reference.play(rules, before, mover, actions[row])
            gain = reference.lead(rules, board, 0) - reference.lead(rules, before, 0)
            assert step.rewards[row].tolist() == [gain, -gain]
            assert step.terminated[row] == reference.is_over(rules, board)
            if step.terminated[row]:
                assert tuple(step.final_board[row]) == board
                board, player = start, 0
            games[row] = board, player
            assert step.player[row] == player
            assert step.observation[row].tolist() == reference.view(rules, board, player)
            assert list(np.flatnonzero(step.action_mask[row])) == reference.legal(
                rules, board, player
            )


@pytest.mark.parametrize("variant", reference.VARIANTS[::5], ids=reference.variant_id)
@pytest.mark.parametrize(("pits", "stones"), [(1, 9), (3, 42), (6, 4), (8, 15)])
def test_many_games_match_the_array_rules(variant, pits, stones):
    """Enough games for several blocks, the SIMD lanes of each, and a remainder."""
    rules, rng, count = Rules(pits, stones, **variant), np.random.default_rng(0), 555
    options = {"rules": rules, "reward": "margin" if pits % 2 else "win", "max_moves": 40}
    env, game = BatchEnv(count, on_illegal="forfeit", **options), make(**options)
    step, state = env.reset(seed=0), game.init(count)
    for _ in range(50):
        actions = np.where(rng.random(count) < 0.02, 0, any_legal(step, rng))
        step, last = env.step(actions), game.step(state, actions)
        state, ended = game.restart(last), (last.terminated | last.truncated)[:, None]
        turned = np.roll(last.observation, pits + 1, axis=1)
        final_board = np.where(last.player[:, None], turned, last.observation) * ended
        assert all(map(np.array_equal, step, [*state[:3], *last[3:7], final_board]))


def test_nothing_returned_changes_afterwards():
    env, rng = BatchEnv(8), np.random.default_rng(0)
    steps = [env.reset(seed=0)]
    copies = [copy.deepcopy(steps[0])]
    for _ in range(60):
        steps.append(env.step(any_legal(steps[-1], rng)))
        copies.append(copy.deepcopy(steps[-1]))
    np.testing.assert_equal(steps, copies)


def test_results_do_not_depend_on_the_threads():
    def last_step(count):
        env, rng = (
            BatchEnv(30_001, random_opening=3, first_player="random"),
            np.random.default_rng(0),
        )
        with threads.limited(count):
            step = env.reset(seed=5)
            for _ in range(50):
                step = env.step(any_legal(step, rng))
        return step

    np.testing.assert_equal(last_step(1), last_step(3))


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ([1, 2], "game 1.*empty"),
        ([1, 6], "0 to 5"),
        ([-1, 1], "0 to 5"),
        ([1], "shape"),
        ([1.0, 1.0], "integer"),
    ],
)
def test_a_refused_step_moves_no_game(actions, cause):
    env = BatchEnv(2)
    env.reset()
    env.step([2, 2])
    with pytest.raises(ValueError, match=cause):
        env.step(actions)
    assert env.game(0) == env.game(1) == State.initial().play(2)


def test_one_illegal_action_among_many_is_found():
    env = BatchEnv(300)
    env.reset()
    env.step(np.full(300, 2))
    for row, action in [(0, 2), (131, 6), (200, 9), (299, -8), (77, 2**40 + 1)]:
        with pytest.raises(ValueError, match=f"action {action} is illegal in game {row},"):
            env.step(np.where(np.arange(300) == row, action, 1))


def test_forfeit_and_truncation_restart_the_game():
    env = BatchEnv(2, on_illegal="forfeit", max_moves=2)
    env.reset()
    env.step([2, 2])
    step = env.step([2, 0])
    assert step.rewards.tolist() == [[-1, 1], [0, 0]]
    assert step.illegal_move.tolist() == step.terminated.tolist() == [True, False]
    assert step.truncated.tolist() == [False, True]
    assert tuple(step.final_board[1]) == State.initial().play(2).play(0).board
    assert env.game(0) == env.game(1) == State.initial()


def test_random_openings_are_uniform_and_never_end_the_game():
    step = BatchEnv(6000, random_opening=1).reset(seed=0)
    _, counts = np.unique(step.observation, axis=0, return_counts=True)
    assert len(counts) == 6
    assert counts.min() > 900
    tiny = BatchEnv(200, rules="pits=2,stones=1", random_opening=50, first_player="random")
    assert tiny.reset(seed=0).action_mask.any(axis=1).all()


def test_the_stores_of_a_final_board_can_be_subtracted():
    env = BatchEnv(1, rules="pits=3,stones=42", starts="0,0,1,0/0,0,1,250/A")
    env.reset()
    board = env.step([2]).final_board
    assert (board[:, 3] - board[:, 7]).tolist() == [1 - 251]
