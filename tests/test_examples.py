from types import SimpleNamespace

import numpy as np
import pytest
from stable_baselines3.common.callbacks import BaseCallback

from mancala_agents import evaluate
from mancala_agents.storage import records
from support import assert_paid_fairly


class Watch(BaseCallback):
    """Notes how each game ended, and each step's share of illegal moves, as SB3 was told it."""

    def __init__(self):
        super().__init__()
        self.endings = []
        self.illegal_shares = []

    def _on_step(self):
        infos = self.locals["infos"]
        self.illegal_shares.append(np.mean([info.get("illegal_move", False) for info in infos]))
        for row in np.flatnonzero(self.locals["dones"]):
            info, reward = infos[row], self.locals["rewards"][row]
            self.endings.append((info["terminal_observation"], reward, info["illegal_move"]))
        return True


def test_sb3_masked_reports_the_score_of_the_model_that_it_trained(example):
    watch = Watch()
    score = example("sb3_masked").main(1024, watch)
    assert_paid_fairly(watch.endings)

    def act(boards, rng):
        masks = boards[:, :6] > 0
        return watch.model.predict(boards, action_masks=masks, deterministic=True)[0]

    assert score == evaluate(SimpleNamespace(act=act), "random", grade=False).matches[0].score


@pytest.mark.slow
def test_sb3_masked_learns_to_beat_random(example):
    watch = Watch()
    assert example("sb3_masked").main(16_384, watch).low > 0.6
    rewards = [reward for _, reward, _ in watch.endings]
    assert np.mean(rewards[-200:]) > np.mean(rewards[:200]) + 0.2


def test_sb3_unmasked_loses_by_each_illegal_move_and_learns_to_make_fewer(example):
    watch = Watch()
    example("sb3_unmasked").main(50_000, watch)
    assert {reward for _, reward, illegal in watch.endings if illegal} == {-1}
    # By move, not by game: this early, nearly every game still ends in a forfeit.
    assert np.mean(watch.illegal_shares[-32:]) < 0.7 * np.mean(watch.illegal_shares[:32])
    assert_paid_fairly([ending for ending in watch.endings if not ending[2]])


def test_torch_vector(example):
    endings = example("torch_vector").main(300)
    assert_paid_fairly(endings)
    assert np.mean([reward for _, reward, _ in endings[-1000:]]) > 0.2


def test_torch_self_play(example):
    _, endings = example("torch_self_play").main(150)
    for seat in (0, 1):
        seen = [
            (np.roll(board, 7 * seat), target, False)
            for board, mover, target in endings
            if mover == seat
        ]
        assert_paid_fairly(seen)


def test_student_agent(example, mancala, tmp_path):
    name = "python:student_agent.Hoarder"
    result = mancala.json("tournament", name, "random", "--games", 40, "--record", "games.jsonl")
    games = records.read(tmp_path / "games.jsonl")  # Replays, and so checks, every move.
    (match,) = result["matches"]
    won = sum(game.result()["winner"] == game.players.index(name) for game in games)
    assert won == match["as_a"]["wins"] + match["as_b"]["wins"] > 25


def test_ppo_on_pettingzoo_learns_and_grades_what_it_saved(example):
    main = example("ppo_pettingzoo").main
    untrained, trained = (main(rounds, "pits=3,stones=2").matches[0].score for rounds in (0, 12))
    assert trained.value > max(untrained.value, 0.55)
