import jax
import numpy as np
import pytest

from mancala_agents import Solver
from mancala_env import State


@pytest.mark.slow
def test_self_play_learns_inside_jit(example):
    score, illegal = example("jax_self_play").main(2000)
    assert illegal == 0
    assert score.value > 0.8


@pytest.mark.slow
def test_mctx_gives_free_turns_the_right_sign(example):
    module = example("jax_mctx")
    rng, solver, boards, wanted = np.random.default_rng(0), Solver(), [], []
    while len(boards) < 32:  # Endgames in which a free turn is the only best move.
        own, other = (rng.multinomial(count, np.full(6, 1 / 6)).tolist() for count in (5, 3))
        state = State(None, [*own, 0, *other, 0])
        values = solver.action_values(state)
        best, *tied = (action for action in values if values[action] == max(values.values()))
        if not tied and state.play(best).player == 0:
            boards.append(state.board)
            wanted.append(best)
    found = module.search(jax.random.key(0), module.GAME.from_boards(np.array(boards)), 200)
    assert np.mean(np.array(found.action) == wanted) > 0.8
