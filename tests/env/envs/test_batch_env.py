import copy

import numpy as np
import pytest

import reference
from mancala_env import BatchEnv, Rules, State
from mancala_env.compiled import threads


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
