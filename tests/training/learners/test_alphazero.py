"""AlphaZero's search, targets and optimiser, each against a slower or plainer account."""

from functools import cache

import numpy as np
import pytest
import torch

import reference
from mancala_env import Rules
from mancala_env.game.boards import boards_of, positions_of
from mancala_env.game.rules import can_cycle
from mancala_training.config_files.algorithms import FullConfig
from mancala_training.learners.alphazero import gumbel
from mancala_training.learners.alphazero.memo import Memo
from mancala_training.learners.alphazero.self_play import SearchedMoves, SelfPlay, targets
from mancala_training.learners.core.learner import policy_loss
from mancala_training.learners.core.soap import Soap
from mancala_training.learners.stopwatch import Stopwatch

SMALL = [Rules(2, 2, **variant) for variant in reference.VARIANTS]


@pytest.mark.parametrize("reward", ["margin", "win"])
@pytest.mark.parametrize("rules", SMALL[::3], ids=str)
def test_a_move_that_ends_the_game_has_its_true_value(learner, rules, reward):
    alphazero = learner(rules=rules, reward=reward, **{"alphazero.games": 8})
    alphazero.advance()
    replay, found, expected = alphazero.snapshot()["replay"], [], []
    for board, values in zip(replay["boards"].tolist(), replay["action_values"], strict=True):
        for action in reference.legal(rules, tuple(board), 0):
            after, _ = reference.play(rules, tuple(board), 0, action)
            if reference.is_over(rules, after):
                lead = reference.lead(rules, after, 0)
                won = gumbel.STONES_IN_A_WIN * np.sign(lead)
                expected.append(won if reward == "win" else lead - board[2] + board[5])
                found.append(values[action])
    assert found == expected != []


@pytest.mark.parametrize("rules", [each for each in SMALL if not can_cycle(each)], ids=str)
def test_a_perfect_network_gets_perfect_targets(rules):
    """Any wrong sign or gain, in the search or between moves, would show as a wrong value."""

    @cache
    def exact(board):
        """What each legal move still wins."""
        values = reference.action_values(rules, board, 0)
        return [None if values.get(a) is None else values[a] - board[2] + board[5] for a in (0, 1)]

    def perfect(positions):
        values = np.array(
            [exact(tuple(board)) for board in boards_of(positions, 2).tolist()], float
        )
        values = np.nan_to_num(values, nan=-99)
        return np.column_stack([20 * values, values.max(axis=1)]).astype(np.float32)

    config = FullConfig(
        algorithm="alphazero", rules=rules, alphazero={"games": 8, "simulations": 2}
    )
    games = SelfPlay(config, None, np.random.default_rng(0), Stopwatch())
    found = games.play(perfect)
    expected = np.array([exact(tuple(board)) for board in found.boards.tolist()], float)
    legal = ~np.isnan(expected)
    np.testing.assert_allclose(found.action_values[legal], expected[legal], atol=1e-3)
    np.testing.assert_allclose(found.value, np.nanmax(expected, axis=1), atol=1e-3)
    assert np.nansum(found.policy * expected, axis=1) == pytest.approx(found.value, abs=0.01)


def test_a_search_for_the_win_sees_true_boards_and_finds_the_result():
    rules, seen = Rules(3, 2), set()
    boards = [(0, 1, 1, 4, 1, 0, 1, 4), (2, 0, 1, 3, 0, 1, 1, 4), (0, 2, 1, 5, 1, 1, 0, 2)]

    @cache
    def result(board, player):
        """For player 0. Notes each position as its mover sees it."""
        if reference.is_over(rules, board):
            return np.sign(reference.lead(rules, board, 0))
        seen.add(board[4:] + board[:4] if player else board)
        moves = reference.legal(rules, board, player)
        return (min if player else max)(
            [result(*reference.play(rules, board, player, action)) for action in moves]
        )

    asked = set()

    def ignorant(positions):
        asked.update(map(tuple, boards_of(positions[positions["own"] != 0], 3).tolist()))
        return np.zeros((len(positions), 4), np.float32)

    searched = gumbel.search(rules, ignorant, positions_of(boards, rules), 2000, for_the_win=True)
    for board, action, values in zip(boards, searched.action, searched.values, strict=True):
        assert result(*reference.play(rules, board, 0, int(action))) == result(board, 0)
        assert values[action] / gumbel.STONES_IN_A_WIN == pytest.approx(result(board, 0), abs=0.02)
    assert len(boards) < len(asked)
    assert asked <= seen


def test_targets_worked_by_hand():
    """A free turn, a change of turn and an ending, each followed by a move worth 5."""

    def move(logits, values, gain, sign):
        logits, values = (np.tile(np.float32(each), (3, 1)) for each in (logits, values))
        searched = gumbel.Searched(np.zeros(3, int), logits, values)
        return SearchedMoves(
            np.full((3, 6), 4, np.uint8), searched, np.zeros(3, int), gain, np.array(sign)
        )

    first = move([0, 1], [2, 1], np.float32([1, 1, 1]), [1, -1, 0])
    second = move([0, -np.inf], [5, 0], np.float32([0, 0, 0]), [1, 1, 1])
    found = targets([first, second], for_the_win=False)
    played = np.array([0.6 * 2 + 0.4 * (1 + 5), 0.6 * 2 + 0.4 * (1 - 5), 2])
    np.testing.assert_allclose(found.action_values[3:].T, [played, [1, 1, 1]], atol=1e-6)
    np.testing.assert_allclose(found.value[:3], 5)
    np.testing.assert_allclose(found.policy[:3], [[1, 0]] * 3)
    policy = 1 / (1 + np.exp(0.5 + 1.5 * (1 - played)))
    np.testing.assert_allclose(found.policy[3:, 0], policy, atol=1e-6)
    weight = 1 / (1 + np.exp(1 + 2 * (1 - played)))
    np.testing.assert_allclose(found.value[3:], weight * played + 1 - weight, atol=1e-6)


def test_a_starts_lead_is_not_counted_as_won_by_the_first_move(learner):
    """The two starts differ only in their stores, which a network for the margin cannot see."""
    found = []
    for start in ("1,1,1,6/1,1,1,0/B", "1,1,1,3/1,1,1,3/B"):
        torch.manual_seed(0)
        alphazero = learner(starts=[start])
        alphazero.advance()
        found.append(alphazero.snapshot()["replay"])
    np.testing.assert_equal(found[0]["action_values"], found[1]["action_values"])
    assert found[0]["boards"][-1].tolist() == [1, 1, 1, 0, 1, 1, 1, 6]


@pytest.mark.parametrize("room", [1000, 50])
def test_the_memo_changes_no_answer_and_saves_work(room):
    rng, asked = np.random.default_rng(0), []

    def evaluate(positions):
        asked.extend(positions[["own", "other"]].tolist())
        return np.column_stack([positions["own"], positions["other"]]).astype(np.float32)

    memo = Memo(evaluate, Rules(1), "pits", room, 40)
    for boards in rng.integers(0, 9, (10, 40, 4)):
        np.testing.assert_equal(memo(positions_of(boards, Rules(1))), boards[:, [0, 2]])
    assert len(asked) < 400
    assert (len(asked) == len(set(asked))) == (room == 1000)


@pytest.mark.parametrize("reward", ["margin", "win"])
def test_the_path_that_a_gpu_takes_gives_the_same_outputs(learner, reward):
    alphazero = learner(reward=reward, precision="float32")
    positions = positions_of(np.random.default_rng(0).integers(1, 3, (200, 8)), Rules(3))
    on_cpu = alphazero._evaluator()(positions)
    np.testing.assert_allclose(alphazero._evaluate_in_torch(positions), on_cpu, atol=1e-5)


def test_the_policy_loss_worked_by_hand():
    legal, target = torch.tensor([[True, True, False]]), torch.tensor([[1.0, 0, 0]])
    loss = policy_loss(torch.tensor([[0.0, 0, 9]]), legal, target, torch.tensor([[3.0, 1, 50]]))
    assert float(loss) == pytest.approx(np.log(2) + 1.5 * 0.5 * 2)


def descend(make_optimiser, start, loss, steps):
    weights = start.clone().requires_grad_()
    optimiser = make_optimiser([weights])
    for _ in range(steps):
        optimiser.zero_grad()
        loss(weights).backward()
        optimiser.step()
    return weights.detach()


def soap(weights):
    return Soap(weights, 0.02)


def adam(weights):
    return torch.optim.Adam(weights, 0.02, betas=(0.95, 0.99))


def test_soap_is_adam_on_a_vector():
    def loss(weights):
        return (weights**2 * torch.tensor([1.0, 10, 100])).sum()

    start = torch.tensor([1.0, -2, 3])
    torch.testing.assert_close(descend(soap, start, loss, 50), descend(adam, start, loss, 50))


def test_soap_takes_each_matrix_of_a_stack_by_itself():
    generator = torch.Generator().manual_seed(0)
    start, scales = torch.randn(2, 3, 4, 4, generator=generator)

    def by_stack(weights):
        return Soap(weights, 0.02, {weights[0]: start.shape})

    def loss(scale):
        return lambda weights: ((scale @ weights) ** 2).sum()

    alone = [descend(soap, start[index], loss(scales[index]), 5) for index in range(3)]
    together = descend(by_stack, start, loss(scales), 5)
    torch.testing.assert_close(together, torch.stack(alone), atol=1e-3, rtol=0)


def test_soap_keeps_no_huge_basis_for_an_estimator(learner):
    alphazero = learner(network={"kind": "estimator", "width": 128})
    alphazero.advance()
    states = alphazero.snapshot()["optimiser"].values()
    assert max(array.size for state in states for array in state.values()) <= 6 * 128 * 128


def test_soap_copes_with_a_slanted_narrow_valley_that_stalls_adam():
    generator = torch.Generator().manual_seed(0)
    left, right = (
        torch.logspace(0, -1.5, size)[:, None]
        * torch.linalg.qr(torch.randn(size, size, generator=generator)).Q
        for size in (6, 9)
    )

    def loss(weights):
        return ((left @ weights @ right.T) ** 2).sum()

    start = torch.randn(6, 9, generator=generator)
    assert descend(soap, start, loss, 300).norm() < 0.2 * descend(adam, start, loss, 300).norm()
